"""What a suite of comparisons is given, and what it returns."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.peers import Peers

Row = dict[str, Any]


@dataclass(frozen=True)
class Bench:
    """The peers, the labelled pictures, and a folder whose trained runs are reused."""

    peers: Peers
    detection_data: list[str]
    work: Path


def row(name: str, ours: float, baseline: float, goal: float | None, unit: str, **more: Any) -> Row:
    """One comparison of figures for which more is better. `goal` is for their ratio."""
    ratio = ours / baseline if baseline else None
    figures = {"ours": ours, "baseline": baseline, "ratio": ratio, "goal": goal}
    return {"name": name, **figures, "unit": unit, **more}
