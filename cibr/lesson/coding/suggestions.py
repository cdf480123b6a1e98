"""Which stretches of a lesson are worth a coder's time."""

import numpy as np
import torch
from torch import Tensor

from cibr.structures.coding import Kind, Suggestion
from cibr.structures.people import People

_UNLIKE, _RANDOM, _UNCERTAIN = 5, 4, 3
_LONGEST, _SHORTEST = 30, 3  # Seconds.


def first_suggestions(people: People, features: Tensor) -> list[Suggestion]:
    """Stretches drawn at random, and stretches that between them are like most of the others."""
    stretches, seconds = _stretches(people)
    usable = np.unique(stretches[people.sightings.frames])
    drawn = np.random.default_rng(0).permutation(usable)[: min(_RANDOM, len(usable) // 3)]

    index = torch.from_numpy(np.searchsorted(usable, stretches[people.sightings.frames]))
    looks = torch.zeros(len(usable), features.shape[1])
    for at, part in zip(index.split(2**14), features.split(2**14), strict=True):
        looks.index_add_(0, at, part.float())
    looks /= index.bincount()[:, None]
    apart = torch.cdist(looks, looks).numpy()
    nearest, free = np.full(len(usable), apart.max()), ~np.isin(usable, drawn)
    unlike = []
    for _ in range(min(_UNLIKE, free.sum())):  # Each one leaves the rest nearest to a chosen one.
        choice = np.where(free, np.minimum(apart, nearest).sum(1), np.inf).argmin()
        nearest, free[choice] = np.minimum(nearest, apart[choice]), False
        unlike.append(usable[choice])
    return _listed(unlike, "unlike", seconds, people) + _listed(drawn, "random", seconds, people)


def least_certain(people: People, doubt: np.ndarray) -> list[Suggestion]:
    """The stretches with the most `doubt`, which is 0 in each frame that a person coded."""
    stretches, seconds = _stretches(people)
    totals = np.bincount(stretches, doubt)
    worst = [at for at in np.argsort(-totals, kind="stable")[:_UNCERTAIN] if totals[at] > 0]
    return _listed(worst, "uncertain", seconds, people)


def _stretches(people: People) -> tuple[np.ndarray, int]:
    seconds = int(np.clip(people.duration // 30, _SHORTEST, _LONGEST))
    return (people.times // seconds).astype(int), seconds


def _listed(
    chosen: list[int] | np.ndarray, kind: Kind, seconds: int, people: People
) -> list[Suggestion]:
    starts = (float(at * seconds) for at in sorted(chosen))
    return [Suggestion(start, min(start + seconds, people.duration), kind) for start in starts]
