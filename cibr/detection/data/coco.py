"""COCO JSON: one file for each split, or one file with its splits listed beside it."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from PIL import ExifTags, Image
from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError

from cibr.data.images import image_size
from cibr.detection.data.records import (
    SPLITS,
    Dataset,
    LabelledPicture,
    join,
    true_boxes,
    within_picture,
)
from cibr.errors import InputError
from cibr.files import read_json

T = TypeVar("T")
_SPLIT_WORD = re.compile(rf"(?<![a-z])({'|'.join(SPLITS)})(?![a-z])")
# For each sideways EXIF orientation, whether x and y are mirrored once they have been swapped.
_MIRRORED = {5: (False, False), 6: (True, False), 7: (True, True), 8: (False, True)}


class _Record(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False, coerce_numbers_to_str=True)


class _Category(_Record):
    model_config = ConfigDict(str_strip_whitespace=True)

    id: int
    name: str


class _Image(_Record):
    id: str
    file_name: str
    width: float | None = None
    height: float | None = None


class _Annotation(_Record):
    id: str | None = None
    image_id: str
    category_id: int
    bbox: tuple[float, float, float, float] | tuple[()] = ()
    segmentation: Any = None
    iscrowd: bool = False


class _File(_Record):
    categories: list[_Category]
    images: list[_Image]
    annotations: list[_Annotation] = []


def read_coco(path: Path) -> Dataset:
    """Read one file. `NAME_split.json` beside it lists each split's pictures, if it exists."""
    content = _validated(_File, path)
    names = {c.id: c.name for c in sorted(content.categories, key=lambda c: c.id)}
    indices = {number: index for index, number in enumerate(names)}
    labels: dict[str, list[_Annotation]] = {image.id: [] for image in content.images}
    if len(labels) < len(content.images):
        raise InputError(f"{path}: two images have the same id.")
    for number, annotation in enumerate(content.annotations, start=1):
        annotation.id = f"{path}, annotation {annotation.id or number}"
        if annotation.image_id not in labels:
            raise InputError(f"{annotation.id}: image {annotation.image_id} is not in 'images'.")
        if annotation.category_id not in names:
            raise InputError(
                f"{annotation.id}: class {annotation.category_id} is not in 'categories'."
            )
        labels[annotation.image_id].append(annotation)

    files = [image.file_name.replace("\\", "/") for image in content.images]
    folder = _picture_folder(path, files)
    pictures = {
        name: _labelled(folder / name, image, labels[image.id], indices)
        for name, image in zip(files, content.images, strict=True)
    }
    if len(pictures) < len(files):
        raise InputError(f"{path}: two images have the same file_name.")
    return Dataset(list(names.values()), list(names), _splits(path, pictures))


def read_coco_folder(folder: Path) -> Dataset | None:
    """Read files such as `annotations/instances_val2017.json` or `valid/_annotations.coco.json`."""
    paths = sorted([*folder.glob("[!.]*.json"), *folder.glob("*/[!.]*.json")])
    other = ("captions_", "person_keypoints_", "image_info_", "panoptic_", "stuff_")
    paths = [p for p in paths if not p.name.startswith(other) and not p.stem.endswith("_split")]
    chosen = [path for path in paths if _named_split(path) or _split_file(path).exists()]
    if not chosen and len(paths) == 1:
        chosen = paths
    return join([read_coco(path) for path in chosen]) if chosen else None


def _validated(shape: type[T], path: Path) -> T:
    try:
        return TypeAdapter(shape).validate_python(read_json(path))
    except ValidationError as error:
        first = error.errors()[0]
        place = "".join(f"[{part!r}]" for part in first["loc"][:3]) or "its top"
        raise InputError(f"{path}: not COCO detection labels at {place}: {first['msg']}.") from None


def _split_file(path: Path) -> Path:
    return path.with_name(f"{path.stem}_split.json")


def _named_split(path: Path) -> str | None:
    match = _SPLIT_WORD.search(path.stem.lower()) or _SPLIT_WORD.fullmatch(path.parent.name.lower())
    return SPLITS[match[1]] if match else None


def _splits(path: Path, pictures: dict[str, LabelledPicture]) -> dict[str, list[LabelledPicture]]:
    if not (listing := _split_file(path)).exists():
        return {_named_split(path) or "train": list(pictures.values())}
    splits = defaultdict(list)
    for key, names in _validated(dict[str, Any], listing).items():
        for name in names if key in SPLITS else ():
            if name not in pictures:
                raise InputError(f"{listing}: '{name}' is not among the images of {path.name}.")
            splits[SPLITS[key]].append(pictures[name])
    return dict(splits)


def _picture_folder(path: Path, files: Sequence[str]) -> Path:
    name = path.stem.removeprefix("instances_")
    inside = (name, f"images/{name}", f"{name}/images", "", "images")
    folders = [base / part for base in (path.parent, path.parent / "..") for part in inside]
    return next(
        (f for f in folders if any((f / file).is_file() for file in files[:20])), folders[3]
    )


def _labelled(
    file: Path, image: _Image, annotations: Sequence[_Annotation], indices: dict[int, int]
) -> LabelledPicture:
    size = image_size(file)
    stated = (image.width or size[0], image.height or size[1])
    parts = []
    for crowd in (False, True):
        chosen = [a for a in annotations if a.iscrowd == crowd]
        corners = np.reshape([_corners(a) for a in chosen], (-1, 2, 2)) / stated
        corners = _upright(corners, file, stated, size) * size
        boxes = true_boxes(corners, [indices[a.category_id] for a in chosen])
        parts.append(within_picture(boxes, size, [str(a.id) for a in chosen]))
    return LabelledPicture(file, size, *parts)


def _corners(annotation: _Annotation) -> np.ndarray:
    if annotation.bbox:
        return np.reshape(annotation.bbox, (2, 2)).cumsum(axis=0)
    try:
        points = np.concatenate(annotation.segmentation, dtype=float).reshape(-1, 2)
        return np.array([points.min(axis=0), points.max(axis=0)])
    except (TypeError, ValueError, KeyError):
        raise InputError(f"{annotation.id}: has neither a 'bbox' nor a polygon.") from None


def _upright(
    corners: np.ndarray, file: Path, stated: tuple[float, float], size: tuple[int, int]
) -> np.ndarray:
    """Fractional corners on the picture as displayed, where the labelling tool ignored EXIF."""
    if np.isclose(stated[0] / stated[1], size[0] / size[1], rtol=0.02):
        return corners
    with Image.open(file) as image:
        mirrored = _MIRRORED.get(image.getexif().get(ExifTags.Base.Orientation, 1))
    if mirrored is None or not np.isclose(stated[1] / stated[0], size[0] / size[1], rtol=0.02):
        raise InputError(
            f"{file}: is {size[0]}x{size[1]}, but was labelled as {stated[0]:g}x{stated[1]:g}. "
            "Use the picture that was labelled."
        )
    swapped = corners[..., ::-1]
    return np.where(mirrored, 1 - swapped[:, ::-1], swapped)
