"""Pictures at the size that the network sees, alike in training and in use."""

import math

import cv2
import numpy as np

from cibr.detection.network.backbones import STRIDES

GREY = 114
"""What fills a canvas where there is no picture."""


def scaled_size(size: tuple[int, int], longer_side: int) -> tuple[int, int]:
    """The width and height of a picture of `size`, scaled to `longer_side`."""
    width, height = (max(1, round(side * longer_side / max(size))) for side in size)
    return width, height


def canvas_size(size: tuple[int, int]) -> tuple[int, int]:
    """The smallest width and height that hold `size` and that the network takes."""
    width, height = (math.ceil(side / STRIDES[-1]) * STRIDES[-1] for side in size)
    return width, height


def scale(picture: np.ndarray, longer_side: int) -> np.ndarray:
    """A picture scaled to `longer_side`."""
    width, height = scaled_size((picture.shape[1], picture.shape[0]), longer_side)
    if max(picture.shape[:2]) > 2 * longer_side:
        # One step would skip most pixels, and averaging them all takes as long as the network.
        picture = cv2.resize(picture, (2 * width, 2 * height))
    return cv2.resize(picture, (width, height))
