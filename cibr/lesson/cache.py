"""Arrays that can be made again, kept in checksummed files."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch

from cibr.engine.weights import load_tensors, save_tensors
from cibr.errors import InputError


def keep(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    """Write the arrays atomically."""
    save_tensors(path, {name: torch.tensor(array) for name, array in arrays.items()})


def read(path: Path) -> dict[str, np.ndarray]:
    """The arrays that `keep` wrote."""
    return {name: tensor.numpy() for name, tensor in load_tensors(path)[0].items()}


def cached(path: Path) -> dict[str, np.ndarray] | None:
    """The arrays, or None if they are missing or damaged and must be made again."""
    try:
        return read(path)
    except InputError:
        return None
