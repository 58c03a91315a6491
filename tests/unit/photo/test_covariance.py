import hashlib

import pytest
import torch
from torch.nn.functional import cosine_similarity, normalize

from hexalens.photo.covariance import WIDTH, covariance, root, shorten


@pytest.fixture
def random():
    return torch.Generator().manual_seed(0)


def test_the_root_is_that_of_the_covariance(random):
    rows = torch.randn(3, 200, 24, generator=random) * torch.linspace(0.3, 3, 24)
    rows /= rows.norm(dim=(1, 2), keepdim=True)
    values, vectors = torch.linalg.eigh(rows.mT @ rows)
    exact = (vectors * values.sqrt()[:, None]) @ vectors.mT
    assert ((root(rows) - exact).norm(dim=(1, 2)) < 0.1).all()
    assert ((rows.mT @ rows - exact).norm(dim=(1, 2)) > 0.5).all()


@pytest.mark.parametrize("channels", [100, 384])
def test_shortening_keeps_how_alike_two_matrices_are(random, channels):
    one, other = normalize(torch.randn(2, channels**2, generator=random), dim=1)
    mixed = torch.stack([one, 0.6 * one + 0.8 * other, other]).view(3, channels, channels)
    short = shorten(mixed)
    assert short.shape == (3, WIDTH)
    assert cosine_similarity(short[:1], short).tolist() == pytest.approx([1, 0.6, 0], abs=0.07)


def test_only_attended_patches_count_and_not_their_places(random):
    patches, attention = (
        torch.randn(1, 64, 32, generator=random),
        torch.rand(1, 64, generator=random),
    )
    attention[:, 40:] = 0
    described = covariance(patches, attention)
    patches[:, 40:] = 9
    torch.testing.assert_close(covariance(patches.flip(1), attention.flip(1)), described)
    patches[:, :10] *= -1
    assert not torch.allclose(covariance(patches, attention), described, atol=1e-3)


def test_a_blank_photo_gives_numbers():
    assert covariance(torch.ones(1, 16, 8), torch.ones(1, 16)).isfinite().all()


def test_the_signs_are_those_that_saved_models_were_trained_with():
    signs = shorten(torch.ones(1, 2, 2))[0, :4].tolist()
    assert signs == [1 if b < 128 else -1 for b in hashlib.shake_128(b"covariance").digest(4)]
