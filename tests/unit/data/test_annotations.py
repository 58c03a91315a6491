import pytest

from hexalens.data.annotations import Span, find_annotations, gaps, read_annotations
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


def test_only_a_recordings_own_annotations_are_found(tmp_path):
    own = ["a[1].Table.1.selections.txt", "a[1].txt"]
    for name in [*own, "a[1].2.Table.1.selections.txt", "a1.Table.1.selections.txt"]:
        (tmp_path / name).touch()
    assert [path.name for path in find_annotations(tmp_path / "a[1].wav")] == own


def test_gaps_avoid_every_span_and_skip_short_stretches():
    spans = [Span(8.5, 9, "c"), Span(2, 8, "a"), Span(3, 4, "b"), Span(20, 21, "past the end")]
    assert gaps(spans, 12, "quiet") == [Span(0, 2, "quiet"), Span(9, 12, "quiet")]
