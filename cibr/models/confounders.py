"""Confounder dictionaries: the mean feature of each ordered pair of behaviours."""

from typing import Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from cibr.structures.batch import ClipBatch

Pairing = Literal["spatial", "temporal"]
"""Two people in one frame; or anyone in one frame, then anyone in the next."""

PAIRINGS: dict[str, tuple[Pairing, ...]] = {
    "spatial": ("spatial",),
    "temporal": ("temporal",),
    "merged": ("spatial", "temporal"),
}


def pair_sums(values: Tensor, batch: ClipBatch, classes: int, pairing: Pairing) -> Tensor:
    """(C, C, 2, d): over all pairs with behaviours (a, b), the sums of each member's `values`.

    `values` is (B, T, N, d). Summing each frame by class first makes this linear in the people.
    """
    members = F.one_hot(batch.node_behaviours + 1, classes + 1)[..., 1:].to(values.dtype)
    counts, sums = members.sum(2), members.mT @ values
    before, after = (slice(None),) * 2 if pairing == "spatial" else (slice(-1), slice(1, None))
    first = torch.einsum("ntad,ntb->abd", sums[:, before], counts[:, after])
    second = torch.einsum("nta,ntbd->abd", counts[:, before], sums[:, after])
    pairs = torch.stack([first, second], dim=2)
    if pairing == "spatial":  # Nobody is their own neighbour.
        pairs -= torch.diag_embed(sums.sum((0, 1)).T, dim1=0, dim2=1)[:, :, None]
    return pairs


def count_pairs(batch: ClipBatch, classes: int, pairing: Pairing) -> Tensor:
    """(C, C): how many pairs have behaviours (a, b)."""
    ones = torch.ones_like(batch.present, dtype=torch.float32)[..., None]
    return pair_sums(ones, batch, classes, pairing)[:, :, 0, 0].round().long()


class ConfounderDictionary(nn.Module):
    """A C × C × d table and its C × C prior. All are buffers, which only `remember` changes."""

    means: Tensor
    counts: Tensor
    prior: Tensor

    def __init__(self, kind: str, classes: int, width: int, momentum: float) -> None:
        super().__init__()
        self.pairings, self.momentum = PAIRINGS[kind], momentum
        self.register_buffer("means", torch.zeros(classes, classes, width))
        self.register_buffer("counts", torch.zeros(classes, classes, dtype=torch.long))
        self.register_buffer("prior", torch.full((classes, classes), classes**-2.0))

    def entries(self) -> Tensor:
        """(C², d) entries, each with zero mean and unit variance."""
        return F.layer_norm(self.means, self.means.shape[-1:]).flatten(0, 1)

    @torch.no_grad()
    def remember(self, nodes: Tensor, batch: ClipBatch) -> None:
        """Move the entries towards the labelled pairs among a training batch's (K, d) `nodes`."""
        classes, _, width = self.means.shape
        with torch.autocast(nodes.device.type, enabled=False):
            values = batch.spread(F.pad(nodes.float(), (0, 1), value=1))  # The 1 counts the pairs.
            sums = torch.stack([pair_sums(values, batch, classes, p) for p in self.pairings]).sum(0)
        count = sums[:, :, 0, -1:].round()
        halves = torch.cat([sums[:, :, 0, : width // 2], sums[:, :, 1, width // 2 : width]], -1)
        self.counts += count[..., 0].long()
        rate = (count / self.counts[..., None].clamp(min=1)).clamp(min=self.momentum) * (count > 0)
        self.means.lerp_(halves / count.clamp(min=1), rate)
