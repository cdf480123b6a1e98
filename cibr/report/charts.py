"""The S-T chart, and the differences between two sets of lessons."""

from itertools import groupby

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from cibr.report.style import BLUE, FAINT, MUTED, ORANGE, WIDTH, styled
from cibr.report.timelines import short
from cibr.sequences.comparison import Comparison
from cibr.sequences.statistics import Analysis
from cibr.structures.timeline import SECOND

_MAX_STAIRCASES = 250


@styled()
def draw_s_t(analysis: Analysis, sets: tuple[str, ...] = ()) -> Figure:
    """Each lesson's staircase of T and S, beside its place among the four types of lesson."""
    figure = Figure(figsize=(WIDTH, 3.2))
    stairs, types = (
        figure.add_axes((0.08, 0.14, 0.39, 0.83)),
        figure.add_axes((0.58, 0.14, 0.4, 0.83)),
    )
    lessons = [
        (stream.group, one.s_t)
        for stream, one in zip(analysis.corpus.streams, analysis.lessons, strict=True)
        if one.s_t
    ]
    minutes = analysis.method.s_t_step / SECOND / 60
    faint = float(np.clip(2 / np.sqrt(len(lessons)), 0.25, 1))
    for name, colour, marker, line in zip(
        sets or [None], (BLUE, ORANGE), "o^", ("-", "--"), strict=False
    ):
        own = [s_t for group, s_t in lessons if name in (None, group)]
        for s_t in own[:_MAX_STAIRCASES]:
            marks = np.concatenate(s_t.runs)
            steps = [minutes * np.cumsum([0, *side]) for side in (marks, ~marks)]
            stairs.plot(*steps, line, color=colour, alpha=faint, lw=1.6 * max(faint, 0.5))
        points = [s_t.rt for s_t in own], [s_t.ch for s_t in own]
        size = 12 + 36 / np.sqrt(len(lessons))
        dots = types.scatter(*points, size, colour, marker=marker, alpha=max(faint, 0.6), lw=0)
        dots.set(label=name and f" {short(name, 20)}", clip_on=False, zorder=3)
    reach = minutes * max(max(s.teacher, s.samples - s.teacher) for _, s in lessons) * 1.04
    limits = (-reach / 80, reach)
    stairs.set(
        xlim=limits, ylim=limits, xlabel="T: teacher, minutes", ylabel="S: students, minutes"
    )
    _draw_types(types)
    if sets:
        types.legend(loc="upper right", handletextpad=0, borderaxespad=0)
    return figure


def _draw_types(axes: Axes) -> None:
    axes.fill([0, 0.5, 1], [0, 1, 0], facecolor="#f3f6f9", edgecolor=MUTED, lw=0.6)
    for x, y in (([0.3, 0.3], [0, 0.6]), ([0.7, 0.7], [0, 0.6]), ([0.3, 0.7], [0.4, 0.4])):
        axes.plot(x, y, color=MUTED, lw=0.6)
    names = {"practice": (0.205, 0.2), "lecture": (0.795, 0.2), "dialogue": (0.5, 0.6)}
    for name, place in (names | {"mixed": (0.5, 0.33)}).items():
        axes.text(*place, name, ha="center", color=MUTED, size=8)
    axes.set(xlim=(0, 1), ylim=(0, 1), xticks=[0, 0.3, 0.7, 1], yticks=[0, 0.4, 1])
    axes.set(xlabel="Rt: the teacher's share", ylabel="Ch: how often the floor changes hands")


@styled()
def draw_comparison(comparison: Comparison) -> Figure:
    """Differences in the shares and in the FIAS percentages, with their 95% intervals."""
    shown = [
        one
        for one in comparison.contrasts
        if one.measure.unit == "%" and one.measure.family != "transition"
    ]
    figure = Figure(figsize=(WIDTH, 0.7 + 0.21 * len(shown)), layout="constrained")
    axes = figure.subplots()
    rows = np.arange(len(shown))
    changes = [one.difference for one in shown]
    axes.axvline(0, color=MUTED, lw=0.7)
    axes.hlines(rows, [one.low for one in changes], [one.high for one in changes], color=BLUE)
    faces = [BLUE if one.p_holm < 0.05 else "white" for one in shown]
    axes.scatter([one.value for one in changes], rows, 26, faces, edgecolors=BLUE, zorder=3)
    sizes = [len(list(run)) for _, run in groupby(one.measure.family for one in shown)]
    for row in np.cumsum(sizes)[:-1]:
        axes.axhline(row - 0.5, color=FAINT, lw=0.8)
    first, second = (short(name, 24) for name in comparison.sets)
    axes.set(ylim=(len(shown) - 0.5, -0.5), xlabel=f"{second} minus {first}, percentage points")
    axes.set_yticks(rows, [short(one.measure.name) for one in shown])
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return figure
