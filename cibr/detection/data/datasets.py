"""Finding a dataset's layout, and choosing among its pictures."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from pathlib import Path, PureWindowsPath

from cibr.data.simulated.detection_labels import cached_detection_labels
from cibr.detection.data.coco import read_coco, read_coco_folder
from cibr.detection.data.records import Dataset, LabelledPicture, join
from cibr.detection.data.yolo import read_yolo
from cibr.errors import InputError
from cibr.files import read_text
from cibr.progress import notice


def read_dataset(roots: Sequence[str | Path]) -> Dataset:
    """Read and join datasets in the YOLO or COCO layout. With none, the simulated classroom."""
    dataset = join([_read(Path(r).expanduser()) for r in roots or [cached_detection_labels()]])
    trained_on = {Path(str(p.source)).resolve() for p in dataset.splits.get("train", [])}
    for split in sorted(dataset.splits.keys() - {"train"}):
        listed = dataset.splits.pop(split)
        if unseen := [p for p in listed if Path(str(p.source)).resolve() not in trained_on]:
            dataset.splits[split] = unseen
        if seen := len(listed) - len(unseen):
            notice(f"{seen} pictures are in train too, and are left out of the {split} split.")
    return dataset


def pictures_of(dataset: Dataset, split: str) -> list[LabelledPicture]:
    """The pictures of one split, or of `all`."""
    if split == "all":
        return list(chain.from_iterable(pictures for _, pictures in sorted(dataset.splits.items())))
    if split not in dataset.splits:
        choices = ", ".join(sorted(dataset.splits))
        raise InputError(f"the dataset has no {split} split. Choose --split from: {choices}, all.")
    return dataset.splits[split]


def read_subset(path: Path, pictures: Sequence[LabelledPicture]) -> list[int]:
    """The indices of the pictures that a text file names, one a line, by name or path."""
    by_ending = defaultdict(list)
    for index, picture in enumerate(pictures):
        file = Path(str(picture.source).lower())
        for parts in (file.parts, file.with_suffix("").parts):
            for start in range(len(parts)):
                by_ending[parts[start:]].append(index)
    chosen = set()
    for number, line in enumerate(read_text(path).splitlines(), start=1):
        if name := line.strip().strip('"'):
            matches = by_ending[Path(PureWindowsPath(name.lower()).as_posix()).parts]
            if len(matches) != 1:
                cause = (
                    "names several pictures. Add its folder" if matches else "is not in the split"
                )
                raise InputError(f"{path}, line {number}: '{name}' {cause}.")
            chosen.add(matches[0])
    if not chosen:
        raise InputError(f"{path}: names no picture.")
    return sorted(chosen)


def _read(root: Path) -> Dataset:
    if not root.exists():
        raise InputError(f"{root}: no such file or folder. Set data.root to your dataset.")
    dataset: Dataset | None
    if root.is_file():
        dataset = read_coco(root) if root.suffix.lower() == ".json" else read_yolo(root)
    elif specs := [path for path in (root / "data.yaml", root / "dataset.yaml") if path.is_file()]:
        dataset = read_yolo(specs[0])
    else:
        dataset = read_coco_folder(root)
    if dataset is None:
        raise InputError(
            f"{root}: has no data.yaml, and no COCO files named for train, val or test. "
            "Set data.root to the file itself."
        )
    if not (pictures := pictures_of(dataset, "all")):
        raise InputError(f"{root}: the dataset has no pictures.")
    if not any(len(picture.truth) for picture in pictures):
        raise InputError(f"{root}: none of the {len(pictures)} pictures has a labelled box.")
    return dataset
