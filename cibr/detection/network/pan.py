"""The path aggregation neck: features flow up the pyramid, and then down again."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from cibr.detection.network.blocks import Conv, Family, c2f, c3k2


class PAN(nn.Module):
    """The neck of YOLOv8 and YOLO11. `attention` acts on the middle level, before upsampling."""

    def __init__(
        self, inputs: Sequence[int], widths: Sequence[int], family: Family, attention: nn.Module
    ) -> None:
        super().__init__()
        (in3, in4, in5), (w3, w4, w5) = inputs, widths
        block = c3k2 if family == "yolo11" else c2f
        self.up4 = nn.Sequential(block(in5 + in4, w4), attention)
        self.up3 = block(w4 + in3, w3)
        self.shrink3, self.down4 = Conv(w3, w3, 3, stride=2), block(w3 + w4, w4)
        self.shrink4 = Conv(w4, w4, 3, stride=2)
        self.down5 = c3k2(w4 + in5, w5, nested=True) if family == "yolo11" else c2f(w4 + in5, w5)

    def forward(self, features: Sequence[Tensor]) -> list[Tensor]:
        p3, p4, p5 = features
        p4 = self.up4(torch.cat([F.interpolate(p5, scale_factor=2), p4], dim=1))
        p3 = self.up3(torch.cat([F.interpolate(p4, scale_factor=2), p3], dim=1))
        p4 = self.down4(torch.cat([self.shrink3(p3), p4], dim=1))
        p5 = self.down5(torch.cat([self.shrink4(p4), p5], dim=1))
        return [p3, p4, p5]
