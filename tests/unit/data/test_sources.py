import shutil
from collections import Counter

import pytest

from hexalens.data.classes import cap_classes, keep_classes, unify_labels
from hexalens.data.copying import copy_source
from hexalens.data.entries import Entry
from hexalens.data.ip102 import read_ip102
from hexalens.data.manifest import tabulate
from hexalens.data.sources import read_source, read_study_data
from hexalens.errors import HexalensError, InputError


def lay_out(folder, files):
    for name, text in files.items() if isinstance(files, dict) else zip(files, files, strict=True):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def summary(listing):
    return sorted((entry.path.name, entry.label, entry.split) for entry in listing.entries)


def reasons(listing):
    return {error.path.name: error.reason for error in listing.skipped}


IP102 = {
    "classes.txt": "1  rice leaf roller \t\t\r\n2 Rice Stemfly \t  \t\r\n",
    "train.txt": "1.jpg 0\n2.jpg 1\n\n",
    "test.txt": "3.jpg 1\n",
    **{f"images/{n}.jpg": str(n) for n in range(1, 5)},
}


def test_ip102_counts_its_classes_from_one_and_its_lists_from_zero(tmp_path):
    listing = read_source(lay_out(tmp_path, IP102))
    assert summary(listing) == [
        ("1.jpg", "rice leaf roller", "train"),
        ("2.jpg", "Rice Stemfly", "train"),
        ("3.jpg", "Rice Stemfly", "test"),
    ]
    assert reasons(listing) == {"4.jpg": "in none of the lists"}


@pytest.mark.parametrize(("line", "cause"), [("3.jpg 2", "no class 2"), ("3.jpg", "expected")])
def test_a_bad_ip102_line_is_named(tmp_path, line, cause):
    with pytest.raises(InputError, match=rf"test\.txt: line 1: .*{cause}"):
        read_source(lay_out(tmp_path, IP102 | {"test.txt": line}))


def test_the_official_ip102_lists(shared_data):
    entries = read_ip102(shared_data / "ip102-lists")
    assert Counter(e.split for e in entries) == {"train": 45095, "val": 7508, "test": 22619}
    assert len({entry.label for entry in unify_labels(entries)}) == 102


def test_class_folders_with_and_without_splits(tmp_path):
    names = [
        "Train/bee/1.JPG",
        "validation/bee/2.png",
        "photos/moth é/male/3.jpg",
        "wasp/test/4.jpg",
    ]
    litter = ["__MACOSX/bee/._1.JPG", "Train/bee/._1.JPG", "wasp/Thumbs.db", ".DS_Store", "a.txt"]
    listing = read_source(lay_out(tmp_path, [*names, *litter, "5.jpg", "wasp/6.nef"]))
    labelled = [row for row in summary(listing) if row[1]]
    assert labelled == [
        ("1.JPG", "bee", "train"),
        ("2.png", "bee", "val"),
        ("3.jpg", "moth é", ""),
        ("4.jpg", "wasp", "test"),
    ]
    assert list(reasons(listing)) == ["6.nef"]


def test_a_studys_data_may_mix_layouts(tmp_path):
    lay_out(tmp_path / "rice", IP102)
    lay_out(tmp_path, ["more/bee/5.jpg", "wasp/6.jpg", "boxes/7.jpg", "8.jpg", "trap/9.jpg"])
    (tmp_path / "trap.csv").write_text("photo,label,split\ntrap/9.jpg,moth,Validation\n")
    listing = read_study_data(tmp_path, [])
    assert summary(listing)[3:] == [
        ("5.jpg", "bee", ""),
        ("6.jpg", "wasp", ""),
        ("9.jpg", "moth", "val"),
    ]
    assert set(reasons(listing)) == {"4.jpg", "8.jpg"}


