"""How far to trust the model: its agreement with the coder on time that it did not learn from."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.ndimage import binary_dilation

from cibr.lesson.coding.codes import Codes
from cibr.sequences.agreement import kappa
from cibr.structures.coding import Suggestion, Trust
from cibr.structures.people import People

GAP = 5
"""Seconds beside a held-out block that are not learnt from either."""
_BLOCKS = 9
_RESAMPLED = 5  # Seconds that the bootstrap draws together.


def hold_out(
    coded: np.ndarray, people: People, suggestions: Sequence[Suggestion]
) -> tuple[np.ndarray, np.ndarray]:
    """Which of the `coded` frames to learn from, and which to check on.

    Stretches that were drawn at random give the fairest check. If too few of them were coded,
    every third block of the coded time is held out: whole stretches, unless they are long.
    """
    drawn = np.zeros_like(coded)
    for one in suggestions:
        drawn |= (one.kind == "random") & (people.times >= one.start) & (people.times < one.end)
    held = coded & drawn
    if not 0.25 <= held.sum() / max(coded.sum(), 1) <= 0.6:
        frames = np.flatnonzero(coded)
        stretches = np.split(frames, np.flatnonzero(np.diff(frames) * people.interval > GAP) + 1)
        parts = (max(1, round(len(one) * _BLOCKS / max(len(frames), 1))) for one in stretches)
        blocks = [block for one in stretches for block in np.array_split(one, next(parts))]
        held = np.isin(np.arange(len(coded)), np.concatenate([frames[:0], *blocks[1::3]]))
    near = binary_dilation(held, iterations=max(1, round(GAP / people.interval)))
    return coded & ~near, held


def judge(
    truth: Codes,
    answers: Codes,
    learnt: np.ndarray,
    held: np.ndarray,
    frames: np.ndarray,
    seats: np.ndarray | None,
    interval: float,
) -> Trust:
    """Compare `answers` with `truth`, whose items lie in `frames` and perhaps in `seats`."""
    known, tested = truth.coded & learnt[frames], truth.coded & held[frames]
    commonest = _commonest(truth.names[known if known.any() else tested])
    guesses = {
        "model": answers.names[tested],
        "commonest": np.full(tested.sum(), commonest, object),
    }
    if seats is not None:
        by_seat = defaultdict(list)
        for seat, name in zip(seats[known], truth.names[known], strict=True):
            by_seat[seat].append(name)
        usual = {seat: _commonest(names) for seat, names in by_seat.items()}
        guesses["seat"] = np.array([usual.get(seat, commonest) for seat in seats[tested]], object)

    names = sorted({*truth.used, *answers.used, ""})
    index = {name: at for at, name in enumerate(names)}
    _, blocks = np.unique(frames[tested] * interval // _RESAMPLED, return_inverse=True)
    count = len(set(blocks))
    tables = np.zeros((len(guesses), count, len(names), len(names)), int)
    for table, guess in zip(tables, guesses.values(), strict=True):
        cells = ([index[name] for name in codes] for codes in (truth.names[tested], guess))
        np.add.at(table, (blocks, *(np.array(cell, int) for cell in cells)), 1)
    kappas = dict(zip(guesses, map(kappa, tables.sum(1)), strict=True))

    draws = np.random.default_rng(0).multinomial(count, np.ones(count or 1) / (count or 1), 400)
    again = np.array([[kappa(np.tensordot(d[:count], t, 1)) or 0.0 for t in tables] for d in draws])
    confusion = tables[0].sum(0)
    return Trust(
        kappa=kappas.pop("model"),
        interval=tuple(np.quantile(again[:, 0], [0.05, 0.95]).tolist()),
        baselines=kappas,
        better=count >= 3 and bool(np.quantile(again[:, 0] - again[:, 1:].max(1), 0.05) > 0),
        seconds=len(np.unique(frames[tested])) * interval,
        examples={name: len(np.unique(frames[truth.names == name])) for name in truth.used},
        recall={
            name: float(confusion[at, at] / confusion[at].sum()) if confusion[at].any() else None
            for name, at in index.items()
            if name in truth.used
        },
    )


def _commonest(names: Sequence[str] | np.ndarray) -> str:
    return next((name for name, _ in Counter(names).most_common(1)), "")
