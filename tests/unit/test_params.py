import shutil
from pathlib import Path

import pytest

from hexalens.errors import InputError
from hexalens.params import read_params, set_params
from hexalens.profiles import PROFILES

SHIPPED = Path(__file__).parents[2] / "params.yaml"


@pytest.fixture
def path(tmp_path):
    return shutil.copyfile(SHIPPED, tmp_path / "params.yaml")


@pytest.mark.parametrize("profile", PROFILES)
def test_a_profile_is_only_a_preset_and_keeps_the_comments(path, profile):
    set_params(path, PROFILES[profile])
    assert read_params(path).profile == profile
    comments = [
        [line for line in p.read_text().splitlines() if "#" in line] for p in (path, SHIPPED)
    ]
    assert comments[0] == comments[1]


def test_the_shipped_settings_are_the_default_profile(path):
    assert read_params(path).profile == "default"
    set_params(path, {"regions.mode": "mask", "svm.C": 2})
    assert (read_params(path).profile, read_params(path).svm.C) == ("custom", [2])


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("  C:", "  c:", "svm.c: no such key; did you mean C"),
        ("regions:", "region:", "region: no such key; did you mean regions"),
        ("  folds: 5\n", "", "svm.folds: missing"),
        ("method: gradcam", "method: gradkam", "cams.method: .*'gradcam\\+\\+'.*'gradkam'"),
        ("net: false", "net: maybe", "select.net: .*boolean"),
        ("test: 0.2", "test: 0.95", "split: val and test together leave nothing"),
        ("  folds: 5", "  folds: 5\n  folds: 3", 'duplicate key "folds"'),
    ],
)
def test_a_wrong_key_or_value_is_refused_by_name(path, old, new, complaint):
    path.write_text(path.read_text().replace(old, new, 1))
    with pytest.raises(InputError, match=complaint):
        read_params(path)


def test_a_file_saved_on_windows_reads_the_same(path):
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert read_params(path) == read_params(SHIPPED)
