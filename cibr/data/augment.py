"""Changes to training clips that keep their labels right."""

from dataclasses import replace

import torch
from pydantic import Field
from torch import Tensor

from cibr.config import Section
from cibr.structures.batch import ClipBatch
from cibr.structures.labels import UNLABELLED, LabelSet


class AugmentConfig(Section):
    """The settings under `augment`. Each is off at 0."""

    flip: float = Field(0.5, ge=0, le=1, description="the share of clips that are mirrored")
    zoom: float = Field(0.1, ge=0, description="deviation of a clip's log scale")
    stretch: float = Field(0.05, ge=0, description="deviation of its log aspect ratio")
    shift: float = Field(0.05, ge=0, description="deviation of its place, in picture heights")
    shear: tuple[float, float] = Field(
        (0.0, 0.0), description="deviation of its slant, across and down"
    )
    spacing: tuple[float, float] = Field(
        (0.0, 0.0), description="deviation of the log gaps, likewise"
    )
    jitter: float = Field(0.03, ge=0, description="deviation of a box, as a share of its size")
    colour: float = Field(0.1, ge=0, lt=1, description="range of each channel's gain")


def mirror_layout(batch: ClipBatch, flipped: Tensor, labels: LabelSet) -> ClipBatch:
    """Mirror the boxes of the `flipped` clips, and swap left and right in their labels."""
    x1, y1, x2, y2 = batch.boxes.unbind(-1)
    boxes = torch.stack([-x2, y1, -x1, y2], -1).where(flipped[:, None, None, None], batch.boxes)
    groups = torch.tensor([*labels.mirror, UNLABELLED])[batch.groups].where(flipped, batch.groups)
    return replace(batch, boxes=boxes, groups=groups)


def perturb(batch: ClipBatch, config: AugmentConfig) -> ClipBatch:
    """Move the camera, jitter each person's box, and tint the pictures.

    Only the layout that the model reasons about moves: the regions that are pooled stay on the
    people. A person's jitter is the same in every frame, so it adds no false motion.
    """
    clips, _, people, _ = batch.boxes.shape
    low, high = batch.boxes.chunk(2, dim=-1)
    centre, size = (low + high) / 2, high - low
    centre = centre + size * config.jitter * torch.randn(clips, 1, people, 2)
    size = size * torch.exp(config.jitter * torch.randn(clips, 1, people, 2))
    centre = centre + centre.flip(-1) * torch.tensor(config.shear) * torch.randn(clips, 1, 1, 2)
    centre = centre * torch.exp(torch.tensor(config.spacing) * torch.randn(clips, 1, 1, 2))
    scale = config.zoom * torch.randn(clips, 1, 1, 1) + config.stretch * torch.randn(clips, 1, 1, 2)
    centre = centre * scale.exp() + config.shift * torch.randn(clips, 1, 1, 2)
    size = size * scale.exp()
    frames = batch.frames
    if frames is not None and config.colour:
        gain = 1 + config.colour * (2 * torch.rand(len(frames), 1, 1, 3) - 1)
        frames = (frames * gain).clamp_(max=255).byte()
    boxes = torch.cat([centre - size / 2, centre + size / 2], -1)
    return replace(batch, boxes=boxes, frames=frames)
