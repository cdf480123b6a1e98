"""The one stopwatch, for both sides. The peers' environment imports it too."""

import statistics
import timeit
from collections.abc import Callable, Sequence
from typing import Any

PASSES = 5


def items_per_second(work: Callable[[Any], Any], items: Sequence[Any], batch_size: int) -> float:
    """The median rate of several passes over whole batches of `items`, after one to warm up."""
    starts = range(0, len(items) - batch_size + 1, batch_size)
    batches = [items[start : start + batch_size] for start in starts]
    seconds = timeit.repeat(lambda: [work(b) for b in batches], repeat=PASSES + 1, number=1)
    return len(batches) * batch_size / statistics.median(seconds[1:])
