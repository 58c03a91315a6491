import numpy as np
import pytest
import torch

from hexalens.sound.augment import augment, gain, mask, mix, noise, shift


@pytest.fixture
def power():
    windows = torch.full((2, 64, 128), 1e-3)
    windows[:, 30, ::8] = 1
    return windows


def test_a_copy_depends_on_its_id_and_number_alone(power):
    first = augment(power, "a", 1)
    assert torch.equal(augment(power, "a", 1), first)
    assert not torch.equal(augment(power, "a", 2), first)
    assert not torch.equal(augment(power, "b", 1), first)
    assert torch.equal(augment(power, "a", 0), power)


@pytest.mark.parametrize("change", [shift, gain, noise, mask, mix])
def test_each_change_alters_a_copy_and_keeps_the_song(power, change):
    before = power.clone()
    changed = change(power[0], np.random.default_rng(1))
    assert torch.equal(power, before)
    assert changed.shape == power[0].shape
    assert changed.min() >= 0
    assert not torch.equal(changed, power[0])
    assert abs(changed.mean(dim=1).argmax() - 30) <= 1
