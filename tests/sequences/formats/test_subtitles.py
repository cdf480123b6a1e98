import pytest

from cibr.errors import InputError

VTT = """WEBVTT

NOTE a remark

STYLE
::cue { color: red }

one
00:01.000 --> 00:02.500 align:start
<v Teacher>What is <i>a
prime</i>?

01:00:00.000 --> 01:00:01.000
<v.loud Pupil>2 &amp; 3
"""


def test_webvtt_by_text_or_by_speaker(saved, rows):
    path = saved(VTT, "a.vtt")
    assert rows(path) == [(1, 2.5, "What is a prime?"), (3600, 3601, "2 & 3")]
    assert [row[2] for row in rows(path, codes_from="actor")] == ["Teacher", "Pupil"]


def test_srt_with_a_blank_line_missing(saved, rows):
    text = "\r\n1\r\n00:00:01,000 --> 00:00:02,500\r\n5\r\n2\r\n0:00:03,0-->0:00:04,0\r\n8\r\n"
    assert rows(saved(text, "a.srt", "utf-8-sig")) == [(1, 2.5, "5"), (3, 4, "8")]


@pytest.mark.parametrize("end", ["00:0x.500", "00:00.500", ""])
def test_a_mistyped_cue_is_never_dropped(saved, rows, end):
    with pytest.raises(InputError, match="line 9"):
        rows(saved(VTT.replace("00:02.500", end), "a.vtt"))
