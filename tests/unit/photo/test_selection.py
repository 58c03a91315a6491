import numpy as np
import pytest
import torch
from PIL import Image

from hexalens.photo.evidence import evidence_map
from hexalens.photo.maps import normalise
from hexalens.photo.regions import crop_box, key_cells, pool, show_region, token_weights
from hexalens.photo.selection import SelectionNet, eigen, fuse, select_attention


def test_equation_4_weights_the_intersection_and_the_rest():
    views = torch.tensor([[[1.0, 0.2], [1.0, 0.6], [0.5, 0.0]]])
    torch.testing.assert_close(select_attention(views, 0.7, 0.3), torch.tensor([[0.5, 0.18]]))
    torch.testing.assert_close(select_attention(views, 1, 1), views.amax(dim=1))


def test_eigen_is_the_best_rank_one_approximation():
    features = torch.randn(1, 6, 5, 5, generator=torch.manual_seed(0))
    cells = features.flatten(2)[0]
    mean = cells.mean(dim=1, keepdim=True)
    u, s, v = torch.linalg.svd(cells - mean)
    expected = mean + s[0] * u[:, :1] @ v[:1]
    torch.testing.assert_close(eigen(features).flatten(2)[0], expected, atol=1e-4, rtol=0)


def test_fusing_prefers_what_views_of_different_grids_share():
    coarse, fine = torch.zeros(1, 7, 7), torch.zeros(1, 14, 14)
    coarse[0, 1, 1] = fine[0, 2:4, 2:4] = fine[0, 10:12, 10:12] = 1
    fused = fuse([coarse, fine], 0.7, 0.3)[0]
    assert fused[12, 12] == pytest.approx(1, abs=1e-4)
    assert fused[44, 44] == pytest.approx(0.3 / 0.7, abs=1e-3)


def test_the_net_takes_any_number_of_views_in_any_order():
    net, views = SelectionNet().eval(), torch.rand(2, 4, 56, 56, generator=torch.manual_seed(0))
    torch.testing.assert_close(net(views, 0.7, 0.3), net(views.flip(1), 0.7, 0.3))
    assert net(views[:, :1], 0.7, 0.3).shape == (2, 56, 56)


def corner_map():
    fused = np.zeros((56, 56), np.float16)
    fused[:14, 42:] = 1
    return fused


def test_a_mask_blacks_out_all_but_the_key_region():
    pixels, _ = show_region(
        Image.new("RGB", (90, 50), "white"), key_cells(corner_map(), 0.5), "mask"
    )
    assert (pixels[:56, 168:] == 255).all()
    assert np.count_nonzero(pixels) == 56 * 56 * 3


def test_a_crop_is_square_and_cut_from_the_full_photo():
    stripes = np.zeros((800, 800, 3), np.uint8)
    stripes[:, np.arange(800) % 4 < 2] = 255  # Too fine to outlast shrinking the whole photo.
    cells = key_cells(corner_map(), 0.5)
    pixels, box = show_region(Image.fromarray(stripes), cells, "crop")
    assert box == pytest.approx((0.7, 0, 1, 0.3))
    assert pixels.std() > 80
    assert crop_box(cells, (1600, 800)) == pytest.approx((0.7, 0, 1, 0.6))


def test_pooling_averages_the_tokens_under_the_key_region():
    tokens = np.arange(64.0).reshape(1, 8, 8)
    assert pool(tokens, token_weights(corner_map(), 0.5)) == pytest.approx([10.5])


def test_a_flat_map_keeps_the_whole_photo():
    flat = normalise(torch.ones(56, 56)).numpy()
    assert crop_box(key_cells(flat, 0.5), (300, 200)) == (0, 0, 1, 1)
    assert token_weights(flat, 0.5) == pytest.approx(np.full((8, 8), 1 / 64))


def test_evidence_follows_the_class_and_lands_in_its_crop():
    cells = torch.zeros(2, 2, 4, 4)
    cells[:, 0, 0, 0] = cells[:, 1, 3, 3] = 1
    right_half = torch.tensor([[0.5, 0, 1, 1]] * 2)
    first, second = evidence_map([cells], [torch.tensor([[1.0, -1], [-1, 1]])], [right_half])
    assert first[0, 28] == second[55, 55] == pytest.approx(1)
    assert first[55, 55] == second[0, 28] == first[:, :28].sum() == 0
