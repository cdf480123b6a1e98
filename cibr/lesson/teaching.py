"""Boxes that a person drew or corrected, as lessons for the room's detector."""

from collections.abc import Mapping

import numpy as np

from cibr.lesson.coding.marks import frames_of
from cibr.lesson.scan import Scan
from cibr.structures.boxes import iou, match
from cibr.structures.detections import Detections

Drawn = Mapping[float, np.ndarray]
"""Boxes in fractions of the picture's longer side, by their time."""

ENOUGH_FRAMES = 8
_REPLACED = 0.3  # The IoU at which a drawn box stands for a detected one.


def corrected(found: Detections, drawn: np.ndarray) -> Detections:
    """The drawn boxes, and the detected people that they leave out: few tables box everyone."""
    others = found.boxes[~(iou(found.boxes, drawn) >= _REPLACED).any(1)]
    boxes = np.concatenate([drawn, others]).astype(np.float32)
    return Detections(boxes, np.ones(len(boxes), np.float32), np.zeros(len(boxes), int))


def share_found(scan: Scan, drawn: Drawn) -> float:
    """The share of the drawn boxes that the scan has, at IoU 0.5."""
    times, counts, boxes = scan.read("times", "counts", "boxes")
    in_frame = np.split(boxes, counts.cumsum())
    frames = frames_of(times, list(drawn))
    pairs = zip(drawn.values(), frames, strict=True)
    found = sum(len(match(own, in_frame[frame], 0.5)[0]) for own, frame in pairs)
    return found / sum(map(len, drawn.values()))
