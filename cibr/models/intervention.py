"""The backdoor adjustment: each node attends to each confounder dictionary under its prior."""

from torch import Tensor, nn

from cibr.models.config import InterventionConfig
from cibr.models.confounders import ConfounderDictionary
from cibr.models.graph import masked_softmax
from cibr.structures.batch import ClipBatch


class Adjustment(nn.Module):
    """`Σ softmax(q·k/√d + log P)·v` over the pairs that training has seen."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.query = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, width))
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)

    def forward(self, nodes: Tensor, table: ConfounderDictionary) -> Tensor:
        entries = table.entries()
        likeness = self.query(nodes) @ self.key(entries).T * nodes.shape[-1] ** -0.5
        weights = masked_softmax(likeness + table.prior.flatten().log(), table.counts.flatten() > 0)
        return weights @ self.value(entries)


class Intervention(nn.Module):
    """The dictionaries by kind, and steps that each add every dictionary's adjustment."""

    def __init__(self, width: int, classes: int, config: InterventionConfig) -> None:
        super().__init__()
        kinds = ["spatial", "temporal"] if config.tables == "both" else [config.tables]
        self.tables = {
            kind: ConfounderDictionary(kind, classes, width, config.momentum)
            for kind in (kinds if config.steps else [])
        }
        self.dictionaries = nn.ModuleDict(self.tables)
        self.steps = nn.ModuleList(
            nn.ModuleDict({kind: Adjustment(width) for kind in kinds}) for _ in range(config.steps)
        )

    def forward(self, nodes: Tensor) -> Tensor:
        for step in self.steps:
            adjustments = (step.get_submodule(k)(nodes, table) for k, table in self.tables.items())
            nodes = sum(adjustments, nodes)
        return nodes

    def remember(self, nodes: Tensor, batch: ClipBatch) -> None:
        """Update every dictionary from a training batch."""
        for table in self.tables.values():
            table.remember(nodes, batch)
