import numpy as np
import pytest
import torch
from PIL import Image

from hexalens.data.media import digest_of
from hexalens.data.shots import Shot
from hexalens.params import Finetune
from hexalens.photo import finetuning
from hexalens.photo.backbones import create_model
from hexalens.photo.finetuning import Tunable, finetune

SETTINGS = Finetune(view=None, epochs=8, blocks=1, batch_size=4, learning_rate=0.003)
TINY = {
    "resnet18": ({"channels": (16, 16, 16, 64)}, "layer4.1."),
    "vit_base_patch16_224": ({"depth": 2, "embed_dim": 24, "num_heads": 2}, "blocks.1."),
}
NO_GPU = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


@pytest.fixture
def sides(tmp_path):
    """Red photos and blue ones."""
    labels, shots = np.arange(16) % 2, []
    for number, label in enumerate(labels):
        path = tmp_path / f"{number}.png"
        Image.new("RGB", (32, 32), (200 * (1 - label), number, 200 * label)).save(path)
        shots.append(Shot(path, digest_of(path)))
    return (shots[:12], labels[:12]), (shots[12:], labels[12:])


def untrained(name="vit_base_patch16_224"):
    torch.manual_seed(0)
    return Tunable(create_model(name, pretrained=False, **TINY[name][0]), classes=2)


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=NO_GPU)])
@pytest.mark.parametrize("name", TINY)
def test_it_learns_in_the_last_blocks_and_nowhere_else(sides, tmp_path, name, device):
    net, before = untrained(name).to(device), untrained(name).model.state_dict()
    assert net.accuracy(*sides[1]) == 0.5
    finetune(net, *sides, SETTINGS, 0, tmp_path / "checkpoint")
    assert net.accuracy(*sides[1]) == 1
    changed = [k for k, v in net.model.state_dict().items() if not torch.equal(v.cpu(), before[k])]
    assert any(key.startswith(TINY[name][1]) for key in changed)
    assert all(key.startswith((TINY[name][1], "norm.")) for key in changed)


def test_an_interrupted_run_ends_as_a_whole_one(sides, tmp_path, monkeypatch, capsys):
    whole, resumed = untrained(), untrained()
    curves = finetune(whole, *sides, SETTINGS, 0, tmp_path / "whole")

    def interrupt(message):
        if message.startswith("Epoch 2"):
            raise KeyboardInterrupt

    monkeypatch.setattr(finetuning, "say", interrupt)
    with pytest.raises(KeyboardInterrupt):
        finetune(untrained(), *sides, SETTINGS, 0, tmp_path / "cut")
    monkeypatch.undo()
    assert finetune(resumed, *sides, SETTINGS, 0, tmp_path / "cut") == curves
    assert "Resuming after epoch 1" in capsys.readouterr().err
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)
