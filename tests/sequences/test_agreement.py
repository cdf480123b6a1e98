from itertools import groupby

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from cibr.sequences.agreement import agree
from cibr.sequences.stream import to_stream
from cibr.structures.timeline import UNOBSERVED, Interval, Timeline


def agreed(first, second, tolerance=2):
    """A letter is a second's code, a dot is no code, and ? is unobserved."""

    def stream(letters):
        codes = [(1000 * n, UNOBSERVED if c == "?" else c) for n, c in enumerate(letters)]
        intervals = [Interval(start, start + 1000, code) for start, code in codes if code != "."]
        return to_stream(Timeline(intervals, length=1000 * len(letters)))

    return agree([(stream(first), stream(second))], "ABC", tolerance)


def test_worked_example():
    found = agreed("AAAAABBBBB", "AAAABBBBBB", tolerance=1)
    assert (found.kappa, found.kappa_with_tolerance, found.edit_score) == (0.8, 1, 100)
    assert found.differences == [("lesson", 4000, 5000, "A", "B")]


def test_only_time_that_both_observed_counts():
    found = agreed("AABB??AA", "AABBCCAACCC")
    assert (found.kappa, found.confusion.sum(), found.left_out) == (1, 6, 5000)


def test_one_code_throughout_has_no_kappa():
    assert agreed("AAA", "AAA").kappa is None


def test_the_edit_score_drops_uncoded_runs_without_joining_their_neighbours():
    assert agreed("AA.AB", "AAAAB").edit_score == pytest.approx(200 / 3)


def runs(letters):
    groups = groupby(range(len(letters)), letters.__getitem__)
    return [(code, set(seconds)) for code, seconds in groups if code != "."]


def f1(first, second, least):
    reference, test, claimed = runs(first), runs(second), set()
    for code, seconds in test:
        scores = [(code == c) * len(seconds & s) / len(seconds | s) for c, s in reference]
        if max(scores, default=0) >= least / 100:
            claimed.add(scores.index(max(scores)))
    return 200 * len(claimed) / (len(reference) + len(test))


def forgiving(own, other):
    said = [c if c in other[max(n - 2, 0) : n + 3] else other[n] for n, c in enumerate(own)]
    return cohen_kappa_score(list(own), said)


SPELLS = st.lists(st.tuples(st.sampled_from("ABC."), st.integers(1, 9)), min_size=2, max_size=9)


@given(SPELLS, SPELLS)
def test_against_plain_definitions(one, other):
    texts = ["".join(code * size for code, size in spells) for spells in (one, other)]
    first, second = (text[: min(map(len, texts))] for text in texts)
    assume(len(set(first)) > 1 and len(set(second)) > 1)
    found = agreed(*texts)
    assert found.kappa == pytest.approx(cohen_kappa_score(list(first), list(second)))
    tolerant = (forgiving(first, second) + forgiving(second, first)) / 2
    assert found.kappa_with_tolerance == pytest.approx(tolerant)
    assert found.f1 == pytest.approx({least: f1(first, second, least) for least in (10, 25, 50)})
