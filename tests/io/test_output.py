import pandas as pd
import pytest

from fewdim import InputError
from fewdim.io.output import check_output, check_outputs, csv_text, replacing


def test_a_failed_write_keeps_the_old_file_and_leaves_nothing_else(tmp_path):
    target = tmp_path / "out"
    target.write_text("old")

    def fill_the_disk():
        with replacing(target) as temporary:
            temporary.write_text("half")
            raise OSError(28, "No space left on device")

    with pytest.raises(InputError, match="No space left"):
        fill_the_disk()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_private_file_stays_private(tmp_path):
    target = tmp_path / "out"
    target.touch(0o600)
    with replacing(target) as temporary:
        temporary.write_text("new")
    assert (target.read_text(), target.stat().st_mode & 0o777) == ("new", 0o600)


@pytest.mark.parametrize("link", ["symlink_to", "hardlink_to"])
def test_an_input_is_recognised_through_a_link_or_a_tilde(tmp_path, monkeypatch, link):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "data").touch()
    getattr(tmp_path / "other", link)(tmp_path / "data")
    with pytest.raises(InputError, match="is an input"):
        check_output(tmp_path / "other", ["~/data"])


def test_outputs_may_lie_in_a_new_folder_but_not_collide(tmp_path):
    folder = tmp_path / "new" / "figures"
    check_outputs([folder / "a", folder / "b"], new_folder=folder)
    assert not list(tmp_path.iterdir())
    for paths in ([folder / "a", folder / "." / "a"], [folder], [folder.parent]):
        with pytest.raises(InputError, match="Two outputs"):
            check_outputs(paths, new_folder=folder)
    with pytest.raises(InputError, match="no folder"):
        check_outputs([folder / "deeper" / "a"], new_folder=folder)


def test_formulas_stay_text_and_numbers_stay_numbers():
    frame = pd.DataFrame({"=id": ["=1+1", " @x", "-5", "-x()"], "value": [-1.5, 2, 3, 4]})
    assert csv_text(frame) == "'=id,value\n'=1+1,-1.5\n' @x,2.0\n-5,3.0\n'-x(),4.0\n"


@pytest.mark.parametrize("text", ["+ve", "-ve", "-/-", "+", "-1.5e-3", "a;b", "P1;-5", "(+)-catechin"])
def test_harmless_text_is_written_as_it_is(text):
    assert csv_text(pd.DataFrame({"id": [text]})) == f"id\n{text}\n"


@pytest.mark.parametrize(
    ("text", "written"), [("a;=1+1", "a;'=1+1"), ("a\t@x", "a\t'@x"), ("+ve;+1+1", "+ve;'+1+1")]
)
def test_a_formula_after_another_separator_stays_text(text, written):
    assert csv_text(pd.DataFrame({"id": [text]})) == f"id\n{written}\n"
