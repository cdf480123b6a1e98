"""The file that the coding page saves. Its times are seconds, and its boxes are pixels."""

import math
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Self

from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    model_validator,
)

from cibr.errors import InputError
from cibr.files import read_json
from cibr.report.words import clock
from cibr.structures.coding import BEHAVIOUR, SEQUENCE, Box, Labels, Mark
from cibr.structures.timeline import SECOND, Interval
from cibr.video import Recording

FORMAT = 1
TOLERANCE = 0.1
"""Seconds by which two measurements of one recording's length may differ."""
_CURE = "Save it again from coding.html."
_Seconds = Annotated[float, Field(ge=0)]


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, extra="forbid")


class _Source(_Record):
    name: str
    duration: _Seconds
    size: tuple[int, int]


class _Span(_Record):
    start: _Seconds
    end: _Seconds
    code: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

    @model_validator(mode="after")
    def _has_length(self) -> Self:
        if self.end <= self.start:
            raise ValueError("it must end after it starts")
        return self


class _Sighting(_Record):
    time: _Seconds
    box: Box


class _PersonSpan(_Span, _Sighting):
    pass


class _Saved(_Record):
    format: Annotated[int, Field(ge=1)]
    recording: _Source
    sequences: list[_Span]
    people: list[_PersonSpan]
    teachers: list[_Sighting]
    others: list[_Span]


def read_saved(path: Path, recording: Recording) -> Labels:
    """The labels in a saved file. Raises `InputError` if it is damaged or of another recording."""
    saved = _validated(path)
    _require_same(path, saved.recording, recording)
    times = [span.end for span in (*saved.sequences, *saved.people, *saved.others)]
    times += [seen.time for seen in (*saved.people, *saved.teachers)]
    if max(times, default=0) > recording.duration + TOLERANCE:
        raise InputError(
            f"{path}: has a label at {clock(max(times))}, past the end of the recording at "
            f"{clock(recording.duration)}. {_CURE}"
        )
    marks = [Mark(span.time, span.box, span.start, span.end, span.code) for span in saved.people]
    marks += [Mark(s.time, s.box, s.time, s.time, teacher=True) for s in saved.teachers]
    sequences = _intervals(path, saved.sequences, SEQUENCE)
    others = _intervals(path, saved.others, BEHAVIOUR)
    return Labels({SEQUENCE: sequences} if sequences else {}, marks, others)


def _validated(path: Path) -> _Saved:
    content = read_json(path)
    number = content.get("format") if isinstance(content, dict) else None
    if isinstance(number, int) and number > FORMAT:
        raise InputError(f"{path}: was saved by a newer cibr, in format {number}. Update cibr.")
    try:
        return _Saved.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        cause = f" ({place}: {first['msg']})" if place else ""
        raise InputError(f"{path}: not labels as the coding page saves{cause}. {_CURE}") from None


def _require_same(path: Path, source: _Source, recording: Recording) -> None:
    def described(video: _Source | Recording) -> str:
        return f"{video.name} ({video.duration:.1f} s, {video.size[0]}×{video.size[1]})"

    as_long = math.isclose(source.duration, recording.duration, abs_tol=TOLERANCE)
    if not as_long or source.size != recording.size:
        raise InputError(
            f"{path}: was made for another recording, {described(source)}, and this is "
            f"{described(recording)}. Give the labels that were saved for this one."
        )


def _intervals(path: Path, spans: list[_Span], tier: str) -> list[Interval]:
    intervals = [
        Interval(round(s.start * SECOND), round(s.end * SECOND), s.code, tier, source="coder")
        for s in sorted(spans, key=lambda span: span.start)
    ]
    for earlier, later in pairwise(intervals):
        if later.start < earlier.end:
            raise InputError(
                f"{path}: '{earlier.code}' and '{later.code}' overlap at "
                f"{clock(later.start / SECOND)}. {_CURE}"
            )
    return intervals
