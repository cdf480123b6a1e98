"""ultralytics' YOLO11n, through its public interface."""

import json
import os
import shutil
import time
from pathlib import Path
from typing import Any

import cv2
import torch
from ultralytics import YOLO

from benchmarks.timing import items_per_second

THREADS = int(os.environ["OMP_NUM_THREADS"])
EXPORTS: dict[str, dict[str, Any]] = {
    "torchscript": {"format": "torchscript"},
    "onnx": {"format": "onnx"},
    "openvino": {"format": "openvino"},
    "openvino int8": {"format": "openvino", "int8": True},
}


def train(folder: str, **settings: Any) -> list[float]:
    """Train from random weights by the papers' recipe, and return each epoch's seconds."""
    model, starts, ends = _load("yolo11n.yaml"), [], []
    model.add_callback("on_train_epoch_start", lambda _: starts.append(time.perf_counter()))
    model.add_callback("on_train_epoch_end", lambda _: ends.append(time.perf_counter()))
    model.train(
        **{"optimizer": "SGD", "lr0": 0.01, "lrf": 0.01, "nbs": settings["batch"]},
        **{"pretrained": False, "amp": False, "plots": False, "val": False, "cache": "ram"},
        **{"project": str(Path(folder).parent), "name": Path(folder).name, "exist_ok": True},
        **settings,
        device="cpu",
    )
    return [end - start for start, end in zip(starts, ends, strict=True)]


def validate(weights: str, **settings: Any) -> list[dict[str, Any]]:
    """The COCO results from which `val` computes its mAP."""
    _load(weights).val(**settings, device="cpu", save_json=True, plots=False, project=Path.cwd())
    return [row for f in Path().rglob("predictions.json") for row in json.loads(f.read_text())]


def detect(
    weights: str, data: str, pictures: list[str], size: list[int], batch: int, exports: str
) -> dict[str, Any]:
    """The rate and the detections of `predict`, on the weights and on each export of them."""
    images = [cv2.imread(picture) for picture in pictures]
    common = {"imgsz": size, "batch": batch, "device": "cpu"}
    models = {"predict": weights}
    for name, options in EXPORTS.items():
        folder = Path(exports, f"{name.replace(' ', '-')}-{batch}")
        if not (done := folder / "exported.txt").exists():
            folder.mkdir(parents=True, exist_ok=True)
            calibration = {"data": data} if "int8" in options else {}
            model = YOLO(shutil.copy(weights, folder))
            done.write_text(Path(model.export(**common, **options, **calibration)).name)
        models[name] = str(folder / done.read_text())
    return {name: _measure(_load(path), images, common) for name, path in models.items()}


def _measure(model: YOLO, images: list[Any], common: dict[str, Any]) -> dict[str, Any]:
    def predict(some: list[Any], threshold: float = 0.25) -> list[Any]:
        return model.predict(some, **common, conf=threshold, agnostic_nms=True, verbose=False)

    batch = common["batch"]
    rate = items_per_second(predict, images, batch)
    filled = images + images[: -len(images) % batch]  # An export takes only whole batches.
    results = [
        r for i in range(0, len(filled), batch) for r in predict(filled[i : i + batch], 1e-3)
    ]
    return {"rate": rate, "boxes": [r.boxes.data.tolist() for r in results[: len(images)]]}


def _load(path: str) -> YOLO:
    model = YOLO(path, task="detect")
    for event in ("on_train_epoch_start", "on_predict_start"):  # By itself it leaves a core idle.
        model.add_callback(event, lambda _: torch.set_num_threads(THREADS))
    return model
