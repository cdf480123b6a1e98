import hashlib
from itertools import groupby, pairwise

import numpy as np

from cibr.data.catalogue import read_dataset
from cibr.data.config import DataConfig
from cibr.data.simulated.drawing import draw_frame
from cibr.data.simulated.lesson import BEHAVIOURS, SEQUENCES, simulate_lesson


def test_the_labels_are_pinned():
    """Models are compared on these labels, so they must never be adjusted."""
    digest = hashlib.sha256()
    for clips in read_dataset(DataConfig(frames=5), pictures=False).splits.values():
        for clip in clips:
            digest.update(repr((clip.group, clip.node_labels.tolist())).encode())
    assert digest.hexdigest()[:16] == "443220f87e0c9bcc"


def test_a_long_lesson_has_every_label_and_follows_the_script():
    lesson = simulate_lesson(0, 1500, people=20)
    assert len(np.unique(lesson.behaviours)) == len(BEHAVIOURS)
    assert len(np.unique(lesson.sequences)) == len(SEQUENCES)
    teacher = [BEHAVIOURS[behaviour] for behaviour, _ in groupby(lesson.behaviours[:, 0])]
    assert {after for before, after in pairwise(teacher) if before == "ask questions"} == {"none"}
    judged = np.flatnonzero(np.isin(lesson.behaviours[:, 0], [0, 1]))
    assert (lesson.behaviours[judged - 2] == BEHAVIOURS.index("response")).any(axis=1).all()


def test_one_setting_breaks_the_spurious_habit():
    def note_takers_in_lectures(spurious):
        lesson = simulate_lesson(1, 4000, people=12, spurious=spurious)
        bystanders = lesson.behaviours[lesson.sequences == 0, 2:]
        return np.mean((bystanders == BEHAVIOURS.index("take notes")).mean(axis=1) > 0.45)

    assert note_takers_in_lectures(0.9) > 0.8
    assert 0.35 < note_takers_in_lectures(0.5) < 0.65


def test_a_frame_depends_only_on_its_lesson_and_second():
    first, again, later = (draw_frame(simulate_lesson(2, 9), s, (160, 90)) for s in (3, 3, 4))
    assert (first.shape, first.dtype) == ((90, 160, 3), np.uint8)
    assert (first == again).all()
    assert (first != later).any()
