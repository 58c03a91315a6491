import pytest

from hexalens.errors import InputError
from hexalens.tracking.title import FILE, FOLDER, read_title


@pytest.mark.parametrize(
    ("content", "complaint"),
    [('{"format": 2}', "needs a newer Hexalens"), ('{"format": 1}', "damaged"), ("[", "damaged")],
)
def test_a_newer_champion_is_told_from_a_damaged_one(tmp_path, content, complaint):
    (tmp_path / FOLDER).mkdir()
    (tmp_path / FILE).write_text(content)
    with pytest.raises(InputError, match=complaint):
        read_title(tmp_path)
