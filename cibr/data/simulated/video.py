"""A simulated lesson as a recording, with the truth beside it."""

from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from cibr.data.simulated.drawing import draw_frame
from cibr.data.simulated.lesson import SEQUENCES, SimulatedLesson
from cibr.sequences.formats import write_timelines
from cibr.structures.timeline import SECOND, Interval, Timeline
from cibr.video import write_video


def write_lesson_video(
    lesson: SimulatedLesson, path: Path, size: tuple[int, int] = (960, 540)
) -> Path:
    """Write one frame a second to `path`, and return the path of the true timeline beside it."""
    seconds = len(lesson.sequences)
    write_video(path, (draw_frame(lesson, second, size) for second in range(seconds)), rate=1)
    truth = path.with_name(f"{path.stem}-timeline.csv")
    write_timelines([Timeline(list(true_sequences(lesson)), path.stem, seconds * SECOND)], truth)
    return truth


def true_sequences(lesson: SimulatedLesson) -> Iterator[Interval]:
    """The lesson's interaction sequences, in order."""
    start = 0
    for code, run in groupby(lesson.sequences):
        end = start + len(list(run)) * SECOND
        yield Interval(start, end, SEQUENCES[code], "sequence")
        start = end
