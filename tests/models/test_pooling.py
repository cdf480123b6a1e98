import pytest
import timm
import torch
from safetensors.torch import save_file

from cibr.errors import InputError
from cibr.models import backbone
from cibr.models.backbone import create_backbone
from cibr.models.pooling import RegionPooler


@pytest.mark.parametrize(
    "name",
    ["regnety_002", "resnet10t", "convnext_atto", "test_vit", "swin_tiny_patch4_window7_224"],
)
def test_any_backbone_gives_each_region_its_own_features(name):
    pooler = RegionPooler(name, pretrained=False, cells=2, size=(100, 72)).eval()
    frames = torch.randint(256, (2, 72, 100, 3), dtype=torch.uint8)
    regions = torch.tensor([[0, 5, 5, 30, 40], [1, 5, 5, 30, 40], [1, 50, 5, 80, 60.0]])
    features = pooler(frames, regions)
    assert features.shape == (3, pooler.width)
    assert len(features.unique(dim=0)) == 3
    assert pooler(frames, regions[:0]).shape == (0, pooler.width)


def test_weights_that_cannot_be_fetched_are_never_replaced_by_random_ones(monkeypatch):
    def offline(*args, **kwargs):
        raise OSError("no connection")

    monkeypatch.setattr(backbone, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(backbone, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"regnety_002.*cannot be fetched.*\(no connection"):
        create_backbone("regnety_002", pretrained=True, strides=(8, 16))


def test_cached_weights_are_loaded_with_no_call_to_the_hub(monkeypatch, tmp_path):
    weights = timm.create_model("regnety_002").state_dict()
    save_file(weights, tmp_path / "weights")
    monkeypatch.setattr(backbone, "try_to_load_from_cache", lambda *_: str(tmp_path / "weights"))
    monkeypatch.delattr(backbone, "hf_hub_download")
    loaded = create_backbone("regnety_002", pretrained=True, strides=(8, 16)).state_dict()
    assert all(torch.equal(value, weights[name]) for name, value in loaded.items())


def test_a_mistyped_backbone_gets_a_suggestion():
    with pytest.raises(InputError, match="Did you mean 'regnety_320'"):
        create_backbone("regnet_y_320", pretrained=False, strides=(8,))
