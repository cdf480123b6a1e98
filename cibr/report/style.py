"""The look of every figure: colours that colour-blind readers can tell apart, and fonts."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import cycle, product

import matplotlib
from matplotlib.font_manager import fontManager
from matplotlib.rcsetup import cycler

INK, MUTED, FAINT = "#1c2430", "#5b6675", "#dfe3e8"
BLUE, ORANGE = "#0072b2", "#d55e00"
# Okabe and Ito's seven, then three of Paul Tol's.
PALETTE = (
    *(BLUE, "#e69f00", "#009e73", "#cc79a7", "#56b4e9", ORANGE, "#f0e442"),
    *("#332288", "#999999", "#882255"),
)
HATCHES = ("", "////", "....", "xxxx")
WIDTH = 7.0  # Inches: the width of a journal's page.
# What Windows, macOS and Linux have for Chinese.
CHINESE_FONTS = (
    *("Microsoft YaHei", "SimHei", "PingFang SC", "Hiragino Sans GB", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "Source Han Sans SC", "WenQuanYi Micro Hei"),
)


def colours(names: Iterable[str]) -> dict[str, str]:
    """A colour for each name. They repeat after ten, so label the marks or use `fills`."""
    return dict(zip(names, cycle(PALETTE)))


def fills(names: Iterable[str]) -> dict[str, tuple[str, str]]:
    """A hatch and a colour for each name, for marks that only a legend tells apart."""
    return dict(zip(names, cycle(product(HATCHES, PALETTE))))


@cache
def _fonts() -> list[str]:
    installed = {font.name for font in fontManager.ttflist}
    latin = [name for name in ("Arial", "Liberation Sans") if name in installed][:1]
    chinese = [name for name in CHINESE_FONTS if name in installed][:1]
    return [*latin, "DejaVu Sans", *chinese, "sans-serif"]


@contextmanager
def styled() -> Iterator[None]:
    """Draw in the project's style. Also a decorator: `@styled()`."""
    with matplotlib.rc_context(
        {
            "font.family": _fonts(),
            "font.size": 9,
            "text.parse_math": False,  # A code such as $x$ is text.
            "text.color": INK,
            "axes.edgecolor": MUTED,
            "axes.labelcolor": INK,
            "axes.linewidth": 0.6,
            "axes.spines.top": False,
            "axes.spines.right": False,
            "axes.prop_cycle": cycler(color=PALETTE),
            "xtick.color": MUTED,
            "ytick.color": MUTED,
            "xtick.labelcolor": INK,
            "ytick.labelcolor": INK,
            "grid.color": FAINT,
            "legend.frameon": False,
            "svg.fonttype": "none",  # Text stays text: editable, and drawn with the reader's fonts.
            "svg.hashsalt": "cibr",
        }
    ):
        yield
