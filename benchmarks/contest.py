"""The detectors' common ground: one dataset, one budget, and the runs trained on them."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import yaml

from benchmarks.suite import Bench
from cibr.detection.config import DetectorConfig, load_config
from cibr.detection.data.datasets import pictures_of, read_dataset
from cibr.detection.metrics import measure_precision, precision_without_classes
from cibr.detection.trained import TrainedDetector
from cibr.detection.training import train_detector
from cibr.files import write_text
from cibr.structures.detections import Detections

IMAGE_SIZE, EPOCHS, BATCH_SIZE = 384, 100, 8


class Contest:
    """Trains either side from random weights, once, and scores both with one evaluator."""

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.dataset = read_dataset(bench.detection_data)
        self.test = pictures_of(self.dataset, "test")
        self.peer_data = self._write_for_peer(bench.work / "data")

    def config(self, name: str, *overrides: str) -> DetectorConfig:
        """One of our configs, on the budget. As with the peer, the last epoch is kept."""
        budget = [
            f"data.root={self.bench.detection_data}",
            f"data.image_size={IMAGE_SIZE}",
            f"train.epochs={EPOCHS}",
            f"train.validate_every={EPOCHS}",
            f"train.batch_size={BATCH_SIZE}",
            "train.device=cpu",
        ]
        return load_config(name, [*budget, *overrides])

    def ours(self, name: str, seed: int = 0) -> TrainedDetector:
        """One of our configs, trained."""
        run = self.bench.work / f"{name}-seed{seed}"
        return train_detector(self.config(name, f"seed={seed}"), run, resume=True)

    def peer_weights(self) -> Path:
        """ultralytics' YOLO11n, trained."""
        weights = self.bench.work / "ultralytics.pt"
        if not weights.exists():
            self.train_peer("ultralytics", epochs=EPOCHS)
            (self.bench.work / "ultralytics" / "weights" / "last.pt").rename(weights)
        return weights

    def train_peer(self, folder: str, **settings: Any) -> list[float]:
        """Train ultralytics' YOLO11n, and return each epoch's seconds."""
        settings |= {"data": self.peer_data, "imgsz": IMAGE_SIZE, "batch": BATCH_SIZE}
        return self.bench.peers.call("yolo", "train", folder=self.bench.work / folder, **settings)

    def score(self, found: Sequence[Detections]) -> dict[str, float]:
        """The figures of detections in the test pictures."""
        precision = measure_precision(self.test, found, len(self.dataset.names))
        return {
            "map50": precision.average() or 0.0,
            "map50_95": precision.average(strict=True) or 0.0,
            "ap50_without_classes": precision_without_classes(self.test, found).average() or 0.0,
        }

    def _write_for_peer(self, folder: Path) -> Path:
        """The dataset in the YOLO layout, with each picture named by its index in its split."""
        shutil.rmtree(folder, ignore_errors=True)
        for split, pictures in self.dataset.splits.items():
            images, labels = (folder / kind / split for kind in ("images", "labels"))
            images.mkdir(parents=True)
            labels.mkdir(parents=True)
            for index, picture in enumerate(pictures):
                source = Path(str(picture.source))
                shutil.copyfile(source, images / f"{index}{source.suffix}")
                low, high = np.hsplit(picture.truth.boxes / (picture.size * 2), 2)
                rows = np.column_stack([picture.truth.classes, (low + high) / 2, high - low])
                np.savetxt(labels / f"{index}.txt", rows, "%.6g")
        spec = {split: f"images/{split}" for split in self.dataset.splits}
        write_text(folder / "data.yaml", yaml.safe_dump(spec | {"names": [*self.dataset.names]}))
        return folder / "data.yaml"
