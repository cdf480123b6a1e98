import pytest
import timm
import torch

from cibr.errors import InputError
from cibr.models.backbone import create_backbone
from cibr.models.pooling import RegionPooler


@pytest.mark.parametrize("name", ["regnety_002", "resnet10t", "convnext_atto", "test_vit"])
def test_any_backbone_gives_each_region_its_own_features(name):
    pooler = RegionPooler(name, pretrained=False, cells=2).eval()
    frames = torch.randint(256, (2, 72, 100, 3), dtype=torch.uint8)
    regions = torch.tensor([[0, 5, 5, 30, 40], [1, 5, 5, 30, 40], [1, 50, 5, 80, 60.0]])
    features = pooler(frames, regions)
    assert features.shape == (3, pooler.width)
    assert len(features.unique(dim=0)) == 3
    assert pooler(frames, regions[:0]).shape == (0, pooler.width)


def test_weights_that_cannot_be_fetched_are_never_replaced_by_random_ones(monkeypatch):
    def offline(*args, **kwargs):
        raise OSError("no connection")

    monkeypatch.setattr(timm.models._builder, "load_pretrained", offline)
    with pytest.raises(InputError, match=r"regnety_002.*cannot be fetched \(no connection"):
        create_backbone("regnety_002", pretrained=True, strides=(8, 16))


def test_a_mistyped_backbone_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'regnety_320'"):
        create_backbone("regnet_y_320", pretrained=False, strides=(8,))
