import pytest

from hexalens.errors import InputError
from hexalens.study import init_study


def init(folder, *sources, boxes=None):
    init_study(folder, sources, boxes, profile=None, in_place=False)


@pytest.fixture
def photos(tmp_path):
    (tmp_path / "photos/bee").mkdir(parents=True)
    (tmp_path / "photos/bee/1.jpg").touch()
    return tmp_path / "photos"


def test_a_folder_in_use_is_left_alone(photos):
    with pytest.raises(InputError, match="is not empty"):
        init(photos)
    with pytest.raises(InputError, match="lies inside the data"):
        init(photos / "study", photos)
    assert [path.name for path in photos.rglob("*")] == ["bee", "1.jpg"]


def test_bad_input_is_refused_before_anything_is_made(tmp_path, photos):
    (tmp_path / "boxes.csv").write_text("photo,xmin,ymin,xmax,ymax\n1.jpg,5,5,2,9\n")
    (tmp_path / "gone.csv").write_text("photo,label\nelsewhere/2.jpg,bee\n")
    with pytest.raises(InputError, match="nowhere: no such file"):
        init(tmp_path / "study", tmp_path / "nowhere")
    with pytest.raises(InputError, match=r"gone\.csv: gives no labelled photo"):
        init(tmp_path / "study", tmp_path / "gone.csv")
    with pytest.raises(InputError, match=r"boxes\.csv: line 2: the box is empty"):
        init(tmp_path / "study", photos, boxes=tmp_path / "boxes.csv")
    assert not (tmp_path / "study").exists()
