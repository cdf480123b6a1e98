import pytest

from cibr.errors import InputError


def aligned(key, start, end, value):
    return (
        f'<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="{key}" TIME_SLOT_REF1="{start}" '
        f'TIME_SLOT_REF2="{end}"><ANNOTATION_VALUE>{value}</ANNOTATION_VALUE>'
        "</ALIGNABLE_ANNOTATION></ANNOTATION>"
    )


def referring(key, parent, value, after=""):
    return (
        f'<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="{key}" ANNOTATION_REF="{parent}" {after}>'
        f"<ANNOTATION_VALUE>{value}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>"
    )


AFTER = 'PREVIOUS_ANNOTATION="r"'
EAF = f"""<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="last" TIME_VALUE="7000"/><TIME_SLOT TIME_SLOT_ID="u"/>
<TIME_SLOT TIME_SLOT_ID="v"/><TIME_SLOT TIME_SLOT_ID="first" TIME_VALUE="1000"/></TIME_ORDER>
<TIER TIER_ID="deep" PARENT_REF="halves">{referring("t", "s", "z")}</TIER>
<TIER TIER_ID="halves" PARENT_REF="teacher">
{referring("s", "p", "y", AFTER)}{referring("r", "p", "x")}</TIER>
<TIER TIER_ID="thirds" PARENT_REF="teacher">{aligned("b", "u", "v", "b")}
{aligned("a", "first", "u", "a")}{aligned("c", "v", "last", "c")}</TIER>
<TIER TIER_ID="teacher">{aligned("p", "first", "last", "")}</TIER>
</ANNOTATION_DOCUMENT>"""


def test_annotations_with_no_times_of_their_own(saved, rows):
    path = saved(EAF, "a.eaf")
    assert rows(path, "thirds") == [(1, 3, "a"), (3, 5, "b"), (5, 7, "c")]
    assert rows(path, "halves") == [(1, 4, "x"), (4, 7, "y")]
    assert rows(path, "deep") == [(4, 7, "z")]


def test_a_tier_with_no_values_is_its_own_code(saved, rows):
    assert rows(saved(EAF, "a.eaf"), "teacher") == [(1, 7, "teacher")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (EAF, "several tiers.*thirds"),
        (EAF[:400], "line 5: not a whole ELAN file"),
        (EAF.replace('REF="p"', 'REF="gone"'), "missing or damaged.*gone"),
        (EAF.replace('TIER_ID="teacher"', 'TIER_ID="teacher" PARENT_REF="deep"'), "damaged"),
        (EAF.replace('"7000"', '"500"'), "tier 'teacher' at 00:00:01.000: ends before"),
    ],
    ids=["tiers", "cut off", "dangling", "circular", "backwards"],
)
def test_a_message_names_the_cause(saved, rows, text, message):
    with pytest.raises(InputError, match=message):
        rows(saved(text, "a.eaf"))


def test_no_other_file_is_opened(saved, rows):
    entity = f'<!DOCTYPE x [<!ENTITY e SYSTEM "{saved("private", "other.txt").as_uri()}">]>'
    text = EAF.replace("?>", f"?>{entity}").replace(">z<", ">&e;<")
    with pytest.raises(InputError, match="DOCTYPE"):
        rows(saved(text, "a.eaf"), "deep")
