"""Tiny datasets in the benchmarks' real layouts, and random clips."""

import numpy as np
from PIL import Image

from cibr.data import volleyball
from cibr.data.simulated.bnu_layout import write_bnu_layout
from cibr.structures.clip import Clip
from cibr.structures.labels import LabelSet

SIZE = (96, 64)
LABELS = LabelSet(("left", "right", "still"), ("a", "b", "c", "d"), ("right", "left", "still"))

# The simulated classroom, small enough to train in a second.
TINY = [
    "data.frames=3",
    "data.simulation={train_lessons: 2, held_out_lessons: 1, seconds: 12, size: [96, 64]}",
    "model.image_size=[96,64]",
    "model.width=16",
    "model.graph.layers=1",
    "tune.epochs=1",
    "train.epochs=2",
    "train.batch_size=4",
]


def random_clip(seed, frames=3, people=4, pictures=False, **fields):
    """A labelled clip in which people come and go, but each is in the key frame."""
    rng = np.random.default_rng(seed)
    corners = rng.uniform(0, 40, (frames, people, 2))
    boxes = np.concatenate([corners, corners + rng.uniform(5, 24, corners.shape)], -1)
    boxes[1:][rng.random((frames - 1, people)) < 0.25] = np.nan
    behaviours = rng.integers(4, size=(frames, people))
    defaults = {
        "frames": [_noise(rng) for _ in range(frames * pictures)],
        "group": int(rng.integers(3)),
        "behaviours": behaviours[0],
        "frame_behaviours": behaviours,
        "name": f"clip{seed}",
    }
    return Clip(boxes, SIZE, **defaults | fields)


def write_bnu(root):
    write_bnu_layout(root, [1, 4, 11], frames=14, size=(160, 90))
    return root


def write_volleyball(root):
    """Videos 1, 0 and 4 (train, val, test), with two clips of three players each."""
    rng = np.random.default_rng(0)
    for video in (1, 0, 4):
        lines = []
        for key, activity in ((100, "l-spike"), (200, "r_set")):
            players = [(5 + 28 * i, 10, 20, 40, volleyball.LABELS.behaviours[i]) for i in range(3)]
            lines.append(f"{key}.jpg {activity} " + " ".join(str(v) for p in players for v in p))
            frames = range(key - 5, key + 5)
            for frame in frames:
                _save(root / f"videos/{video}/{key}/{frame}.jpg", rng)
            tracks = [
                f"{i} {x + f - key + 5} {y} {x + w + f - key + 5} {y + h} {f} "
                f"{int(i == 2 and f < key)} {i % 2} 0 {action} "
                for i, (x, y, w, h, action) in enumerate(players)
                for f in frames
            ]
            _write(root / f"volleyball_tracking_annotation/{video}/{key}/{key}.txt", tracks)
        _write(root / f"videos/{video}/annotations.txt", lines)
        corrected = [lines[0].replace("l-spike", "l-pass")]
        _write(root / f"reannotations/{video}/annotations_corrected.txt", corrected)
    return root


def write_collective(root):
    """Sequences 2, 1 and 5 (train, val, test) of 14 frames, labelled at frames 1 and 11."""
    rng = np.random.default_rng(0)
    people = [(1, 7, 1), (1, 8, 1), (1, 9, 2), (11, 9, 5), (11, 7, 5), (11, 3, 6)]
    for sequence in (2, 1, 5):
        for frame in range(1, 15):
            _save(root / f"seq{sequence:02}/frame{frame:04}.jpg", rng)
        plain = [f"{f}\t{8 * who}\t{f}\t15\t30\t{action}\t1" for f, who, action in people]
        _write(root / f"seq{sequence:02}/annotations.txt", plain)
        social = [
            f"{f}\t{8 * who}\t{f}\t{8 * who + 15}\t{f + 30}\t{action}\t1\t{who}\t1"
            for f, who, action in people
        ]
        _write(root / f"social_CAD/{sequence}_annotations.txt", social)
    return root


WRITERS = {"bnu_svibd": write_bnu, "volleyball": write_volleyball, "collective": write_collective}


def _noise(rng):
    return rng.integers(256, size=(SIZE[1], SIZE[0], 3), dtype=np.uint8)


def _save(path, rng):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(_noise(rng)).save(path)


def _write(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
