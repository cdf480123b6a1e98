"""Flanders' interaction analysis: tallies, the matrix and its ratios."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from cibr.sequences.scheme import SILENCE, Scheme
from cibr.sequences.stream import Stream, Stretch
from cibr.structures.timeline import SECOND

WINDOW = 3 * SECOND
_TIES = np.array([1, 9, 2, 8, 3, 7, 4, 6, 5, 10])  # Farthest from 5 first, and 10 last.


@dataclass(frozen=True)
class Ratio:
    """A ratio of a matrix that is indexed by category, from 1.

    Attributes:
        needs: The categories that a scheme must be able to tell. 3 stands for any of 1, 2 and 3.
        norm: Flanders' figure for US classrooms of 1970.
    """

    name: str
    formula: str
    parts: Callable[[np.ndarray], tuple[float, float]]
    needs: Sequence[int]
    scale: int = 100
    norm: int | None = None


def _c(m: np.ndarray, first: int, last: int | None = None) -> float:
    return m[:, first : (last or first) + 1].sum()


def _response(m: np.ndarray) -> tuple[float, float]:
    return _c(m, 1, 3), _c(m, 1, 3) + _c(m, 6, 7)


def _question(m: np.ndarray) -> tuple[float, float]:
    return _c(m, 4), _c(m, 4, 5)


# fmt: off
RATIOS = {
    "teacher_talk": Ratio(
        "Teacher talk", "c(1…7) / N", lambda m: (_c(m, 1, 7), m.sum()), [5], norm=68),
    "pupil_talk": Ratio(
        "Pupil talk", "c(8, 9) / N", lambda m: (_c(m, 8, 9), m.sum()), [8], norm=20),
    "silence": Ratio(
        "Silence or confusion", "c(10) / N", lambda m: (_c(m, 10), m.sum()), [], norm=12),
    "indirect_direct": Ratio(
        "Indirect to direct, I/D", "c(1…4) / c(5, 6, 7)",
        lambda m: (_c(m, 1, 4), _c(m, 5, 7)), [3, 4, 5, 6, 7], scale=1),
    "revised_indirect_direct": Ratio(
        "Revised indirect to direct, i/d", "c(1, 2, 3) / c(6, 7)",
        lambda m: (_c(m, 1, 3), _c(m, 6, 7)), [3, 6, 7], scale=1),
    "trr": Ratio("Teacher response, TRR", "c(1, 2, 3) / c(1, 2, 3, 6, 7)", _response, [3, 6, 7]),
    "tqr": Ratio("Teacher question, TQR", "c(4) / c(4, 5)", _question, [4, 5]),
    "pir": Ratio(
        "Pupil initiation, PIR", "c(9) / c(8, 9)", lambda m: (_c(m, 9), _c(m, 8, 9)), [8, 9]),
    "trr89": Ratio(
        "Immediate response, TRR89", "TRR of rows 8 and 9",
        lambda m: _response(m[8:10]), [3, 6, 7, 8]),
    "tqr89": Ratio(
        "Immediate question, TQR89", "TQR of rows 8 and 9",
        lambda m: _question(m[8:10]), [4, 5, 8]),
    "ccr": Ratio(
        "Content cross, CCR", "cells in rows or columns 4 and 5 / N",
        lambda m: (2 * _c(m, 4, 5) - m[4:6, 4:6].sum(), m.sum()), [4, 5]),
    "ssr": Ratio("Steady state, SSR", "the diagonal / N", lambda m: (m.trace(), m.sum()), []),
    "pssr": Ratio(
        "Pupil steady state, PSSR", "(M[8, 8] + M[9, 9]) / c(8, 9)",
        lambda m: (m[8, 8] + m[9, 9], _c(m, 8, 9)), [8]),
}
# fmt: on


def title(key: str, scheme: Scheme | None) -> str:
    """A ratio's name. Outside Flanders' own codes, category 10 is more than silence."""
    exact = scheme is not None and scheme.is_flanders
    return "Category 10" if key == "silence" and not exact else RATIOS[key].name


def tallies(stream: Stream, scheme: Scheme, timed: bool = True) -> list[np.ndarray]:
    """Each stretch's categories, one to three seconds. A list of codes is tallies already."""
    runs = []
    for stretch in stream.stretches:
        categories = np.array([scheme.category(i) or SILENCE for i in stretch.intervals], int)
        if scheme.lumps_acceptance:
            categories = np.maximum(categories, 3)
        runs.append(_windows(stretch, categories, stream.start) if timed else categories)
    return runs


def _windows(stretch: Stretch, categories: np.ndarray, origin: int) -> np.ndarray:
    """The category that covers most of each window, counting windows from `origin`."""
    first = stretch.start - (stretch.start - origin) % WINDOW
    edges = np.arange(first, stretch.end + WINDOW, WINDOW).clip(stretch.start, stretch.end)
    spans = np.array([(one.start, one.end) for one in stretch.intervals], int).reshape(-1, 2)
    covered = np.zeros((SILENCE + 1, len(edges) - 1))
    for category in set(categories.tolist()) - {SILENCE}:
        own = spans[categories == category]
        so_far = np.cumsum(np.diff(own, prepend=own[:, :1]))
        covered[category] = np.diff(np.interp(edges, own.ravel(), so_far))
    lengths = np.diff(edges)
    covered[SILENCE] = lengths - covered.sum(0)
    return _TIES[covered[_TIES].argmax(0)][2 * lengths >= WINDOW]


def matrix(runs: Iterable[np.ndarray]) -> np.ndarray:
    """The 10×10 matrix of pairs of tallies, with a 10 before and after each stretch."""
    cells = np.zeros(100, int)
    for run in filter(len, runs):
        padded = np.concatenate([[SILENCE], run, [SILENCE]]) - 1
        cells += np.bincount(10 * padded[:-1] + padded[1:], minlength=100)
    return cells.reshape(10, 10)


def ratios(cells: np.ndarray, scheme: Scheme) -> dict[str, float | None]:
    """The ratios that the scheme supports. One with a zero denominator is None."""
    padded = np.zeros((11, 11))
    padded[1:, 1:] = cells
    told = {max(category, 3) for category in scheme.categories}
    values = {}
    for name, ratio in RATIOS.items():
        if told.issuperset(ratio.needs):
            part, whole = ratio.parts(padded)
            values[name] = float(ratio.scale * part / whole) if whole else None
    return values
