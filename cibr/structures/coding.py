"""What people coded of a recording, and what they might code next. Times are seconds."""

from dataclasses import dataclass, field
from typing import Literal

from cibr.structures.timeline import Interval

SEQUENCE, BEHAVIOUR = "sequence", "behaviour"
"""The lesson-level tiers."""

Box = tuple[float, float, float, float]


@dataclass(frozen=True)
class Mark:
    """A code for one person, who is known by a box, so that it outlives the tracks' numbers.

    Attributes:
        time, box: where they were: `x1, y1, x2, y2` in pixels of the picture as displayed.
        behaviour: what they did from `start` to `end`; if those are equal, in that frame alone.
        teacher: whether they are a teacher.
        drawn: whether a person vouches for the box, so that the detector may learn from it.
    """

    time: float
    box: Box
    start: float
    end: float
    behaviour: str = ""
    teacher: bool = False
    drawn: bool = False


@dataclass(frozen=True)
class Labels:
    """All that the label files say. Where two disagree, the later one holds.

    Attributes:
        tiers: each lesson-level tier's intervals, which never overlap.
        others: what everyone without a mark of their own was doing.
    """

    tiers: dict[str, list[Interval]] = field(default_factory=dict)
    marks: list[Mark] = field(default_factory=list)
    others: list[Interval] = field(default_factory=list)


@dataclass(frozen=True)
class Suggestion:
    """A stretch worth coding: unlike the others, drawn at random, or where the model is unsure."""

    start: float
    end: float
    kind: Literal["unlike", "random", "uncertain"]
