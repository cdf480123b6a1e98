import csv
from importlib.resources import files
from itertools import pairwise

import numpy as np
import pytest

from cibr.data.classroom import BEHAVIOURS
from cibr.errors import InputError
from cibr.models.priors import make_prior
from cibr.structures.clip import Clip

NAMES = ("ask", "answer")


@pytest.mark.parametrize("pairing", ["spatial", "temporal"])
@pytest.mark.parametrize("kind", ["uniform", "data", "literature"])
def test_a_prior_is_positive_and_sums_to_one(kind, pairing):
    prior = make_prior(kind, pairing, (*BEHAVIOURS, "none"))
    assert prior.min() > 0
    assert prior.sum() == pytest.approx(1)


def test_the_data_prior_counts_pairs_and_adds_one():
    clip = Clip(np.tile([0, 0, 1, 1], (2, 2, 1)), (9, 9), frame_behaviours=[[0, 0], [1, 1]])
    assert np.allclose(8 * make_prior("data", "spatial", NAMES, [clip]), [[3, 1], [1, 3]])
    assert np.allclose(8 * make_prior("data", "temporal", NAMES, [clip]), [[1, 5], [1, 1]])


def test_the_literature_gives_staying_and_changing_equal_weight():
    staying = make_prior("literature", "temporal", BEHAVIOURS).trace()
    assert staying == pytest.approx(0.95 / 2 + 0.05 / 9)
    with pytest.raises(InputError, match="nine classroom behaviours"):
        make_prior("literature", "spatial", NAMES)


@pytest.mark.parametrize(
    "text",
    [
        ",ask,answer\nask,0,1.5\nanswer,0.5,0\n",
        "\ufeffMy prior;;\r\n\r\nfrom; Answer ;ASK\r\nanswer;;0,5\r\nask;1,5;0\r\n;;\r\n",
        "\tx\task\tanswer\t\n\task\t0\t75%\t\n\tanswer\t25%\t0\t\n",
    ],
)
def test_a_users_table_as_people_save_it(tmp_path, text):
    (tmp_path / "prior.csv").write_bytes(text.encode())
    prior = make_prior(str(tmp_path / "prior.csv"), "temporal", NAMES)
    assert np.allclose(prior, 0.95 * np.array([[0, 0.75], [0.25, 0]]) + 0.05 / 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (",ask,answr\nask,1,1\n", "line 1: 'answr'.*Did you mean 'answer'"),
        (",ask,answer\nask,1,-1\n", "line 2: '-1'"),
        (",ask,answer\nask,1\n", "line 2: needs one weight"),
        (";ask;answer\nask;1.500;2,5\n", "both points and commas"),
        (",ask,answer\nask,0,0\n", "every weight is zero"),
        (',ask,answer\nask,"1,200",3\n', "line 2: '1,200' could be"),
    ],
)
def test_a_bad_table_names_its_line(tmp_path, text, message):
    (tmp_path / "prior.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        make_prior(str(tmp_path / "prior.csv"), "spatial", NAMES)


def test_the_shipped_transitions_are_those_of_the_lectures(real_data):
    places = {"LT": [7], "AD": [8], "LQ": [2], "CQ": [2], "SQ": [4], "SR": [5], "LR": [5]}
    places |= {"ST": [6], "SD": [3], "FB": [0, 1], "NA": []}
    share = {code: np.eye(9)[at].sum(0) / max(len(at), 1) for code, at in places.items()}
    counts = np.zeros((9, 9))
    for path in (real_data / "coded/fillplus").glob("*.csv"):
        rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
        starts = [
            (np.dot([*map(int, r["time"].split(":"))], [3600, 60, 1]), r["code"]) for r in rows
        ]
        seconds = [code for (start, code), (end, _) in pairwise(starts) for _ in range(start, end)]
        for a, b in pairwise(seconds):
            counts += np.diag(share[a]) if a == b else np.outer(share[a], share[b])
    shipped = files("cibr.models") / "lecture_transitions.csv"
    assert np.allclose(np.loadtxt(shipped, delimiter=",", skiprows=2, usecols=range(1, 10)), counts)
