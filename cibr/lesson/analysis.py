"""A recording, end to end: its detector, its scan, its people and its files."""

import shutil
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path

import numpy as np

from cibr.engine.runtime import Runtime
from cibr.errors import InputError
from cibr.files import read_json, write_json
from cibr.lesson.annotation import write_annotated_video
from cibr.lesson.camera import follow_camera
from cibr.lesson.config import LessonConfig
from cibr.lesson.features import FeatureExtractor
from cibr.lesson.fitting import Choice, choose_detector
from cibr.lesson.job import ANNOTATED, CACHE, DETECTOR, SUMMARY, Job, find_detector, set_aside
from cibr.lesson.people import nobody
from cibr.lesson.results import write_results
from cibr.lesson.scan import Scan, scan_recording
from cibr.lesson.seating import seat_people, whereabouts
from cibr.lesson.tracks import NOBODY, find_tracks
from cibr.progress import notice
from cibr.report.words import clock
from cibr.structures.people import People, Sightings
from cibr.video import Recording

MAX_FRAMES = 50_000
_FROZEN = 5  # Seconds without a new picture.


def analyze(
    videos: Path | Sequence[Path],
    out: Path | None = None,
    *,
    detector: Path | None = None,
    config: LessonConfig | None = None,
    annotate: bool = False,
) -> Path:
    """Find who is where throughout a lesson, and return the folder of results.

    The same call carries on after an interruption, and leaves a finished analysis as it is.

    Args:
        videos: the recording, or its parts in order.
        out: the folder to write, if not one under `results/`.
        detector: an earlier analysis of the same room, or a run of `cibr detector train`.
        annotate: also write the recording with boxes drawn on it, into `private/`.
    """
    config, recording = config or LessonConfig(), Recording.open(videos)
    if recording.duration * config.rate > MAX_FRAMES:
        raise InputError(
            f"{recording.name}: rate={config.rate:g} samples more than the limit of "
            f"{MAX_FRAMES:,} frames. Lower it."
        )
    job = Job(recording, detector and find_detector(detector), config)
    out = out or job.default_folder()
    with job.hold(out):
        finished = (out / SUMMARY).exists()
        same = finished and read_json(out / SUMMARY)["settings"] == config.model_dump(mode="json")
        if same and (not annotate or (out / ANNOTATED).exists()):
            notice(f"{out} already holds this analysis.")
            return out
        extractor = FeatureExtractor(
            config.features, Runtime.choose(config.device, config.precision)
        )
        choice = _choose(job, out)
        run = {"general": None, "fitted": out / DETECTOR, "given": job.detector}[choice.kind]
        scan = scan_recording(recording, run, extractor, config, out / CACHE)
        people = find_people(recording, scan, config)
        if not same:
            if finished:
                set_aside(out)
            write_results(people, choice, _gaps(scan, people), config, out)
        if annotate:
            write_annotated_video(recording, people, out / ANNOTATED)
    return out


def find_people(recording: Recording, scan: Scan, config: LessonConfig) -> People:
    """The tracks, seats, roles and groups of a scanned recording."""
    times, counts, boxes, scores, clothes = scan.read(
        "times", "counts", "boxes", "scores", "clothes"
    )
    frames = np.repeat(np.arange(len(times)), counts)
    camera = follow_camera(scan.landmarks())
    side = max(recording.size)
    steadied = camera.steady(boxes, frames) * side
    tracks = find_tracks(frames, steadied, clothes, camera.views, 1 / config.rate)
    rows = np.lexsort((tracks, frames))
    if not len(rows := rows[tracks[rows] != NOBODY]):
        raise nobody(recording, "it for more than a moment" if len(boxes) else "any frame")
    frames, tracks, steadied = frames[rows], tracks[rows], steadied[rows]
    persons = seat_people(tracks, frames, steadied, camera.views, config)
    groups, away, moving = whereabouts(persons, tracks, frames, steadied, config)
    shown = (boxes[rows] * side).clip(0, recording.size * 2)
    return People(
        name=recording.name,
        duration=recording.duration,
        size=recording.size,
        interval=1 / config.rate,
        times=times,
        views=camera.views,
        panning=camera.moves,
        persons=persons,
        sightings=Sightings(
            frames, tracks, shown, steadied, scores[rows], groups, away, moving, rows
        ),
    )


def _choose(job: Job, out: Path) -> Choice:
    path = out / CACHE / "choice.json"
    if path.exists():
        return Choice(**read_json(path)["choice"])
    choice = choose_detector(job.recording, job.detector, job.config, out / CACHE, out / DETECTOR)
    write_json(path, {"format": 1, "choice": asdict(choice)})
    if choice.kind == "general":  # One that fell short must not be taken for the room's.
        shutil.rmtree(out / DETECTOR, ignore_errors=True)
    notice(choice.reason.replace("were found", "will be found"))
    return choice


def _gaps(scan: Scan, people: People) -> list[str]:
    """What was wrong with the recording itself."""
    times, since = scan.read("times", "since")
    notes = []
    if len(frozen := times[times - since > _FROZEN]):
        notes.append(
            f"The picture is frozen or damaged in {len(frozen)} sampled frames, first at "
            f"{clock(frozen[0])}. They repeat the last good picture."
        )
    if len(holes := np.flatnonzero(np.diff(times, append=people.duration) > 2 * people.interval)):
        notes.append(
            f"The picture stops at {clock(times[holes[0]])}, before the end of its file. "
            "Copy the file from the camera again."
        )
    return notes
