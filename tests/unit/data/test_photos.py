import numpy as np
import pytest
from PIL import Image

from hexalens.data import photos
from hexalens.data.drawings import draw_insect
from hexalens.data.photos import read_photo
from hexalens.errors import InputError

PHOTO, _ = draw_insect(2, np.random.default_rng(0))


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()


@pytest.mark.parametrize(
    ("name", "form", "mode"),
    [
        ("a.JPG", "JPEG", "CMYK"),
        ("a.jpg", "PNG", "RGBA"),
        ("a.tif", "TIFF", "RGB"),
        ("a.webp", "WEBP", "RGB"),
    ],
)
def test_one_picture_in_several_forms(tmp_path, name, form, mode):
    PHOTO.convert(mode).save(tmp_path / name, form)
    assert difference(read_photo(tmp_path / name), PHOTO) < 5


def test_sixteen_bit_grey_is_scaled_and_transparency_is_white(tmp_path):
    grey = PHOTO.convert("L")
    Image.fromarray(np.asarray(grey).astype(np.uint16) * 257).save(tmp_path / "deep.png")
    assert difference(read_photo(tmp_path / "deep.png"), grey.convert("RGB")) == 0
    Image.new("RGBA", (4, 4), (255, 0, 0, 0)).save(tmp_path / "clear.png")
    assert read_photo(tmp_path / "clear.png").getpixel((0, 0)) == (255, 255, 255)


def test_a_large_turned_photo_comes_upright_and_smaller(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    large = PHOTO.resize((2560, 2048)).transpose(Image.Transpose.ROTATE_90)
    large.save(tmp_path / "a.jpg", exif=exif, quality=95)
    photo = read_photo(tmp_path / "a.jpg")
    assert (photo.size, photo.info["full_size"]) == ((1280, 1024), (2560, 2048))
    assert difference(photo.resize(PHOTO.size), PHOTO) < 4


@pytest.mark.parametrize(
    ("kept", "reason"), [(0, "the file is empty"), (1, "not a photo"), (3000, "damaged")]
)
def test_a_cut_off_file_gives_its_reason(tmp_path, kept, reason):
    path = tmp_path / "a.jpg"
    PHOTO.save(path)
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match=rf"a\.jpg: {reason}"):
        read_photo(path)


def test_a_photo_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(photos, "MAX_MEGAPIXELS", 0.05)
    PHOTO.save(tmp_path / "a.png")
    with pytest.raises(InputError, match="larger than the limit"):
        read_photo(tmp_path / "a.png")


def test_the_sample_follows_its_seed_and_lies_off_centre():
    assert difference(draw_insect(2, np.random.default_rng(0))[0], PHOTO) == 0
    masks = [np.asarray(draw_insect(n % 6, np.random.default_rng(n))[1]) for n in range(12)]
    assert all(0.01 < (mask > 0).mean() < 0.3 for mask in masks)
    assert np.mean([abs(np.nonzero(mask)[1].mean() / 320 - 0.5) for mask in masks]) > 0.1


def test_a_palette_and_a_box_of_a_turned_photo(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    PHOTO.quantize().transpose(Image.Transpose.ROTATE_90).save(tmp_path / "a.png", exif=exif)
    part = photos.read_box(tmp_path / "a.png", (-5, 10, 100, 60))
    assert difference(part, PHOTO.crop((0, 10, 100, 60))) < 5
    with pytest.raises(InputError, match="outside its 320 x 256"):
        photos.read_box(tmp_path / "a.png", (400, 0, 500, 50))
