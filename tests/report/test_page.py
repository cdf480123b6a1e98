from matplotlib.figure import Figure

from cibr.report.page import save_figure, write_page
from cibr.report.style import styled


@styled()
def titled(text):
    figure = Figure(figsize=(2, 1))
    figure.suptitle(text)
    return figure


def test_a_figure_is_saved_twice_and_its_text_stays_text(tmp_path):
    picture = save_figure(titled(r"$\nonsense$"), tmp_path, "a")
    assert r"$\nonsense$" in (tmp_path / "figures/a.svg").read_text(encoding="utf-8")
    assert (tmp_path / "figures/a.png").read_bytes().startswith(b"\x89PNG")
    assert picture.source.startswith("data:image/svg+xml")


def test_no_png_is_left_with_boxes_for_letters(tmp_path):
    picture = save_figure(titled("\U00012000"), tmp_path, "a")
    assert [path.name for path in (tmp_path / "figures").iterdir()] == ["a.svg"]
    assert "no PNG" in picture.files


def test_a_title_stays_text(tmp_path, open_page):
    write_page(tmp_path / "a.html", "base.html", title="<b>讲授</b>")
    assert open_page(tmp_path / "a.html").inner_text("h1") == "<b>讲授</b>"
