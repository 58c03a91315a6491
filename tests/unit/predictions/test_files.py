import numpy as np
import pytest
import soundfile
from PIL import ExifTags, Image

from hexalens.data.capture import capture_time
from hexalens.errors import InputError
from hexalens.predictions.batch import Outputs
from hexalens.predictions.inputs import gather
from hexalens.predictions.journal import journal_of, open_journal
from hexalens.predictions.rows import passed_through


def write(out, rows, run="one", killed=False):
    with open_journal({out: ["n"]}, run, overwrite=False, marked=False) as journal:
        for row in rows[journal.done :]:
            journal.add([[[row]]])
        if killed:
            raise KeyboardInterrupt


@pytest.fixture
def unfinished(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path / "out.csv", ["a", "two\nlines"], killed=True)
    return tmp_path / "out.csv"


def test_a_run_resumes_after_its_last_whole_row(unfinished):
    for path, scrap in ((unfinished, "half a r"), (journal_of(unfinished), "[3, [[9")):
        path.write_text(path.read_text() + scrap)
    write(unfinished, ["not", "again", "c"])
    assert unfinished.read_text() == 'n\na\n"two\nlines"\nc\n'
    assert list(unfinished.parent.glob("*out*")) == [unfinished]


def test_another_run_or_an_edited_file_is_not_resumed(unfinished):
    with pytest.raises(InputError, match="another model, other inputs"):
        write(unfinished, ["x"], run="two")
    unfinished.write_text(edited := unfinished.read_text().replace("a", "b"))
    with pytest.raises(InputError, match="was changed"):
        write(unfinished, ["x"])
    assert unfinished.read_text() == edited


def test_an_input_is_never_written_over(tmp_path):
    with pytest.raises(InputError, match="is also an input"):
        Outputs(tmp_path / "a.csv").require_free([tmp_path / "a.csv"], overwrite=True)


def test_a_bad_row_is_that_rows_error_and_other_columns_pass_through(tmp_path):
    lines = ["Datei;Trap;label;xmin;ymin;xmax;ymax", "a.jpg;7;x;1;2;30;40", "a.jpg;8;y;1;2;wide;4"]
    (tmp_path / "t.csv").write_text("\n".join(lines))
    good, bad = inputs = gather([tmp_path / "t.csv"], {"photo": "datei"})
    assert (good.query.box, good.error) == ((1, 2, 30, 40), None)
    assert "line 3: xmax is 'wide'" in bad.error.reason
    assert passed_through(inputs) == {"Trap": "Trap", "label": "input_label", "site": "site"}


def test_the_capture_time_comes_from_exif_or_the_name(tmp_path):
    exif = Image.Exif()
    exif.get_ifd(ExifTags.IFD.Exif).update({0x9003: "2025:06:01 22:30:00", 0x9011: "+02:00"})
    Image.new("RGB", (8, 8)).save(tmp_path / "a.jpg", exif=exif)
    assert str(capture_time(tmp_path / "a.jpg", None)) == "2025-06-01 22:30:00+02:00"
    for name, expected in (("S4A_20250601_031500.wav", "2025-06-01 03:15:00"), ("a.wav", "None")):
        soundfile.write(tmp_path / name, np.zeros(80), 8000)
        assert str(capture_time(None, tmp_path / name)) == expected


def test_the_capture_time_of_real_recorders(shared_data):
    for name in ("audiomoth-48khz.wav", "field-recorder-24bit.WAV"):
        assert 2010 < capture_time(None, shared_data / "recorders" / name).year < 2026


def test_heatmaps_below_the_inputs_are_no_inputs(tmp_path):
    (tmp_path / "maps").mkdir()
    for name in ("a.jpg", "maps/00001-a.png"):
        (tmp_path / name).touch()
    [only] = gather([tmp_path], without=tmp_path / "maps")
    assert only.query.photo.name == "a.jpg"
