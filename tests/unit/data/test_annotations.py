import pytest

from hexalens.data.annotations import Span, gaps, match_annotations, read_annotations
from hexalens.errors import InputError

RAVEN = "Selection\tView\tBegin Time (s)\tEnd Time (s)"


def read(tmp_path, text, encoding="utf-8"):
    (tmp_path / "labels.txt").write_bytes(text.encode(encoding))
    return read_annotations(tmp_path / "labels.txt")


def test_raven_selections_count_once_however_many_views(tmp_path):
    rows = ["2\tWaveform 1\t4\t6\tRösel", "2\tSpectrogram 1\t4\t6\tRösel", "1\tWaveform 1\t1\t2.5"]
    spans = read(tmp_path, "\r\n".join([f"{RAVEN}\tSpecies", *rows]), "utf-8-sig")
    assert spans == [Span(1, 2.5, ""), Span(4, 6, "Rösel")]


def test_quoted_cells_are_read_and_another_encoding_is_refused(tmp_path):
    assert read(tmp_path, '"4"\t"6"\t"Rösel"') == [Span(4, 6, "Rösel")]
    with pytest.raises(InputError, match="not UTF-8"):
        read(tmp_path, "4\t6\tRösel", "cp1252")


def test_raven_times_in_a_file_sequence_count_from_the_file(tmp_path):
    text = f"{RAVEN}\tFile Offset (s)\tAnnotation\n1\tWaveform 1\t603\t605\t3\tcricket\n"
    assert read(tmp_path, text) == [Span(3, 5, "cricket")]


def test_audacity_labels_without_their_frequencies_and_points(tmp_path):
    text = "0,5\t1,5\tGryllus campestris\n\\\t3000\t6000\n\n2\t2\tpoint\n"
    assert read(tmp_path, text) == [Span(0.5, 1.5, "Gryllus campestris")]
    assert read(tmp_path, "") == []


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("1\t2\ta\nrecorded at dusk\n", "line 2 has no start"),
        ("3\t2\ta\n", "line 1 runs from 3"),
        ("nan\t2\ta\n", "line 1 runs from"),
        (f"{RAVEN}\n1\tWaveform 1\t1\t2\n", "no column names the species"),
    ],
)
def test_a_bad_file_is_refused_with_its_line(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, text)


def match(tmp_path, notes, recordings):
    for name, text in notes.items():
        (tmp_path / name).write_text(text)
    found = match_annotations(
        *([tmp_path / name for name in names] for names in (notes, recordings))
    )
    labels = {path.name: [span.label for span in spans] for path, spans in found.spans.items()}
    return labels, [error.path.name for error in found.errors]


def test_a_recording_gets_only_its_own_annotations(tmp_path):
    names = [
        "a[1].Table.1.selections.txt",
        "a[1].wav.txt",
        "a[1].2.Table.1.selections.txt",
        "x.txt",
    ]
    notes = {name: f"1\t2\t{number}" for number, name in enumerate(names)} | {"b.txt": "windy"}
    labels, errors = match(tmp_path, notes, ["a[1].wav", "b.wav"])
    assert (labels, errors) == ({"a[1].wav": ["0", "1"]}, [names[2], "b.wav"])


def test_a_raven_table_of_several_files_gives_each_its_rows(tmp_path):
    header = f"{RAVEN}\tBegin Path\tFile Offset (s)\tSpecies"
    rows = ["1\tW\t1\t2\tC:\\field\\a.wav\t1\tcricket", "2\tW\t61\t62\tC:\\field\\b.wav\t1\tcicada"]
    notes = {"a.Table.1.selections.txt": "\n".join([header, *rows])}
    assert match(tmp_path, notes, ["a.wav", "b.wav"]) == (
        {"a.wav": ["cricket"], "b.wav": ["cicada"]},
        [],
    )


def test_gaps_avoid_every_span_and_skip_short_stretches():
    spans = [Span(8.5, 9, "c"), Span(2, 8, "a"), Span(3, 4, "b"), Span(20, 21, "past the end")]
    assert gaps(spans, 12, "quiet") == [Span(0, 2, "quiet"), Span(9, 12, "quiet")]
