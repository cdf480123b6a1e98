"""Arithmetic on arrays of `x1, y1, x2, y2` boxes."""

import numpy as np
from scipy.optimize import linear_sum_assignment


def iou(these: np.ndarray, those: np.ndarray) -> np.ndarray:
    """(n, m) intersection over union; 0 for a box of NaN."""
    a, b = these[:, None], those[None]
    shared = (np.minimum(a[..., 2:], b[..., 2:]) - np.maximum(a[..., :2], b[..., :2])).clip(0)
    both = (a[..., 2:] - a[..., :2]).prod(-1) + (b[..., 2:] - b[..., :2]).prod(-1)
    return np.nan_to_num(shared.prod(-1) / (both - shared.prod(-1)).clip(1e-9))


def match(these: np.ndarray, those: np.ndarray, least: float) -> tuple[np.ndarray, np.ndarray]:
    """The indices of the best one-to-one pairs among boxes whose IoU is at least `least`."""
    overlap = iou(these, those)
    rows, columns = linear_sum_assignment(overlap * (overlap >= least), maximize=True)
    close = overlap[rows, columns] >= least
    return rows[close], columns[close]


def have_area(boxes: np.ndarray) -> np.ndarray:
    """Which boxes have both a width and a height."""
    return (boxes[:, 2] > boxes[:, 0]) & (boxes[:, 3] > boxes[:, 1])


def sizes(boxes: np.ndarray) -> np.ndarray:
    """Widths and heights."""
    return boxes[..., 2:] - boxes[..., :2]


def centres(boxes: np.ndarray) -> np.ndarray:
    """The middle of each box."""
    return (boxes[..., 2:] + boxes[..., :2]) / 2


def shared_area(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The area that each of `a` has in common with each of `b`."""
    sides = np.minimum(a[:, None, 2:], b[:, 2:]) - np.maximum(a[:, None, :2], b[:, :2])
    return sides.clip(0).prod(axis=-1)
