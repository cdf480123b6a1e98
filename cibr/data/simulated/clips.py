"""The simulated classroom as a dataset of clips, with no files."""

from dataclasses import dataclass, field

import numpy as np

from cibr.data.classroom import FOUR_SEQUENCES
from cibr.data.config import DataConfig
from cibr.data.dataset import Dataset
from cibr.data.simulated.drawing import DRAWING_VERSION, draw_frame
from cibr.data.simulated.lesson import BEHAVIOURS, SEQUENCES, SimulatedLesson, simulate_lesson
from cibr.errors import InputError
from cibr.structures.clip import Clip
from cibr.structures.labels import LabelSet

LABELS = LabelSet(SEQUENCES, BEHAVIOURS, coarse=FOUR_SEQUENCES)
SPLITS = ("train", "val", "test", "val_broken", "test_broken")
"""In the broken splits, the spurious habits hold only by chance."""


@dataclass(frozen=True)
class SimulatedFrame:
    """One second of a lesson, drawn when it is needed."""

    lesson: SimulatedLesson = field(repr=False)
    second: int
    size: tuple[int, int]

    def draw(self) -> np.ndarray:
        return draw_frame(self.lesson, self.second, self.size)

    def __repr__(self) -> str:
        shown = self.lesson.behaviours[self.second].tolist()
        return repr((DRAWING_VERSION, self.lesson.seed, self.second, self.size, shown))


def read(config: DataConfig, pictures: bool) -> Dataset:
    """Each lesson cut into clips of `config.frames` seconds, labelled at their middle."""
    if config.root is not None:
        raise InputError(
            "data.root is set, but the simulated classroom reads no files. "
            "Name the dataset's config, as in: cibr train volleyball data.root=FOLDER"
        )
    settings = config.simulation
    splits: dict[str, list[Clip]] = {split: [] for split in SPLITS}
    for number, (split, clips) in enumerate(splits.items()):
        spurious = 0.5 if split.endswith("broken") else settings.spurious
        for i in range(settings.train_lessons if split == "train" else settings.held_out_lessons):
            lesson = simulate_lesson(i * len(SPLITS) + number, settings.seconds, spurious=spurious)
            for start in range(0, settings.seconds - config.frames + 1, config.frames):
                seconds = range(start, start + config.frames)
                clips.append(_clip(lesson, seconds, settings.size, pictures))
    seen = "pictures" if pictures else "boxes only"
    return Dataset(LABELS, splits, f"simulated, {seen}, {config.frames} frames")


def _clip(lesson: SimulatedLesson, seconds: range, size: tuple[int, int], pictures: bool) -> Clip:
    key = len(seconds) // 2
    return Clip(
        lesson.boxes[seconds] * np.tile(size, 2),
        size,
        frames=[SimulatedFrame(lesson, second, size) for second in seconds if pictures],
        key=key,
        group=int(lesson.sequences[seconds[key]]),
        behaviours=lesson.behaviours[seconds[key]],
        frame_behaviours=lesson.behaviours[seconds],
        name=f"lesson{lesson.seed}/{seconds[key]}",
        video=f"lesson{lesson.seed}",
    )
