"""The diagram of significant transitions."""

import textwrap

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, FancyArrowPatch
from matplotlib.path import Path

from cibr.report.style import INK, MUTED, WIDTH, colours, styled
from cibr.report.timelines import short
from cibr.sequences.corpus import Corpus
from cibr.sequences.lag import Lag

MAX_ARROWS = 24
RARE = 2  # So few pairs are no pattern, whatever their z.
_RADIUS = 0.085


@styled()
def draw_transitions(corpus: Corpus, lag: Lag) -> Figure:
    """Codes on a circle, and an arrow for each of the strongest pairs that beat chance."""
    pairs = lag.significant()[:MAX_ARROWS]
    order = _around(pairs)
    angles = np.pi / 2 - 2 * np.pi * np.arange(len(order)) / len(order)
    if len(order) == 2:
        angles += np.pi / 2
    places = dict(zip(order, np.column_stack([np.cos(angles), np.sin(angles)]), strict=True))
    heights = [place[1] for place in places.values()]
    low, high = min(heights) - 0.42, max(heights) + 0.42
    scale = 1.55 if len(order) > 4 else 1.2  # Inches to the circle's radius.
    figure = Figure(figsize=(WIDTH, scale * (high - low)))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-WIDTH / scale / 2, WIDTH / scale / 2))
    axes.set(ylim=(low, high))
    axes.set_axis_off()

    colour = colours(corpus.codes)
    for at, place in places.items():
        code = corpus.codes[at]
        axes.add_artist(Circle(place, _RADIUS, facecolor=colour[code], edgecolor=INK, lw=0.6))
        x, y = place * 1.14
        axes.text(
            *(x, y, textwrap.fill(short(corpus.label(code), 40), 24)),
            ha="center" if abs(x) < 0.1 else "left" if x > 0 else "right",
            va="center" if abs(y) < 0.9 else "bottom" if y > 0 else "top",
        )
    strongest, taken = lag.adjusted_residual[pairs[0]], [*places.values()]
    for earlier, later in pairs:
        z = lag.adjusted_residual[earlier, later]
        points = _curve(places[earlier], places[later], (later, earlier) in pairs)
        path = Path(points, [Path.MOVETO, *[Path.CURVE4] * 3])
        width = 0.7 + 2.3 * z / strongest
        style = f"-|>,head_length={4 + width},head_width={1.8 + width / 2}"
        arrow = FancyArrowPatch(path=path, arrowstyle=style, color=MUTED, joinstyle="miter")
        rare = lag.counts[earlier, later] <= RARE
        arrow.set(linewidth=0.8 if rare else width, linestyle="--" if rare else "-")
        axes.add_artist(arrow)
        taken.append(spot := _free_spot(points, taken))
        box = {"boxstyle": "round,pad=0.15", "facecolor": "white", "edgecolor": "none"}
        axes.text(spot[0], spot[1], f"{z:.1f}", size=8, ha="center", va="center", bbox=box)
    return figure


def _around(pairs: list[tuple[int, int]]) -> list[int]:
    """An order for the circle in which each code is followed by its strongest partner."""
    order = [pairs[0][0]]
    links = [*pairs, *((later, earlier) for earlier, later in pairs)]
    while fresh := [(a, b) for a, b in links if b not in order]:
        order.append(next((b for a, b in fresh if a == order[-1]), fresh[0][1]))
    return order


def _curve(start: np.ndarray, end: np.ndarray, two_way: bool) -> np.ndarray:
    """The four points of a Bézier curve from the rim of one node to the rim of another."""

    def across(vector: np.ndarray) -> np.ndarray:
        return np.array([vector[1], -vector[0]])

    if start is end:  # A code that follows itself: a loop inside the circle.
        first, second = (start * 0.52 + side * across(start) * 0.26 for side in (1, -1))
    else:
        step = end - start
        bend = across(step) / np.hypot(*step) * (0.13 if two_way else 0)
        first, second = start + step / 3 + bend, end - step / 3 + bend
    rims = [
        node + (towards - node) / np.hypot(*(towards - node)) * _RADIUS * gap
        for node, towards, gap in ((start, first, 1.25), (end, second, 1.2))
    ]
    return np.array([rims[0], first, second, rims[1]])


def _free_spot(points: np.ndarray, taken: list[np.ndarray]) -> np.ndarray:
    """The point of a curve, as near its middle as can be, that keeps clear of other labels."""
    t = np.array([0.5, 0.4, 0.6, 0.3, 0.7, 0.22])[:, None]
    spots = np.hstack([(1 - t) ** 3, 3 * (1 - t) ** 2 * t, 3 * (1 - t) * t**2, t**3]) @ points
    room = np.linalg.norm(spots[:, None] - np.array(taken), axis=2).min(1)
    return spots[np.minimum(room, 0.17).argmax()]
