"""What a pretrained backbone makes of each person."""

import cv2
import numpy as np
import torch
from torch import Tensor

from cibr.detection.data.scaling import scaled_size
from cibr.engine.runtime import Runtime
from cibr.errors import InputError
from cibr.lesson.config import FeatureConfig
from cibr.models.pooling import RegionPooler


class FeatureExtractor:
    """Runs the backbone once on each picture, and pools each box from its maps."""

    def __init__(self, config: FeatureConfig, runtime: Runtime) -> None:
        self.config, self.runtime = config, runtime
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(0)  # Random weights must be the same ones after an interruption.
            try:
                pooler = RegionPooler(config.backbone, config.pretrained, config.cells)
            except InputError as error:
                raise InputError(str(error).replace("model.", "features.")) from error
        self.pooler = pooler.to(runtime.device).eval()

    @torch.inference_mode()
    def __call__(self, picture: np.ndarray, boxes: np.ndarray) -> Tensor:
        """(boxes, width) half-precision features of an RGB picture's boxes, given in pixels."""
        if not len(boxes):
            return torch.empty(0, self.pooler.width, dtype=torch.float16)
        size = scaled_size((picture.shape[1], picture.shape[0]), self.config.image_size)
        pixels = torch.from_numpy(cv2.resize(picture, size))[None]
        regions = np.insert(boxes * max(size) / max(picture.shape[:2]), 0, 0, axis=1)
        device = self.runtime.device
        with self.runtime.autocast():
            pooled = self.pooler(pixels.to(device), torch.from_numpy(regions).float().to(device))
        return pooled.half().cpu()
