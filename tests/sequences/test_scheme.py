import pytest

from cibr.errors import InputError
from cibr.sequences.scheme import load_scheme, recognise


@pytest.mark.parametrize(
    ("codes", "name"),
    [
        (["Lecture", "ask_questions", "讨论"], "behaviours"),
        (["lt", "NA"], "fill-plus"),
        (["4", "8"], "flanders"),
        (["1", "2", "3"], None),
        (["lecture", "lunch"], None),
    ],
)
def test_recognition(codes, name):
    assert getattr(recognise(codes), "name", None) == name


def test_spellings_of_one_code_are_joined_and_a_slip_is_noted(statistics):
    found = statistics("code\nLecture\nlecture \nLecture\nresponse\nacept")
    assert found["events_per_code"] == {"Lecture": 3, "response": 1, "acept": 1}
    assert "every code but 'acept'" in found["notes"][0]
    assert statistics("code\nq\nQ")["codes"] == ["q", "Q"]


def test_a_users_scheme(statistics, saved):
    scheme = saved("My codes\nCode;Name;FIAS\ntell;tells;5\nquiz;;4\nsay;;8", "mine.csv")
    found = statistics("start,end,code\n0,27,tell\n27,30,quiz\n30,60,say", scheme=scheme)
    assert (found["fias"]["tqr"], found["s_t"]["rt"]) == (10, 0.5)
    with pytest.raises(InputError, match=r"row 2.*no code 'tel'. Did you mean 'tell'"):
        statistics("code\ntel", scheme=scheme)


def test_a_scheme_for_s_t_alone(statistics, saved):
    scheme = saved("code,S-T\ntell,t\nsay,S", "mine.csv")
    found = statistics("start,end,code\n0,90,tell\n90,120,say", scheme=scheme)
    assert (found["s_t"]["rt"], list(found["unavailable"])) == (0.75, ["fias"])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("code,fias\na,11", "row 2: '11' is no FIAS category"),
        ("code,fias\na,1\nb,", "row 3: 'b' has no fias"),
        ("code,s-t\na,D", "row 2: 'D' is no S-T mark"),
        ("code\na\nA", "row 3: 'a' is listed twice"),
        ("a: 1", "a column headed 'code'"),
    ],
)
def test_a_faulty_scheme(saved, text, message):
    with pytest.raises(InputError, match=message):
        load_scheme(saved(text))
