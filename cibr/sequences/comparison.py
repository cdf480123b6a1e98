"""Lessons as the unit: their measures, the mean of each, and two sets compared."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import stdtr, stdtrit

from cibr.errors import InputError
from cibr.sequences.fias import RATIOS, title
from cibr.sequences.statistics import Analysis

TRANSITIONS_COMPARED = 5


@dataclass(frozen=True)
class Measure:
    """One number for each lesson, NaN where it is undefined. `family` says which kind it is."""

    name: str
    family: str
    values: np.ndarray
    unit: str = ""


@dataclass(frozen=True)
class Estimate:
    """A mean or a difference of means with its 95% t interval. NaN is undefined."""

    value: float
    low: float = np.nan
    high: float = np.nan
    p: float = np.nan


@dataclass(frozen=True)
class Contrast:
    """A measure's mean in each set, and the second less the first."""

    measure: Measure
    first: float
    second: float
    difference: Estimate
    p_holm: float = np.nan


@dataclass(frozen=True)
class Comparison:
    sets: tuple[str, str]
    sizes: tuple[int, int]
    paired: bool
    contrasts: Sequence[Contrast]


def measures(analysis: Analysis) -> list[Measure]:
    """What is measured in each lesson, in the order of the corpus."""
    corpus, lessons, pooled = analysis.corpus, analysis.lessons, analysis.pooled

    def measure(name: str, family: str, values: Sequence[float | None], unit: str = "") -> Measure:
        return Measure(name, family, np.array(values, float), unit)

    shares = 100 * np.array([analysis.shares(one) for one in lessons])
    found = [
        Measure(corpus.label(code), "share", shares[:, at], "%")
        for at, code in enumerate(corpus.codes)
    ]
    for key in pooled.fias_ratios:
        name = title(key, corpus.scheme)
        values = [one.fias_ratios[key] for one in lessons]
        found.append(measure(name, "fias", values, "%" if RATIOS[key].scale == 100 else ""))
    if pooled.s_t:
        found.append(measure("Rt", "s_t", [one.s_t.rt if one.s_t else None for one in lessons]))
        found.append(measure("Ch", "s_t", [one.s_t.ch if one.s_t else None for one in lessons]))
    found.append(measure("Entropy rate, bits", "order", [one.entropy_rate for one in lessons]))
    if analysis.timed:
        pace = [60_000 * one.transitions.sum() / (one.observed or np.nan) for one in lessons]
        found.append(measure("Transitions a minute", "order", pace))
    commonest = np.argsort(-pooled.transitions, axis=None, kind="stable")[:TRANSITIONS_COMPARED]
    for i, j in (divmod(cell, len(corpus.codes)) for cell in commonest):
        if pooled.transitions[i, j]:
            rows = [one.transitions[i] for one in lessons]
            chances = [100 * row[j] / (row.sum() or np.nan) for row in rows]
            name = f"{corpus.codes[i]} → {corpus.codes[j]}"
            found.append(measure(name, "transition", chances, "%"))
    return found


def mean(values: np.ndarray) -> Estimate:
    """The mean of the lessons that have a value."""
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(float(values[0]) if len(values) else np.nan)
    return _t(values.mean(), values.var(ddof=1) / len(values), len(values) - 1)


def _welch(first: np.ndarray, second: np.ndarray) -> Estimate:
    sets = [values[~np.isnan(values)] for values in (first, second)]
    difference = mean(second).value - mean(first).value
    if min(map(len, sets)) < 2:
        return Estimate(difference)
    variances = np.array([values.var(ddof=1) / len(values) for values in sets])
    spread = sum(v**2 / (len(values) - 1) for v, values in zip(variances, sets, strict=True))
    return _t(difference, variances.sum(), variances.sum() ** 2 / spread if spread else np.nan)


def _t(value: float, variance: float, df: float) -> Estimate:
    """Lessons that do not vary at all give no interval, rather than one of no width."""
    if (error := np.sqrt(variance)) < 1e-9:
        return Estimate(float(value))
    reach, p = stdtrit(df, 0.975) * error, 2 * stdtr(df, -abs(value) / error)
    return Estimate(*map(float, (value, value - reach, value + reach, p)))


def compare(analysis: Analysis, sets: tuple[str, str], paired: bool = False) -> Comparison:
    """Compare the lessons whose `group` is each of `sets`. Pairs are made in their order."""
    groups = np.array([stream.group for stream in analysis.corpus.streams])
    members = [np.flatnonzero(groups == name) for name in sets]
    sizes = len(members[0]), len(members[1])
    if paired and sizes[0] != sizes[1]:
        raise InputError(
            f"--paired needs as many lessons in each set, and '{sets[0]}' has {sizes[0]} where "
            f"'{sets[1]}' has {sizes[1]}."
        )
    contrasts = []
    for measure in measures(analysis):
        first, second = (measure.values[at] for at in members)
        if paired:
            whole = ~np.isnan(first + second)
            first, second = first[whole], second[whole]
        difference = mean(second - first) if paired else _welch(first, second)
        contrasts.append(Contrast(measure, mean(first).value, mean(second).value, difference))
    adjusted = _holm(np.array([one.difference.p for one in contrasts]))
    contrasts = [replace(one, p_holm=float(p)) for one, p in zip(contrasts, adjusted, strict=True)]
    return Comparison(sets, sizes, paired, contrasts)


def _holm(p: np.ndarray) -> np.ndarray:
    tested = np.argsort(p)[: np.count_nonzero(~np.isnan(p))]
    adjusted = np.full(len(p), np.nan)
    adjusted[tested] = np.maximum.accumulate(p[tested] * np.arange(len(tested), 0, -1)).clip(max=1)
    return adjusted
