"""Pictures of a simulated lesson: simple figures that hide one another, with noise."""

from functools import lru_cache

import numpy as np
from PIL import Image, ImageDraw

from cibr.data.simulated.lesson import BEHAVIOURS, SimulatedLesson
from cibr.data.simulated.room import ASSISTANT, nearness

Colour = tuple[int, ...]

DRAWING_VERSION = 1
"""Part of the feature cache's key: raise it whenever the pictures change."""

# The four kinds of talking share a pose, so only their context tells them apart.
_POSES = dict.fromkeys(["discussion", "initiative talk", "response", "lecture"], "talk")
# Where the two hands are, as fractions of the box.
_HANDS = {
    "none": ((0.12, 0.9), (0.88, 0.9)),
    "talk": ((0.12, 0.9), (0.95, 0.55)),
    "take notes": ((0.4, 0.85), (0.6, 0.85)),
    "ask questions": ((0.12, 0.9), (0.92, 0.03)),
    "instruction": ((0.0, 0.45), (1.0, 0.45)),
    "accept": ((0.04, 0.08), (0.96, 0.08)),
    "reject": ((0.8, 0.75), (0.2, 0.75)),
}
_RESTING = 0.15  # The share of seconds in which a behaviour does not show.
_NOISE = 10  # Grey levels either way.


def draw_frame(lesson: SimulatedLesson, second: int, size: tuple[int, int]) -> np.ndarray:
    """One second of a lesson as (height, width, 3) RGB bytes. `size` is (width, height)."""
    people = len(lesson.tables)
    floor, wood, shirts, skins = _colours(lesson.seed, people)
    rng = np.random.default_rng([lesson.seed, second])
    resting, mirrored = rng.random((2, people)) < [[_RESTING], [0.5]]
    scale = np.tile(size, 2)
    image = Image.new("RGB", size, floor)
    pen = ImageDraw.Draw(image)
    pen.rectangle((scale * (0.25, 0.02, 0.75, 0.16)).tolist(), (45, 85, 65))

    boxes = (lesson.boxes[second] * scale).tolist()
    depths = np.r_[lesson.boxes[second, :, 3], lesson.table_places[:, 1]]
    for index in np.argsort(depths):
        if index >= people:
            place = lesson.table_places[index - people]
            top = np.tile(place, 2) + nearness(place[1]) * np.array([-0.062, -0.035, 0.062, 0.04])
            pen.rectangle((top * scale).tolist(), wood)
        else:
            shown = "none" if resting[index] else BEHAVIOURS[lesson.behaviours[second, index]]
            pose = _POSES.get(shown, shown)
            _draw_person(pen, boxes[index], pose, shirts[index], skins[index], mirrored[index])

    pixels = np.asarray(image)  # Every colour is at least `_NOISE` from 0 and 255.
    start = rng.integers(4096)
    return pixels + _grain(pixels.size)[start : start + pixels.size].reshape(pixels.shape) - _NOISE


def _draw_person(
    pen: ImageDraw.ImageDraw,
    box: list[float],
    pose: str,
    shirt: Colour,
    skin: Colour,
    mirrored: bool,
) -> None:
    left, top, width, height = box[0], box[1], box[2] - box[0], box[3] - box[1]

    def at(x: float, y: float) -> tuple[float, float]:
        return left + width * (1 - x if mirrored else x), top + height * y

    def area(x1: float, y1: float, x2: float, y2: float) -> list[tuple[float, float]]:
        return [at(x2, y1), at(x1, y2)] if mirrored else [at(x1, y1), at(x2, y2)]

    bow = 0.12 if pose == "take notes" else 0.0
    pen.rectangle(area(0.2, 0.38, 0.8, 1), shirt)
    pen.ellipse(area(0.22, 0.02 + bow, 0.78, 0.38 + bow), skin)
    pen.chord(area(0.22, 0.02 + bow, 0.78, 0.32 + 2 * bow), 180, 360, (40, 32, 28))
    if pose == "take notes":
        pen.rectangle(area(0.3, 0.72, 0.7, 0.86), (235, 235, 225))
    if pose == "talk":
        pen.ellipse(area(0.66, 0.16, 1.0, 0.36), (242, 242, 242), (30, 30, 30))
    for shoulder, hand in zip((0.2, 0.8), _HANDS[pose], strict=True):
        pen.line([at(shoulder, 0.45), at(*hand)], skin, max(1, round(width * 0.13)))


@lru_cache(maxsize=256)
def _colours(seed: int, people: int) -> tuple[Colour, Colour, list[Colour], list[Colour]]:
    rng = np.random.default_rng(seed)
    floor = rng.integers(135, 175) + rng.integers(-12, 12, 3)
    wood = rng.integers(-15, 15, 3) + np.array([130, 95, 60])
    shirts = rng.integers(60, 220, (people, 3))
    shirts[: ASSISTANT + 1] = rng.integers(15, 45, (ASSISTANT + 1, 3))  # Teachers wear dark.
    skins = (rng.uniform(0.5, 1, (people, 1)) * (240, 195, 160)).astype(int)
    return (
        tuple(floor.tolist()),
        tuple(wood.tolist()),
        [tuple(shirt) for shirt in shirts.tolist()],
        [tuple(skin) for skin in skins.tolist()],
    )


@lru_cache(maxsize=2)
def _grain(size: int) -> np.ndarray:
    return np.random.default_rng(0).integers(2 * _NOISE + 1, size=size + 4096, dtype=np.uint8)
