import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from cibr.data.simulated.lesson import simulate_lesson
from cibr.lesson.config import GroupConfig
from cibr.lesson.groups import nearest_group, split_into_groups


def at(*places):
    corners = np.array(places, float).reshape(-1, 2)
    return np.hstack([corners, corners + np.array([40, 60])])


def test_simulated_tables_are_the_groups():
    lesson = simulate_lesson(3, 1, people=25)
    groups = split_into_groups(lesson.boxes[0, 1:] * (16, 9, 16, 9), GroupConfig())
    assert adjusted_rand_score(lesson.tables[1:], groups) == 1


def test_an_outlier_joins_their_nearest_unless_out_of_reach():
    boxes = at((0, 0), (45, 0), (125, 0), (400, 0), (445, 0), (900, 0))
    assert split_into_groups(boxes, GroupConfig()).tolist() == [1, 1, 1, 2, 2, 3]
    assert split_into_groups(boxes, GroupConfig(alone=True)).tolist() == [1, 1, 2, 3, 3, 4]


def test_a_visitor_is_with_the_group_in_reach():
    seats, groups = at((0, 0), (400, 0)), np.array([1, 2])
    assert nearest_group(at((350, 0), (200, 0)), seats, groups, GroupConfig()).tolist() == [2, 0]


@given(st.integers(0, 2**32), st.integers(0, 40))
def test_groups_are_small_and_do_not_depend_on_order_or_scale(seed, count):
    rng = np.random.default_rng(seed)
    boxes, order = at(*rng.uniform(0, 300, (count, 2))), rng.permutation(count)
    groups = split_into_groups(boxes, GroupConfig())
    assert np.bincount(groups, minlength=1).max() <= 6
    assert (groups > 0).all()
    np.testing.assert_array_equal(split_into_groups(4 * boxes[order], GroupConfig()), groups[order])
