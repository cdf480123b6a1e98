"""Wide depthwise convolutions that train quickly, and correctly, on a processor.

PyTorch's CPU gradients for kernels wider than 3 take ten times as long as the forward pass, and
in bf16 with dilation the weight's gradient is wrong (torch 2.14). Here both gradients are computed
as forward convolutions.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F


class Depthwise(nn.Conv2d):
    """A depthwise convolution with an odd kernel and no bias, which keeps its input's size."""

    def __init__(self, width: int, kernel: int, dilation: int = 1) -> None:
        padding = kernel // 2 * dilation
        super().__init__(width, width, kernel, 1, padding, dilation, groups=width, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        if x.device.type != "cpu" or torch.compiler.is_exporting():
            return super().forward(x)
        if self.training:
            return _Convolution.apply(x, self.weight.to(x.dtype), self.dilation[0])
        return _convolve(x, self.weight, self.dilation[0], self.bias)


def _convolve(x: Tensor, weight: Tensor, dilation: int, bias: Tensor | None = None) -> Tensor:
    rows = columns = weight.shape[-1] // 2 * dilation
    if dilation > 1:  # oneDNN has no fast kernel that pads so many columns itself.
        x, columns = F.pad(x, (columns, columns)), 0
    return F.conv2d(x, weight, bias, 1, (rows, columns), dilation, groups=len(weight))


class _Convolution(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, dilation: int) -> Tensor:
        ctx.save_for_backward(x, weight)
        ctx.dilation = dilation
        return _convolve(x, weight, dilation)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        x, weight = ctx.saved_tensors
        # Each map of each picture is a channel, and is convolved with its own gradient.
        maps = x.permute(2, 3, 0, 1).flatten(2)[None].permute(0, 3, 1, 2)
        maps = F.pad(maps, [weight.shape[-1] // 2 * ctx.dilation] * 4)
        kernels = gradient.flatten(0, 1)[:, None]
        by_picture = F.conv2d(maps, kernels, stride=ctx.dilation, groups=len(kernels))
        of_weight = by_picture.reshape(-1, *weight.shape).sum(0)
        return _convolve(gradient, weight.flip(2, 3), ctx.dilation), of_weight, None
