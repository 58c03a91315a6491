"""What users write themselves: other headers, amendments, edited predictions and VOC boxes."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hexalens.data.amendments import amend
from hexalens.data.boxes import read_boxes
from hexalens.data.copying import copy_source
from hexalens.data.entries import SPLITS, Entry, Listing
from hexalens.data.ip102 import read_ip102
from hexalens.data.sources import read_source
from hexalens.data.voc import read_box_table
from hexalens.errors import InputError


def write(path, text=""):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def test_own_headers_and_a_sites_day(tmp_path):
    lines = ["Datei;Art;class;Ort;Datum", "a.jpg;NA;Insecta;Moor;1.6.2025 22:10"]
    lines += ["b.jpg;007;Insecta;moor ;1.6.2025 03:00", "c.jpg;007;Insecta;NA;1.6.2025"]
    table = write(tmp_path / "t.csv", "\n".join(lines))
    with pytest.raises(InputError, match="--column"):
        read_source(table)
    renames = {"file": "datei", "label": "Art", "site": "Ort", "date": "Datum"}
    assert [(e.label, e.visit) for e in read_source(table, renames).entries] == [
        ("NA", "moor 1.6.2025"),
        ("007", "moor 1.6.2025"),
        ("007", ""),
    ]


LISTING = Listing(
    [Entry("photo", Path(f"data/p/{name}.jpg"), name[0]) for name in ("a/1", "b/1", "b/2")]
    + [Entry("sound", Path("data/n.wav"), "a", span=span) for span in ((0, 2), (5, 7))]
)


def test_lists_leave_files_out_and_correct_labels(tmp_path):
    write(tmp_path / "leave-out.csv", "file,why\nb\\1.jpg,blurred\ngone.jpg,\n")
    write(tmp_path / "corrections.csv", "File;Label;Start;End\n2.jpg;c\ndata/n.wav;d;5;7,0\n")
    amended = amend(LISTING, tmp_path)
    assert [entry.label for entry in amended.entries] == ["a", "c", "a", "d"]
    assert [e.reason for e in amended.skipped] == [
        "line 3: names none of the study's labelled files"
    ]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [("1.jpg,c", "give its folder"), ("2.jpg,", "no label"), ("2.jpg,c\n2.jpg,d", "another label")],
)
def test_an_unclear_correction_is_refused(tmp_path, lines, cause):
    write(tmp_path / "corrections.csv", f"file,label\n{lines}\n")
    with pytest.raises(InputError, match=cause):
        amend(LISTING, tmp_path)


def test_edited_predictions_are_labelled_data_except_for_unchecked_guesses(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for number in range(4):
        write(Path(f"trap/{number}.jpg"))
    lines = [
        "photo,sound,label,confidence,known,error,candidates,xmin,ymin,xmax,ymax",
        "trap/0.jpg,NA,'=moth,0.9,TRUE,NA,'=moth | wasp,NA,NA,NA,NA",
        "trap/1.jpg,,wasp,0.4,FALSE,,wasp | bee,,,,",
        "trap/2.jpg,,bee,0.4,FALSE,,wasp | bee,1,2,30,40",
    ]
    copied = copy_source(write(Path("results/out.csv"), "\n".join(lines)), Path("data"))
    listing = read_source(copied)
    assert [(e.label, e.box) for e in listing.entries] == [("=moth", None), ("bee", (1, 2, 30, 40))]
    assert all(e.path.is_file() and e.path.is_relative_to(copied) for e in listing.entries)
    assert [error.path.name for error in listing.skipped] == ["1.jpg"]


def test_voc_gives_the_boxes_that_a_table_does(tmp_path, capsys):
    corners = "<xmin>1</xmin><ymin> 2 </ymin><xmax>30.0</xmax><ymax>40</ymax>"
    insect = f"<object><name>7</name><bndbox>{corners}</bndbox></object>"
    for stem in ("a", "b", "cut"):
        write(tmp_path / f"JPEGImages/{stem}.JPG")
        text = f"<annotation><filename>old.jpg</filename>{insect * 2}</annotation>"
        write(tmp_path / f"Annotations/{stem}.xml", text[:50] if stem == "cut" else text)
    write(tmp_path / "ImageSets/Main/trainval.txt", "b\n")
    table = write(tmp_path / "b.csv", "file,x_min,y_min,x_max,y_max\n" + "a.JPG,1,2,30,40\n" * 2)
    for given_as in (table, tmp_path, tmp_path / "Annotations", tmp_path / "Annotations/a.xml"):
        boxes = read_boxes(read_box_table(given_as))
        assert boxes == [(tmp_path / "JPEGImages/a.JPG", (1, 2, 30, 40), "test", None)] * 2
    labelled = [(entry.label, entry.split) for entry in read_source(tmp_path).entries]
    assert labelled == [("7", "")] * 2 + [("7", "train")] * 2
    assert "cut.xml: not readable XML" in capsys.readouterr().err


WORDS = st.from_regex(r"[a-zé0-9]{1,5}( [a-z0-9]{1,5})?", fullmatch=True)


@given(st.lists(WORDS, min_size=1, max_size=4), st.data())
def test_ip102s_lists_read_alike_however_they_are_spaced(tmp_path_factory, names, data):
    folder, number = tmp_path_factory.mktemp("ip102"), st.integers(0, len(names) - 1)
    listed = data.draw(st.lists(st.tuples(WORDS, number, st.sampled_from(SPLITS)), max_size=8))
    gap, end, mark, first = (
        data.draw(st.sampled_from(choices))
        for choices in ([" ", "\t", "  "], ["\n", "\r\n", " \t\n\n"], ["", "\ufeff"], [0, 1])
    )
    classes = (f"{at}{gap}{name}{end}" for at, name in enumerate(names, start=first))
    write(folder / "classes.txt", mark + "".join(classes))
    for side in SPLITS:
        lines = (f"{stem}.jpg{gap}{at}{end}" for stem, at, own in listed if own == side)
        write(folder / f"{side}.txt", mark + "".join(lines))
    read = [(entry.path.stem, entry.label, entry.split) for entry in read_ip102(folder)]
    assert sorted(read) == sorted((stem, names[at], side) for stem, at, side in listed)
