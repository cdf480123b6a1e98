"""Figures of time: a lesson's codes, lessons side by side, and two codings compared."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise

from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from cibr.report.style import FAINT, INK, WIDTH, colours, fills, styled
from cibr.sequences.agreement import Difference
from cibr.sequences.corpus import Corpus
from cibr.sequences.stream import Stream
from cibr.structures.timeline import SECOND

MAX_STRIPS = 24
Bar = tuple[float, float, float]  # Start and end in milliseconds, and the row.


def short(label: str, width: int = 32) -> str:
    """A label cut to fit a figure."""
    return label if len(label) <= width else f"{label[: width - 10]}…{label[-9:]}"


class _Canvas:
    """Rows of bars over an axis of time, or of events."""

    def __init__(
        self, corpus: Corpus, streams: Sequence[Stream], rows: Sequence[str], extra: float
    ):
        self.figure = Figure(figsize=(WIDTH, 0.6 + extra + 0.24 * len(rows)), layout="constrained")
        self.axes: Axes = self.figure.subplots()
        start, end = min(one.start for one in streams), max(one.end for one in streams)
        self.unit, name = (60 * SECOND, "Minutes") if end > 180 * SECOND else (SECOND, "Seconds")
        if corpus.kind == "list":
            self.unit, name = SECOND, "Events"
        # Wide enough that a point event, or a code of one second, can be seen.
        self.thinnest = max(end - start, SECOND) / (300 if corpus.kind == "points" else 1200)
        limits = start / self.unit, (max(end, start + SECOND) + self.thinnest) / self.unit
        self.axes.set(xlim=limits, ylim=(len(rows) - 0.4, -0.6), xlabel=name)
        self.axes.set_yticks(range(len(rows)), [short(row) for row in rows])
        self.axes.tick_params(axis="y", length=0)
        self.axes.spines["left"].set_visible(False)

    def bars(self, bars: Sequence[Bar], colour: str, hatch: str = "", height: float = 0.72) -> None:
        joined: list[Bar] = []  # Bars that touch are one, which bounds the size of the figure.
        for start, end, row in bars:
            end = max(end, start + self.thinnest)
            if joined and joined[-1][2] == row and start <= joined[-1][1]:
                start = joined.pop()[0]
            joined.append((start, end, row))
        boxes = []
        for start, end, row in joined:
            left, right = start / self.unit, end / self.unit
            top, bottom = row - height / 2, row + height / 2
            boxes.append([(left, top), (right, top), (right, bottom), (left, bottom)])
        style = {"facecolor": colour, "edgecolor": "white", "linewidth": 0, "hatch": hatch}
        self.axes.add_collection(PolyCollection(boxes, **style), autolim=False)  # type: ignore[arg-type]

    def strips(self, corpus: Corpus, streams: Sequence[Stream], rows: Sequence[int]) -> None:
        """Each stream in one row, with a legend of the codes."""
        by_code: dict[str, list[Bar]] = defaultdict(list)
        for stream, row in zip(streams, rows, strict=True):
            self.bars([(start, end, row) for start, end in _unobserved(stream)], FAINT, height=0.2)
            for one in stream.intervals:
                by_code[one.code].append((one.start, one.end, row))
        keys = []
        for code, (hatch, colour) in fills(corpus.codes).items():
            if code in by_code:
                self.bars(by_code[code], colour, hatch)
                label = short(corpus.label(code), 26)
                keys.append((Patch(facecolor=colour, hatch=hatch, edgecolor="white"), label))
        handles, labels = zip(*keys, strict=True) if keys else ((), ())
        self.figure.legend(handles, labels, loc="outside lower center", ncols=4, fontsize=8)


def _unobserved(stream: Stream) -> list[tuple[int, int]]:
    edges = [stream.start, *(t for s in stream.stretches for t in (s.start, s.end)), stream.end]
    return [(start, end) for start, end in list(pairwise(edges))[::2] if end > start]


def _legend_height(corpus: Corpus) -> float:
    return 0.15 + 0.18 * -(-len(corpus.codes) // 4)


@styled()
def draw_timeline(corpus: Corpus) -> Figure:
    """One lesson with a row for each code, or the first `MAX_STRIPS` with a row for each lesson."""
    streams = corpus.streams[:MAX_STRIPS]
    if len(streams) > 1:
        return draw_sources(corpus)
    (stream,), lanes = streams, defaultdict(list)
    for one in stream.intervals:
        lanes[one.code].append(one)
    codes = [code for code in corpus.codes if code in lanes]
    canvas = _Canvas(corpus, streams, [corpus.label(code) for code in codes], 0)
    rows = range(len(codes))
    canvas.bars([(stream.start, stream.end, row) for row in rows], "#f3f6f9")
    middle = (len(codes) - 1) / 2
    canvas.bars([(*span, middle) for span in _unobserved(stream)], FAINT, "////", len(codes))
    colour = colours(corpus.codes)
    for row, code in enumerate(codes):
        canvas.bars([(one.start, one.end, row) for one in lanes[code]], colour[code])
    return canvas.figure


@styled()
def draw_sources(corpus: Corpus) -> Figure:
    """A row for each stream, even if there is only one."""
    streams = corpus.streams[:MAX_STRIPS]
    canvas = _Canvas(corpus, streams, [one.name for one in streams], _legend_height(corpus))
    canvas.strips(corpus, streams, range(len(streams)))
    return canvas.figure


@styled()
def draw_codings(
    corpus: Corpus,
    pairs: Sequence[tuple[Stream, Stream]],
    names: tuple[str, str],
    differences: Sequence[Difference],
) -> Figure:
    """The first lessons' two codings, one above the other, over a row that marks differences."""
    pairs = pairs[: MAX_STRIPS // 4]
    titles = [[*names, "they differ"] for _ in pairs]
    if len(pairs) > 1:
        titles = [[f"{a.name}: first", "second", "they differ", ""] for a, _ in pairs]
    streams = [stream for pair in pairs for stream in pair]
    rows = [title for group in titles for title in group]
    canvas = _Canvas(corpus, streams, rows, _legend_height(corpus) + 0.2)
    canvas.strips(corpus, streams, [4 * at + side for at in range(len(pairs)) for side in (0, 1)])
    row_of = {first.name: 4 * at + 2 for at, (first, _) in enumerate(pairs)}
    marks = [
        (one.start, one.end, row_of[one.lesson]) for one in differences if one.lesson in row_of
    ]
    canvas.bars(marks, INK, height=0.45)
    return canvas.figure
