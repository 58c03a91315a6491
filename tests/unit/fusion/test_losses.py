import copy
import math

import numpy as np
import pytest
import torch

from hexalens.fusion.attention import sampled_attention
from hexalens.fusion.batches import Rows
from hexalens.fusion.contrastive import confusion_of, contrastive_loss
from hexalens.fusion.eam import alignment_loss, gating_loss, resize_norm, total_variation
from hexalens.fusion.net import FusionNet
from hexalens.fusion.objective import run_batch, visual_saliency
from hexalens.fusion.settings import FusionSettings
from hexalens.photo.cams import grad_cam_plus_plus

ADAPTERS = {"photo.adapter", "sound.adapter"}
PARTS = (
    *(
        f"{branch}.{part}"
        for branch in ("photo", "sound")
        for part in ("adapter", "head", "decoder")
    ),
    *("attention", "residual", "projection", "gate", "masks"),
)


@pytest.fixture(scope="module")
def batch(study, trained):
    config = trained.net.config
    rows = Rows(study.validation, study.classifier, config.classes, config.sound, config.photo, 1)
    return rows.batch(rows.observations(np.random.default_rng(0)))


def run(net, batch, **settings):
    return run_batch(net, batch, torch.zeros(8, 8), FusionSettings(**settings))


@pytest.mark.parametrize(
    ("loss", "reached"),
    [
        ("L_tv", {"gate"}),
        ("L_align", {"gate", "attention", *ADAPTERS}),
        ("R_gate", {"masks", *ADAPTERS}),
        ("L_decode_v", {"photo.decoder", "photo.adapter"}),
        ("L_decode_a", {"sound.decoder", "sound.adapter"}),
        ("L_class_v", {"photo.head", "photo.adapter"}),
        ("L_class_a", {"sound.head", "sound.adapter"}),
        ("L_contrastive", {"projection", *ADAPTERS}),
        ("L_fused", {"residual", "attention", *ADAPTERS}),
        ("L_total", set(PARTS)),
    ],
)
def test_each_loss_reaches_its_own_parts_and_no_others(trained, batch, loss, reached):
    net = copy.deepcopy(trained.net)
    net.zero_grad()
    run(net, batch).losses[loss].backward()
    moved = [name for name, p in net.named_parameters() if p.grad is not None and p.grad.any()]
    assert {part for part in PARTS if any(name.startswith(part) for name in moved)} == reached


@torch.no_grad()
def test_algorithm_one_has_its_stated_shapes_and_sums(trained, batch):
    net = trained.net
    assert net.photo.adapter(batch.tokens).shape[1:] == (512, 8, 8)
    assert net.sound.adapter(batch.sketches, batch.features).shape[1:] == (512, 8, 4)
    outcome = run(net, batch, mu1=2, mu2=3, mu3=5)
    maps, losses = {name: m[: batch.pairs] for name, m in outcome.maps.items()}, outcome.losses
    assert {m.shape for m in maps.values()} == {(12, 64, 64)}
    assert 0 <= maps["G"].min() < maps["G"].max() <= 1
    torch.testing.assert_close(maps["H_c"], torch.lerp(maps["H_a"], maps["H_v"], maps["G"]))
    expected = 2 * losses["L_tv"] + 3 * losses["L_align"] + 5 * losses["R_gate"]
    torch.testing.assert_close(losses["L_xai"], expected)
    assert net.masks(torch.arange(8)).sum(dim=1).tolist() == [128] * 8


def test_the_visual_map_is_grad_cam_plus_plus_by_autograd(trained, batch):
    net, labels = trained.net, batch.photo_labels
    grids = net.photo.adapter(batch.tokens)
    scores = 64 * net.photo.head(grids.mean(dim=(2, 3)))[range(len(labels)), labels]
    expected = resize_norm(grad_cam_plus_plus(grids, *torch.autograd.grad(scores.sum(), grids)))
    torch.testing.assert_close(visual_saliency(net.photo, grids, labels), expected)


def test_an_untrained_net_adds_nothing_to_the_floor(trained, batch):
    assert not run(FusionNet(trained.net.config), batch).residual.any()


def test_the_three_terms_on_small_cases():
    step = torch.tensor([[[0.0, 1.0], [0.0, 1.0]]])
    assert total_variation(step) == 1
    assert alignment_loss(step, step, 0.5) == 0
    assert alignment_loss(step, 0 * step, 0.01) == pytest.approx(math.log(2))
    assert gating_loss(torch.tensor([[3.0, 4.0]]), torch.tensor([[0, 1]])) == pytest.approx(0.36)


def test_attention_samples_keys_in_proportion_or_takes_the_best():
    scores = torch.tensor([0.6, 0.3, 0.1]).log().expand(4000, 3)
    assert sampled_attention(scores, 2, None)[0].tolist() == pytest.approx([2 / 3, 1 / 3, 0])
    sampled = sampled_attention(scores, 1, torch.Generator().manual_seed(0))
    assert sampled.mean(dim=0).tolist() == pytest.approx([0.6, 0.3, 0.1], abs=0.03)


def test_the_contrastive_loss_presses_hardest_on_confusable_species():
    scores = torch.tensor([[0.5, 0.5, 1e-6], [0.5, 0.5, 1e-6], [1e-6, 1e-6, 1]]).log()
    confusion = confusion_of(scores, torch.arange(3), (0, 1, 2))
    labels = torch.tensor([0, 0, 1, 1, 2, 2])
    apart, like_0_1, like_0_2 = (
        contrastive_loss(torch.eye(3)[places][labels], labels, confusion)
        for places in ([0, 1, 2], [0, 0, 2], [0, 1, 0])
    )
    assert apart < 0.01 < like_0_2 < like_0_1 - 0.5
