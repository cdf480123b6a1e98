"""The blocks that fit the attention slot. Each is built from a width, and keeps the shape."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from cibr.detection.network.blocks import Conv, attend


class CoordinateAttention(nn.Module):
    """Gates each row and each column (Hou et al., 2021)."""

    def __init__(self, width: int, reduction: int = 32) -> None:
        super().__init__()
        hidden = max(8, width // reduction)
        self.squeeze = nn.Sequential(Conv(width, hidden, linear=True), nn.Hardswish())
        self.rows = nn.Conv2d(hidden, width, 1)
        self.columns = nn.Conv2d(hidden, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        strips = self.squeeze(torch.cat([x.mean(3), x.mean(2)], dim=2)[..., None])
        rows, columns = strips[:, :, : x.shape[2]], strips[:, :, x.shape[2] :]
        return x * self.rows(rows).sigmoid() * self.columns(columns).sigmoid().transpose(2, 3)


class SelfAttention(nn.Module):
    """Multi-head self-attention over the whole map, added to it."""

    def __init__(self, width: int, heads: int = 4) -> None:
        super().__init__()
        self.heads = heads
        self.embed = nn.Conv2d(width, 3 * width, 1)
        self.project = nn.Conv2d(width, width, 1)

    def forward(self, x: Tensor) -> Tensor:
        queries, keys, values = self.embed(x).chunk(3, dim=1)
        return x + self.project(attend(queries, keys, values, self.heads))


class SimAM(nn.Module):
    """Gates each value by how far it stands out in its channel, with no weights (Yang, 2021)."""

    def forward(self, x: Tensor) -> Tensor:
        distance = (x - x.mean((2, 3), keepdim=True)).square()
        variance = distance.mean((2, 3), keepdim=True)
        return x * (distance / (4 * (variance + 1e-4)) + 0.5).sigmoid()


def _from_timm(name: str) -> Callable[[int], nn.Module]:
    def build(width: int) -> nn.Module:
        from timm.layers import create_attn  # Slow to import, and most detectors need none of it.

        return create_attn(name, width)

    return build


ATTENTION: dict[str, Callable[[int], nn.Module]] = {
    "none": nn.Identity,
    "ca": CoordinateAttention,
    "mhsa": SelfAttention,
    "simam": lambda _: SimAM(),
    **{name: _from_timm(name) for name in ("se", "eca", "cbam")},
}
