import numpy as np
import pytest

from hexalens.classify.calibration import claimed_coverage
from hexalens.errors import HexalensError
from hexalens.model.answer import decide
from hexalens.model.checklist import on_checklist

CLASSES = ["Gryllus campestris", "Nemobius sylvestris", "Oecanthus pellucens"]


def test_a_checklist_shares_the_probability_among_its_classes():
    answer = decide("abc", np.array([0.5, 0.3, 0.2]), 0.25, True, {"b", "c"})
    assert (answer.label, answer.candidates, answer.known) == ("b", ("b", "c"), True)
    assert answer.probabilities == pytest.approx({"b": 0.6, "c": 0.4})


def test_a_clear_case_of_a_class_off_the_checklist_is_not_known():
    answer = decide("abc", np.array([0.98, 0.019, 0.001]), 0, True, {"b", "c"})
    assert (answer.label, answer.known) == ("b", False)


@pytest.mark.parametrize(
    "text",
    [
        "gryllus_campestris\r\nOecanthus pellucens\r\nAcheta domesticus\r\n",
        "\ufeffName;Author\nGryllus campestris;Linnaeus, 1758\nOECANTHUS PELLUCENS;\n",
    ],
)
def test_a_checklist_is_a_list_a_table_or_names(tmp_path, text):
    (tmp_path / "list.csv").write_text(text)
    names = "Gryllus campestris, oecanthus pellucens"
    for given in (tmp_path / "list.csv", str(tmp_path / "list.csv"), names, names.split(",")):
        assert on_checklist(CLASSES, given) == {CLASSES[0], CLASSES[2]}


def test_a_checklist_of_no_class_is_refused():
    with pytest.raises(HexalensError, match="is no file, and names none"):
        on_checklist(CLASSES, "lsit.txt")


def test_coverage_is_claimed_only_with_enough_files():
    assert [claimed_coverage(rows, 0.9) for rows in (49, 50)] == [None, 0.9]
