import numpy as np
import pytest
import torch
from transformers import DetrConfig, DetrForObjectDetection, DetrImageProcessor, ResNetConfig

from cibr.detection.detector import load_detector
from cibr.errors import InputError

PICTURE = np.zeros((90, 160, 3), np.uint8)


@pytest.fixture(scope="module")
def tiny_detr(tmp_path_factory):
    """A DETR that always sees one person, in the middle of the picture and half its size."""
    folder = tmp_path_factory.mktemp("detr")
    backbone = ResNetConfig(embedding_size=8, hidden_sizes=[8], depths=[1], layer_type="basic")
    sizes = {"d_model": 32, "encoder_layers": 1, "decoder_layers": 1, "num_queries": 4}
    model = DetrForObjectDetection(
        DetrConfig(backbone_config=backbone, id2label={0: "chair", 1: "person"}, **sizes)
    )
    for layer in (model.class_labels_classifier, model.bbox_predictor.layers[-1]):
        torch.nn.init.zeros_(layer.weight)
        torch.nn.init.zeros_(layer.bias)
    model.class_labels_classifier.bias.data[1] = 3
    model.save_pretrained(folder)
    DetrImageProcessor().save_pretrained(folder)
    return folder


def test_a_hugging_face_detector_gives_boxes_in_the_pictures_pixels(tiny_detr):
    detector = load_detector(tiny_detr, image_size=64)
    (found,) = detector([PICTURE])
    assert found.boxes.tolist() == [[40, 22.5, 120, 67.5]]
    assert detector.names[found.classes[0]] == "person"
    detector.threshold = 0.99
    assert len(detector([PICTURE])[0]) == 0


def test_the_default_reports_only_people_under_their_own_number(tiny_detr, monkeypatch):
    monkeypatch.setattr("cibr.detection.detector.GENERAL_DETECTOR", str(tiny_detr))
    detector = load_detector(image_size=64)
    assert (detector.names, detector.category_ids) == (["person"], [1])
    assert detector([PICTURE])[0].classes.tolist() == [0]


def test_pickled_weights_are_not_loaded(tiny_detr, tmp_path):
    for path in tiny_detr.glob("*.json"):
        (tmp_path / path.name).write_bytes(path.read_bytes())
    torch.save({}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="cannot be loaded as a Hugging Face detector"):
        load_detector(tmp_path)
