"""Finding the people that a coder marked among those who were tracked."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from cibr.structures.boxes import match
from cibr.structures.coding import Box, Mark

NOT_FOUND = -1
_SAME_PERSON = 0.3  # IoU. People draw boxes less alike than detectors do.


def frames_of(times: np.ndarray, moments: Sequence[float] | np.ndarray) -> np.ndarray:
    """The latest sampled frame at each moment."""
    return (times.searchsorted(np.asarray(moments) + 0.002, "right") - 1).clip(0)


def locate(
    marks: Sequence[Mark], times: np.ndarray, frames: np.ndarray, boxes: np.ndarray
) -> np.ndarray:
    """Each mark's row among sightings with these sorted `frames` and `boxes`, or `NOT_FOUND`."""
    asked: dict[tuple[int, float], dict[tuple[float, ...], list[int]]] = defaultdict(dict)
    for index, frame in enumerate(frames_of(times, [mark.time for mark in marks])):
        asked[frame, marks[index].time].setdefault(marks[index].box, []).append(index)
    rows = np.full(len(marks), NOT_FOUND)
    for (frame, _), by_box in asked.items():
        first, last = frames.searchsorted([frame, frame + 1])
        indices = list(by_box.values())
        pairs = match(np.array(list(by_box)), boxes[first:last], _SAME_PERSON)
        for marked, seen in zip(*pairs, strict=True):
            rows[indices[marked]] = first + seen
    return rows


def marked_teachers(
    marks: Sequence[Mark],
    times: np.ndarray,
    frames: np.ndarray,
    boxes: np.ndarray,
    tracks: np.ndarray,
) -> list[int]:
    """The tracks that were marked as a teacher's: by a click, or in most of a table's rows.

    One row is not enough, since a teacher who passes a pupil is sometimes matched to that pupil.
    """
    votes: Counter[int] = Counter()
    clicked = set()
    for mark, row in zip(marks, locate(marks, times, frames, boxes), strict=True):
        if row != NOT_FOUND and mark.drawn:
            votes[int(tracks[row])] += 1 if mark.teacher else -1
        elif row != NOT_FOUND and mark.teacher:
            clicked.add(int(tracks[row]))
    return sorted(clicked | set(+votes))


def drawn_boxes(marks: Sequence[Mark], side: int) -> dict[float, np.ndarray]:
    """The boxes that the detector may learn from, by their time, in fractions of `side`."""
    boxes: dict[float, dict[Box, None]] = defaultdict(dict)
    for mark in marks:
        if mark.drawn:
            boxes[round(mark.time, 3)][mark.box] = None
    return {time: np.array(list(boxes[time]), np.float32) / side for time in sorted(boxes)}
