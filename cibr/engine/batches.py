"""From clips to the batches that a model takes."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import torch
from torch.utils.data import DataLoader

from cibr.data.augment import AugmentConfig, mirror_layout, perturb
from cibr.data.pictures import load_pictures
from cibr.engine.schedule import Schedule
from cibr.errors import InputError
from cibr.structures.batch import ClipBatch
from cibr.structures.clip import Clip
from cibr.structures.labels import LabelSet


@dataclass(frozen=True)
class Batcher:
    """Makes batches that carry pictures at `image_size`, features from `appearance`, or neither."""

    labels: LabelSet
    image_size: tuple[int, int] | None = None
    appearance: Callable[[Sequence[Clip], Sequence[bool]], torch.Tensor] | None = None

    def __call__(self, clips: Sequence[Clip], flipped: Sequence[bool]) -> ClipBatch:
        batch = mirror_layout(ClipBatch.of(clips), torch.tensor(flipped), self.labels)
        if self.appearance is not None:
            return replace(batch, features=self.appearance(clips, flipped))
        if self.image_size is not None:
            frames, regions = load_pictures(clips, flipped, self.image_size)
            return replace(batch, frames=frames, regions=regions)
        return batch


class TrainingBatches:
    """One epoch of shuffled, augmented batches.

    Each batch has a seed of its own, so the epoch is the same whatever the number of workers.
    With `stills`, each clip is cut down to one of its frames, chosen at random.
    """

    def __init__(
        self,
        clips: Sequence[Clip],
        batcher: Batcher,
        augment: AugmentConfig,
        schedule: Schedule,
        stills: bool,
    ) -> None:
        self.clips, self.batcher, self.augment, self.stills = clips, batcher, augment, stills
        self.order = torch.randperm(len(clips)).split(schedule.batch_size)
        self.seeds = torch.randint(2**62, (len(self.order),)).tolist()
        self.workers = min(schedule.workers, os.cpu_count() or 1) if batcher.image_size else 0

    def __len__(self) -> int:
        return len(self.order)

    def __getitem__(self, index: int) -> ClipBatch | InputError:
        clips = [self.clips[i] for i in self.order[index].tolist()]
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(self.seeds[index])
            if self.stills:
                clips = [clip.still(int(torch.randint(len(clip.boxes), ()))) for clip in clips]
            flipped = (torch.rand(len(clips)) < self.augment.flip).tolist()
            try:
                return perturb(self.batcher(clips, flipped), self.augment)
            except InputError as error:  # Raised in a worker, it would gain a traceback.
                return error

    def __iter__(self) -> Iterator[ClipBatch]:
        dataset: Any = self
        for batch in DataLoader(dataset, batch_size=None, num_workers=self.workers):
            if isinstance(batch, InputError):
                raise batch
            yield batch
