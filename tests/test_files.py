import pytest

from cibr.errors import InputError
from cibr.files import atomic, output_folder, unused, write_text


def test_a_failed_write_leaves_the_earlier_file_and_nothing_else(tmp_path):
    def fail():
        with atomic(tmp_path / "result.txt") as partial:
            partial.write_text("hal")
            raise OSError("disk full")

    write_text(tmp_path / "result.txt", "whole")
    with pytest.raises(OSError, match="disk full"):
        fail()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["whole"]


def test_one_command_at_a_time_holds_a_folder(tmp_path):
    with output_folder(tmp_path), pytest.raises(InputError, match="another cibr command"):
        output_folder(tmp_path).__enter__()
    with output_folder(tmp_path) as folder:
        assert folder == tmp_path


def test_a_default_folder_is_numbered_past_earlier_results(tmp_path):
    assert unused(tmp_path / "run") == tmp_path / "run"
    write_text(tmp_path / "run/metrics.json", "{}")
    assert unused(tmp_path / "run") == tmp_path / "run-2"
