from pathlib import Path

import numpy as np
import pytest
from ruamel.yaml import YAML

from hexalens.fingerprints import imported_by
from hexalens.stages import STAGES
from hexalens.store import Shelf


def squares(asked, fail_at=None):
    def compute(numbers):
        for number in numbers:
            if number == fail_at:
                raise KeyboardInterrupt
            asked.append(number)
            yield [{"square": np.array([number**2])}]

    return compute


def test_only_what_is_missing_is_computed_also_after_an_interruption():
    shelf, asked, items = Shelf("Squares", "data.media"), [], {"a": 1, "b": 2, "c": 3}
    with pytest.raises(KeyboardInterrupt):
        shelf.fill(items, squares(asked, fail_at=3))
    shelf.fill(items, squares(asked))
    assert asked == [1, 2, 3]
    assert shelf.stack(["c", "a", "c"], "square").tolist() == [[9], [1], [9]]


def test_other_settings_or_other_code_share_nothing():
    asked = []
    for module, setting in [
        ("data.media", 1),
        ("data.media", 2),
        ("data.photos", 1),
        ("data.media", 1),
    ]:
        Shelf("Squares", module, setting).fill({"a": 7}, squares(asked))
    assert asked == [7, 7, 7]


def test_a_fingerprint_follows_imports_also_lazy_ones():
    assert {"photo.cams", "photo.package_cams", "data.photos"} <= imported_by("stages.cams")
    assert not {"classify.training", "evaluate.report"} & imported_by("stages.cams")


def test_every_stage_depends_on_its_own_fingerprint():
    stages = YAML(typ="safe").load(Path(__file__).parents[2] / "dvc.yaml")["stages"]
    assert tuple(stages) == STAGES
    for name in STAGES[1:]:
        assert f"work/checked/{name}" in stages[name].get("do", stages[name])["deps"]
