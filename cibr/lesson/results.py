"""The files of an analysis that are made for sharing. None holds a picture of anyone."""

import csv
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path

import numpy as np

from cibr import __version__
from cibr.files import atomic, write_json
from cibr.lesson.config import LessonConfig
from cibr.lesson.fitting import Choice
from cibr.lesson.job import SUMMARY
from cibr.progress import notice
from cibr.report.lesson import camera_notes, write_lesson_report
from cibr.sequences.formats import write_timelines
from cibr.structures.boxes import sizes
from cibr.structures.people import NO_GROUP, NO_PICTURE, People
from cibr.structures.timeline import SECOND, UNOBSERVED, Interval, Timeline

COLUMNS = ("time", "track", "x", "y", "w", "h", "score", "group", "role", "behaviour", "confidence")


def write_results(
    people: People, choice: Choice, faults: Sequence[str], config: LessonConfig, out: Path
) -> None:
    """Write the tables, the report and, last, the summary."""
    notes = [*faults, *camera_notes(people)]
    for note in notes:
        notice(note)
    write_people(people, out / "people.csv")
    timeline = timeline_of(people)
    for name in ("timeline.csv", "lesson.eaf"):
        write_timelines([timeline], out / name)
    write_lesson_report(people, notes, choice.reason, choice.agreement, out)
    summary = {
        "format": 1,
        "cibr": __version__,
        "recording": people.name,
        "duration": round(people.duration, 3),
        "size": people.size,
        "frames": len(people.times),
        "tracks": len(people.persons),
        "groups": max(person.group for person in people.persons),
        "teachers": [person.track for person in people.persons if person.role == "teacher"],
        "views": int(people.views.max()),
        "detector": {"kind": choice.kind, "agreement": choice.agreement},
        "notes": notes,
        "settings": config.model_dump(mode="json"),
    }
    write_json(out / SUMMARY, summary)


def write_people(people: People, path: Path) -> None:
    """One row for each sighting. Behaviours are empty until the lesson is coded."""
    seen, roles = people.sightings, {person.track: person.role for person in people.persons}
    boxes = np.hstack([seen.boxes[:, :2], sizes(seen.boxes)])
    columns = (people.times[seen.frames], seen.tracks, boxes, seen.scores, seen.groups)
    with atomic(path) as partial, partial.open("w", encoding="utf-8", newline="") as file:
        table = csv.writer(file)
        table.writerow(COLUMNS)
        for time, track, box, score, group in zip(*columns, strict=True):
            place = (f"{value:.1f}" for value in box)
            row = (round(time, 3), track, *place, f"{score:.3f}", group or "", roles[track])
            table.writerow((*row, "", ""))


def timeline_of(people: People) -> Timeline:
    """What is known with no coding: the `camera`'s view, and where the `teacher` is."""
    views = [UNOBSERVED if view == NO_PICTURE else f"view {view}" for view in people.views]
    intervals = list(_runs(people, views, "camera"))
    places, seen = [UNOBSERVED] * len(people.times), people.sightings
    teachers = [person for person in people.persons if person.role == "teacher"]
    for teacher in reversed(teachers):  # Of two in one view, the first is followed.
        for row in people.rows_of(teacher):
            group = seen.groups[row]
            place = "apart" if group == NO_GROUP else f"at group {group}"
            places[seen.frames[row]] = "walking" if seen.moving[row] else place
    if teachers:
        intervals += _runs(people, places, "teacher")
    return Timeline(intervals, people.name, round(people.duration * SECOND))


def _runs(people: People, codes: Sequence[str], tier: str) -> Iterator[Interval]:
    for code, run in groupby(range(len(codes)), codes.__getitem__):
        times = people.times[list(run)]
        end = min(times[-1] + people.interval, people.duration)
        yield Interval(round(times[0] * SECOND), round(end * SECOND), code, tier, source="model")
