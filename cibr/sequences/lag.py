"""Lag sequential analysis (Bakeman and Quera), entropy rate and chains."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, ndtr, xlogy

CRITICAL_Z = 1.96
FITTING_ROUNDS = 10_000


@dataclass(frozen=True)
class Lag:
    """Tables whose row is the earlier code and whose column is the later. NaN is undefined.

    Attributes:
        structural_zeros: Whether the diagonal is impossible, since equal neighbours were merged.
        untested: Why there is no test, if there is none.
    """

    lag: int
    structural_zeros: bool
    counts: np.ndarray
    probability: np.ndarray
    expected: np.ndarray
    adjusted_residual: np.ndarray
    p_two_sided: np.ndarray
    yules_q: np.ndarray
    g_squared: float | None
    df: int
    p: float | None
    untested: str

    def significant(self) -> list[tuple[int, int]]:
        """The pairs that are more frequent than chance, the strongest first."""
        pairs = [(int(i), int(j)) for i, j in np.argwhere(self.adjusted_residual > CRITICAL_Z)]
        return sorted(pairs, key=lambda pair: -self.adjusted_residual[pair])


def count_pairs(events: Iterable[Sequence[str]], codes: Sequence[str], lag: int = 1) -> np.ndarray:
    """How often each code comes `lag` events after each. No pair spans two lists."""
    index = {code: at for at, code in enumerate(codes)}
    size = len(codes)
    cells = [
        index[earlier] * size + index[later]
        for run in events
        for earlier, later in zip(run, run[lag:], strict=False)
    ]
    return np.bincount(np.array(cells, int), minlength=size**2).reshape(size, size)


@np.errstate(divide="ignore", invalid="ignore")
def lag_analysis(counts: np.ndarray, lag: int = 1, structural_zeros: bool = False) -> Lag:
    """Test a table of pairs against codes that follow one another by chance."""
    rows, columns = counts.sum(1, keepdims=True), counts.sum(0, keepdims=True)
    total = counts.sum()
    allowed = (rows > 0) & (columns > 0)
    if structural_zeros:
        allowed &= ~np.eye(len(counts), dtype=bool)
    df = int(allowed.sum() - np.linalg.matrix_rank(_information(allowed.astype(float))))
    expected, untested = rows * columns / total, ""
    if df == 0:
        untested = "there are too few different codes or transitions to test"
    elif structural_zeros and (rows + columns.T).max() == total:
        untested = "every transition leads into or out of one code, which leaves nothing to chance"
    elif structural_zeros:
        if (fitted := _fit_margins(allowed, rows, columns)) is None:
            untested = f"the expected counts did not settle in {FITTING_ROUNDS:,} rounds of fitting"
        expected = expected if fitted is None else fitted
    if untested:
        expected = residual = np.full(counts.shape, np.nan)
        g_squared = p = None
    else:
        expected = np.where(allowed, expected, 0)
        free = 1 - _leverage(expected)
        residual = (counts - expected) / np.sqrt(expected * np.where(free > 1e-9, free, np.nan))
        g_squared = max(0.0, float(2 * xlogy(counts, counts / expected)[allowed].sum()))
        p = float(chdtrc(df, g_squared))
    same = counts * (total - rows - columns + counts).astype(float)
    other = (rows - counts) * (columns - counts).astype(float)
    yules_q, probability = (same - other) / (same + other), counts / rows
    if structural_zeros:
        yules_q[:] = np.nan  # Its 2×2 table would hold impossible cells.
        np.fill_diagonal(expected, np.nan)
        np.fill_diagonal(probability, np.nan)
    cell_p = 2 * ndtr(-np.abs(residual))
    tables = counts, probability, expected, residual, cell_p, yules_q
    return Lag(lag, structural_zeros, *tables, g_squared, df, p, untested)


def _fit_margins(allowed: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray | None:
    """Iterative proportional fitting."""
    fitted = allowed.astype(float)
    tolerance = max(1e-10, 1e-14 * rows.sum())  # No finer than floats can tell.
    for _ in range(FITTING_ROUNDS):
        fitted *= rows / np.maximum(fitted.sum(1, keepdims=True), 1e-300)
        fitted *= columns / np.maximum(fitted.sum(0, keepdims=True), 1e-300)
        if np.abs(fitted.sum(1, keepdims=True) - rows).max() < tolerance:
            return fitted
    return None


def _information(weights: np.ndarray) -> np.ndarray:
    """X'WX, where X marks the row and the column of each cell and W holds the cells' weights."""
    return np.block([[np.diag(weights.sum(1)), weights], [weights.T, np.diag(weights.sum(0))]])


def _leverage(expected: np.ndarray) -> np.ndarray:
    """The diagonal of X (X'WX)⁺ X'W. With no structural zero, 1 − h = (1 − r/N)(1 − c/N)."""
    size = len(expected)
    inverse = np.linalg.pinv(_information(expected), rtol=1e-12, hermitian=True)
    own = np.diag(inverse)
    return expected * (own[:size, None] + own[None, size:] + 2 * inverse[:size, size:])


def entropy_rate(counts: np.ndarray, events: np.ndarray) -> float | None:
    """Bits of surprise in the next code, from lag-1 `counts` and each code's number of `events`."""
    if not counts.any():
        return None
    probability = counts / np.maximum(counts.sum(1, keepdims=True), 1)
    return abs(float(events @ xlogy(probability, probability).sum(1) / events.sum() / np.log(2)))


def count_chains(events: Iterable[Sequence[str]], length: int) -> Counter[tuple[str, ...]]:
    """Every run of `length` events. Runs overlap, and none spans two lists."""
    return Counter(
        chain for run in events for chain in zip(*(run[n:] for n in range(length)), strict=False)
    )
