"""Any timm network as a source of feature maps."""

from collections.abc import Sequence
from typing import Any

import timm
import torch
from torch import nn

from cibr.errors import InputError, suggest


def create_backbone(name: str, pretrained: bool, strides: Sequence[int]) -> Any:
    """A timm feature extractor that gives one map for each of `strides`, finest first.

    Its `feature_info` states their channels and true strides. A network that lacks a stride gives
    the nearest that it has: a plain vision transformer gives its last layers.
    """
    if not timm.is_model(name):
        raise InputError(f"backbone '{name}' is not in timm. {suggest(name, timm.list_models())}")
    options = {"dynamic_img_size": True, "dynamic_img_pad": True} if _is_plain_vit(name) else {}
    try:
        with torch.device("meta"):
            levels = timm.create_model(name, features_only=True, **options).feature_info
    except (RuntimeError, NotImplementedError, TypeError) as error:
        raise InputError(
            f"backbone '{name}' cannot be built for feature maps ({error})."
        ) from error
    free = dict(zip(levels.out_indices, levels.reduction(), strict=True))
    chosen = []
    for stride in sorted(strides, reverse=True)[: len(free)]:
        chosen.append(min(reversed(free), key=lambda index: abs(free[index] - stride)))
        del free[chosen[-1]]
    try:
        backbone = timm.create_model(
            name, pretrained, features_only=True, out_indices=sorted(chosen), **options
        )
    except Exception as error:  # The hub's client raises many kinds, which vary by version.
        if not pretrained:
            raise
        raise InputError(
            f"backbone '{name}': its pretrained weights cannot be fetched "
            f"({str(error).strip().splitlines()[0][:120]}). Connect to the internet once, "
            "or set model.pretrained=false to start from random weights."
        ) from error
    if not pretrained:
        # timm starts residual branches at zero, which leaves strided shortcuts that see only a few
        # pixels of each cell. A long schedule outgrows that, and a short one learns nothing.
        for norm in backbone.modules():
            if isinstance(norm, nn.BatchNorm2d):
                nn.init.ones_(norm.weight)
    return backbone


def _is_plain_vit(name: str) -> bool:
    return timm.models.is_model_in_modules(name, ["vision_transformer", "deit", "eva"])
