"""From what each person does to the one stream of behaviour that FIAS and S-T read."""

from collections import Counter
from dataclasses import replace

import numpy as np

from cibr.lesson.coding.codes import Codes, to_intervals
from cibr.lesson.tracks import rows_by_label
from cibr.sequences.scheme import load_scheme, recognise
from cibr.sequences.stream import to_stream
from cibr.structures.coding import BEHAVIOUR
from cibr.structures.people import People
from cibr.structures.timeline import Interval, Timeline


def merge_people(codes: Codes, people: People, scheme_name: str | None) -> list[Interval]:
    """The `behaviour` tier, in the frames where at least half of those seen have a code.

    A scheme with roles puts teacher speech first, then student speech, then the rest. For other
    codes, a frame takes its commonest.
    """
    seen = people.sightings
    codes = codes.only(half_coded(codes, people)[seen.frames])
    scheme = load_scheme(scheme_name) if scheme_name else recognise(codes.used)
    if not (scheme and scheme.has_roles and all(map(scheme.find, codes.used))):
        return _commonest(codes, people)
    intervals = []
    for person, rows in zip(people.persons, rows_by_label(seen.tracks), strict=True):
        own = Codes(codes.names[rows], codes.confidence[rows])
        role = "teacher" if person.role == "teacher" else "student"
        intervals += to_intervals(own, seen.frames[rows], people, BEHAVIOUR, role)
    merged: list[Interval] = []
    for one in to_stream(Timeline(intervals), scheme).intervals:
        last = merged[-1] if merged else None
        if last and last.end == one.start and _alike(last, one):
            if last.confidence is not None and one.confidence is not None:
                total = last.confidence * last.length + one.confidence * one.length
                one = replace(one, confidence=round(total / (one.end - last.start), 3))
            one = replace(one, start=merged.pop().start)
        merged.append(one)
    return merged


def half_coded(codes: Codes, people: People) -> np.ndarray:
    """For each frame, whether at least half of those seen have a code."""
    return 2 * people.count(codes.coded) >= people.count()


def _alike(one: Interval, other: Interval) -> bool:
    return (one.code, one.source, one.actor) == (other.code, other.source, other.actor)


def _commonest(codes: Codes, people: People) -> list[Interval]:
    frames = np.arange(len(people.times))
    merged = Codes.by_coder([""] * len(frames))
    edges = people.sightings.frames.searchsorted(np.arange(len(frames) + 1))
    for frame in np.flatnonzero(people.count(codes.coded)):
        here = slice(edges[frame], edges[frame + 1])
        name = merged.names[frame] = Counter(filter(None, codes.names[here])).most_common(1)[0][0]
        confidence = codes.confidence[here][codes.names[here] == name]
        if not np.isnan(confidence).all():
            merged.confidence[frame] = np.nanmean(confidence)
    return to_intervals(merged, frames, people, BEHAVIOUR)