def test_a_table_row_may_pair_a_photo_with_a_span_of_sound(tmp_path):
    lay_out(
        tmp_path, {"t.csv": "photo;sound;label;start;end\na.jpg;a.wav;bee;0,5;2\n;b.wav;bee;;\n"}
    )
    photo, sound, alone = read_source(tmp_path / "t.csv").entries
    assert photo.pair == sound.pair != alone.pair == ""
    assert (photo.span, sound.span, alone.span) == (None, (0.5, 2.0), None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("photo,kind\na.jpg,bee", "no label column"),
        ("photo,label,split\na.jpg,bee,dry", "line 2: the split"),
    ],
)
def test_a_table_that_cannot_label_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_source(lay_out(tmp_path, {"t.csv": text}))


def test_a_copied_table_works_without_the_originals(tmp_path):
    own = lay_out(tmp_path / "own", ["a/1.jpg", "b/1.jpg", "b/private.jpg"])
    rows = f"../a/1.jpg,bee,x\n{own}/b/1.jpg,moth,y\ngone.jpg,bee,z\n"
    lay_out(own, {"lists/t.csv": "photo,label,site\n" + rows})
    (tmp_path / "data").mkdir()
    copy_source(own / "lists/t.csv", tmp_path / "data")
    shutil.rmtree(own)
    rows = tabulate(read_study_data(tmp_path / "data", []).entries)
    found = {
        (r.path.removeprefix(f"{tmp_path}/data/t/"), r.label, r.reason) for r in rows.itertuples()
    }
    assert found == {
        ("a/1.jpg", "bee", ""),
        ("b/1.jpg", "moth", ""),
        ("gone.jpg", "bee", "No such file or directory"),
    }
    assert not (tmp_path / "data/t/b/private.jpg").exists()


def test_an_annotation_file_is_a_source_and_brings_its_recording(tmp_path):
    own = lay_out(tmp_path / "own", {"a.wav": "", "b.wav": "", "a.txt": "1\t2\tbee\n3\t4\tfly"})
    (tmp_path / "data").mkdir()
    copy_source(own / "a.txt", tmp_path / "data")
    for listing in (read_source(own / "a.txt"), read_study_data(tmp_path / "data", [])):
        assert summary(listing) == [("a.wav", "bee", ""), ("a.wav", "fly", "")]


def test_sources_of_one_name_do_not_overwrite_each_other(tmp_path):
    (tmp_path / "data").mkdir()
    for year in ("2025", "2026"):
        source = lay_out(tmp_path / year / "trap", {"bee/1.jpg": year})
        copy_source(source, tmp_path / "data")
    listing = read_study_data(tmp_path / "data", [])
    assert sorted((e.label, e.path.read_text()) for e in listing.entries) == [
        ("bee", "2025"),
        ("bee", "2026"),
    ]


def entries_of(*labels, split=""):
    return [Entry("photo", None, label, split) for label in labels]


def test_spellings_of_a_class_become_the_commonest_outside_test():
    train = entries_of("Apis mellifera", "apis_mellifera", "Apis  mellifera", split="train")
    test = entries_of(*["APIS MELLIFERA"] * 5, split="test")
    assert {entry.label for entry in unify_labels(train + test)} == {"Apis mellifera"}


def test_a_random_subset_of_classes_follows_the_seed():
    entries = entries_of(*"abcdefghij")
    drawn = [[entry.label for entry in keep_classes(entries, 3, seed)] for seed in (0, 0, 1)]
    assert len(drawn[0]) == 3
    assert drawn[0] == drawn[1] != drawn[2]


def test_classes_by_name_and_a_misspelt_one():
    entries = entries_of("Honey bee", "moth", "wasp")
    assert [e.label for e in keep_classes(entries, ["honey_bee", "wasp"], 0)] == [
        "Honey bee",
        "wasp",
    ]
    with pytest.raises(HexalensError, match="did you mean 'moth'"):
        keep_classes(entries, ["mothh", "wasp"], 0)


def test_the_cap_counts_each_class_and_given_split(tmp_path):
    names = [
        f"{split}/{label}/{n}.jpg"
        for split in ("train", "test")
        for label in "ab"
        for n in range(5)
    ]
    rows = cap_classes(tabulate(read_source(lay_out(tmp_path, names)).entries), 2, seed=0)
    assert rows.groupby(["split", "label"]).size().tolist() == [2, 2, 2, 2]
