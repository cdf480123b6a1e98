import pytest
import torch
from torch.nn import functional as F

from cibr.detection.network.depthwise import Depthwise


@pytest.mark.parametrize(("dtype", "tolerance"), [(torch.float32, 1e-5), (torch.bfloat16, 0.02)])
@pytest.mark.parametrize(("kernel", "dilation"), [(3, 1), (7, 1), (5, 2), (7, 3)])
@pytest.mark.parametrize("size", [(28, 48), (2, 3)])
def test_outputs_and_gradients_are_those_of_an_exact_convolution(
    dtype, tolerance, kernel, dilation, size
):
    torch.manual_seed(0)
    layer = Depthwise(16, kernel, dilation)
    x, gradient = (torch.randn(2, *size, 16).to(dtype).permute(0, 3, 1, 2) for _ in range(2))
    ours = layer(x.requires_grad_())
    exact = F.conv2d(x.double(), layer.weight.double(), None, 1, "same", dilation, 16)
    results = ((y, *torch.autograd.grad(y, (x, layer.weight), gradient)) for y in (ours, exact))
    for got, wanted in zip(*results, strict=True):
        assert (got - wanted).abs().max() <= tolerance * wanted.abs().max()
