"""The detectors against ultralytics' YOLO11n: accuracy, detection speed and training speed."""

import statistics
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from benchmarks.contest import IMAGE_SIZE, Contest
from benchmarks.suite import Bench, Row, row
from benchmarks.timing import items_per_second
from cibr.detection.data.scaling import canvas_size, scaled_size
from cibr.detection.evaluation import gather
from cibr.detection.task import DetectionTask
from cibr.engine.loop import fit
from cibr.structures.detections import Detections

RATE = "pictures a second"
TIMED_EPOCHS = 3
"""They follow one that warms up."""


def accuracy(bench: Bench) -> Iterator[Row]:
    """Each config's mAP50 on the test split, with every class of each box scored."""
    contest = Contest(bench)
    settings = {"data": contest.peer_data, "imgsz": IMAGE_SIZE, "split": "test"}
    rows: list[list[list[float]]] = [[] for _ in contest.test]
    for result in bench.peers.call("yolo", "validate", weights=contest.peer_weights(), **settings):
        (x, y, w, h), label = result["bbox"], result["category_id"] - 1
        rows[result["image_id"]].append([x, y, x + w, y + h, result["score"], label])
    peer = contest.score([_detections(boxes) for boxes in rows])
    for name, seed in (("yolo11", 0), ("yolo11", 1), ("yolo11_asv", 0), ("yolov8_mhsa", 0)):
        ours = contest.score(gather(contest.ours(name, seed), contest.test))
        yield row(
            f"accuracy: {name}, seed {seed}",
            ours["map50"],
            peer["map50"],
            goal=1.0 if name == "yolo11" else None,
            unit="mAP50",
            ours_accuracy=ours,
            baseline_accuracy=peer,
        )


def detection(bench: Bench) -> Iterator[Row]:
    """Decoded pictures to boxes, scaling and suppression included, with one box for a person."""
    contest = Contest(bench)
    detector = contest.ours("yolo11_asv")
    scores = contest.score(gather(detector, contest.test, every_class=False))
    pictures = [picture.read() for picture in contest.test]
    for batch in (1, 8):
        ours = items_per_second(detector, pictures, batch)
        peers = bench.peers.call(
            "yolo",
            "detect",
            weights=contest.peer_weights(),
            data=contest.peer_data,
            pictures=[picture.source for picture in contest.test],
            size=canvas_size(scaled_size(contest.test[0].size, IMAGE_SIZE))[::-1],
            batch=batch,
            exports=bench.work / "exports",
        )
        for name, peer in peers.items():
            yield row(
                f"detection: yolo11_asv against {name}, batches of {batch}",
                ours,
                peer["rate"],
                goal=3.0 if name == "predict" else 1.0,
                unit=RATE,
                ours_accuracy=scores,
                baseline_accuracy=contest.score([_detections(b) for b in peer["boxes"]]),
            )


def training(bench: Bench) -> Iterator[Row]:
    """Whole epochs with mosaic, from cached pictures. The peer trains on squares, in fp32."""
    contest = Contest(bench)
    pictures = contest.dataset.splits["train"]
    seconds = contest.train_peer("ultralytics-timed", epochs=TIMED_EPOCHS + 1, close_mosaic=0)
    peer = len(pictures) / statistics.median(seconds[1:])
    for name, *changes in (
        ["yolo11"],
        ["yolo11", "train.precision=fp32"],
        ["yolo11", "data.square=true"],
        ["yolo11", "data.square=true", "train.precision=fp32"],
        ["yolo11_asv"],
        ["yolo11_asv", "train.precision=fp32"],
    ):
        config = contest.config(
            name, f"train.epochs={TIMED_EPOCHS + 1}", "augment.calm_end=0", *changes
        )
        task = DetectionTask(config, replace(contest.dataset, splits={"train": pictures}))
        history = fit(task, config.train, config.seed, checkpoint=None)
        ours = len(pictures) / statistics.median(epoch["seconds"] for epoch in history[1:])
        yield row(" ".join(["training:", name, *changes]), ours, peer, goal=2.0, unit=RATE)


def _detections(rows: Sequence[Sequence[float]]) -> Detections:
    """Detections, best first, from rows of corners, score and class."""
    table = np.array(sorted(rows, key=lambda r: -r[4]), np.float32).reshape(-1, 6)
    return Detections(table[:, :4], table[:, 4], table[:, 5].astype(int))
