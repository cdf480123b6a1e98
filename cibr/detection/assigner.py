"""Task-aligned assignment (Feng et al., 2021): which anchors learn which labelled box."""

from typing import NamedTuple

import torch
from torch import Tensor

from cibr.detection.network.backbones import STRIDES
from cibr.detection.network.head import Outputs, decode

TOP = 10
SCORE_POWER = 0.5
IOU_POWER = 6.0


class Targets(NamedTuple):
    """A batch's labelled boxes, end to end: each one's picture, corners and class."""

    pictures: Tensor
    boxes: Tensor
    classes: Tensor


class Assignment(NamedTuple):
    """The positive anchors: each one's target, its index, and the score that it should give."""

    targets: Tensor
    anchors: Tensor
    scores: Tensor


@torch.no_grad()
def assign(outputs: Outputs, targets: Targets) -> Assignment:
    """Give each box the anchors inside it that already score and fit it best.

    Only the pairs of a box and an anchor inside it are ever scored, which is about one in a
    hundred of all pairs.
    """
    target, anchor = _inside(targets.boxes, outputs.anchors)
    picture = targets.pictures[target]
    predicted = decode(outputs.sides[picture, anchor], outputs.anchors[anchor])
    iou = _paired_iou(predicted, targets.boxes[target])
    score = outputs.logits[picture, anchor, targets.classes[target]].float().sigmoid()
    alignment = score**SCORE_POWER * iou**IOU_POWER

    kept = (_ranks(target, alignment) < TOP).nonzero()[:, 0]
    # An anchor that several boxes want goes to the one that it overlaps most.
    kept = kept[_ranks((picture * len(outputs.anchors) + anchor)[kept], iou[kept]) == 0]
    target, anchor, iou, alignment = target[kept], anchor[kept], iou[kept], alignment[kept]

    # A box's best anchor should score that box's best IoU, and the others in proportion.
    best_iou, best_alignment = (
        x.new_zeros(len(targets.boxes)).scatter_reduce(0, target, x, "amax")[target]
        for x in (iou, alignment)
    )
    return Assignment(target, anchor, best_iou * alignment / best_alignment.clamp(min=1e-30))


def _inside(boxes: Tensor, anchors: Tensor) -> tuple[Tensor, ...]:
    """The (box, anchor) pairs. A box smaller than a cell counts as a cell wide, so it has one."""
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    reach = (boxes[:, 2:] - boxes[:, :2]).clamp(min=STRIDES[0]) / 2
    low, high = (centres - reach)[..., None], (centres + reach)[..., None]
    x, y, _ = anchors.T.contiguous()
    inside = (x >= low[:, 0]) & (x <= high[:, 0]) & (y >= low[:, 1]) & (y <= high[:, 1])
    return inside.nonzero(as_tuple=True)


def _paired_iou(a: Tensor, b: Tensor) -> Tensor:
    common = (a[:, 2:].minimum(b[:, 2:]) - a[:, :2].maximum(b[:, :2])).clamp(min=0).prod(1)
    both = (a[:, 2:] - a[:, :2]).prod(1) + (b[:, 2:] - b[:, :2]).prod(1)
    return common / (both - common + 1e-9)


def _ranks(groups: Tensor, values: Tensor) -> Tensor:
    """Each value's place in its group, from 0 for the largest."""
    order = values.argsort(descending=True, stable=True)
    grouped, regroup = groups[order].sort(stable=True)
    places = torch.arange(len(groups), device=groups.device) - torch.searchsorted(grouped, grouped)
    return torch.empty_like(places).scatter_(0, order[regroup], places)
