"""Every figure of expected.json, which a separate program computed from real coders' files."""

import json

import numpy as np
import pytest

from cibr.sequences.formats import Reading


@pytest.fixture
def coded(real_data):
    return real_data / "coded"


@pytest.fixture
def expected(coded):
    return json.loads((coded / "expected.json").read_text())


def assert_lag(found, wanted):
    assert np.sum(found["lag"]["counts"]) == wanted["transitions"]
    for key in wanted.keys() - {"status", "events", "events_per_segment", "transitions"}:
        ours = found["lag"][key.replace("transition_", "")]
        np.testing.assert_allclose(np.array(ours, float), np.array(wanted[key], float), atol=1e-6)


def test_oconnor_as_published(coded, expected, statistics):
    found, wanted = statistics(coded / "oconnor1999.csv"), expected["oconnor1999"]
    assert round(found["lag"]["g_squared"], 4) == 202.5009
    assert_lag(found, wanted["one_sequence"])
    assert found["events"] == wanted["one_sequence"]["events"]
    assert round(found["entropy_rate"], 6) == wanted["entropy_rate_bits"]["one_sequence"]
    assert "fias" not in found


def test_oconnor_in_three_segments(coded, expected, statistics):
    found = statistics(coded / "oconnor1999.csv", reading=Reading(lesson_column="segment"))
    wanted = expected["oconnor1999"]["three_segments_pooled"]
    assert_lag(found, wanted)
    assert [one["events"] for one in found["lessons"]] == wanted["events_per_segment"]


def test_oconnor_with_repeats_merged(coded, expected, statistics):
    found, wanted = statistics(coded / "oconnor1999.csv", repeats=False), expected["oconnor1999"]
    assert_lag(found, wanted["repeats_merged_structural_zeros"])
    assert found["events"] == wanted["repeats_merged_structural_zeros"]["events"]
    assert round(found["entropy_rate"], 6) == wanted["entropy_rate_bits"]["repeats_merged"]


@pytest.mark.parametrize("lecture", ["ILA_L1-2018_10_18-Thomas", "ILA_L1-2018_10_22-Ross"])
def test_fill_plus(coded, expected, statistics, lecture):
    name = f"fillplus/{lecture}.csv"
    found = statistics(coded / name)
    assert expected["fillplus"][name] == {
        "total_duration_s": found["duration"],
        "uncoded_s": found["unobserved"],
        "coded_s": sum(found["seconds"].values()),
        "coded_rows": found["intervals"],
        "segments_after_merging": found["events"],
        "seconds_per_code": found["seconds"],
        "transition_total": np.sum(found["lag"]["counts"]),
        "transitions": found["transitions"],
    }


@pytest.mark.parametrize(
    "name", ["elan/example.eaf", "elan/example_solis.eaf", "boris/Boccia140.csv"]
)
def test_elan_and_boris_intervals(coded, expected, statistics, rows, name):
    wanted = expected[name.split("/")[0]][name]
    tier = wanted.get("tier") or wanted["subject"]
    found = statistics(coded / name, tier)
    lasting = [row for row in rows(coded / name, tier) if row[1] > row[0]]
    codes = [code for *_, code in lasting]
    assert found["intervals"] == wanted["intervals"]
    assert found["seconds"] == wanted["seconds_per_code"]
    assert found["point_events"] == wanted.get("point_events", {})
    assert {code: codes.count(code) for code in codes} == wanted["intervals_per_code"]
    assert (lasting[0][0], lasting[-1][1]) == (wanted["first_start_s"], wanted["last_end_s"])


def test_boris_observations_of_points(coded, expected, statistics):
    found = statistics(coded / "boris/allboris.csv")
    assert expected["boris"]["boris/allboris.csv"] == {
        "observations": len(found["lessons"]),
        "intervals": found["intervals"],
        "point_events": found["point_events"],
    }


@pytest.mark.parametrize("tier", ["xds@FA1", "mwu@CHI", "CHI", "FA1"])
def test_elans_text_export_equals_its_eaf(coded, rows, tier):
    assert rows(coded / "elan/VanFJ11-0GS0.txt", tier) == rows(coded / "elan/example.eaf", tier)


def test_all_lectures(coded, statistics):
    found = statistics(coded / "anon_codes_with_durations.csv")
    assert (len(found["lessons"]), found["scheme"]) == (208, "fill-plus")
    assert len(statistics(coded / "fillplus")["lessons"]) == 20
