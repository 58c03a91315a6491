"""Grad-CAM over An et al.'s three backbones: Hexalens beside the stock grad-cam package.

    python benchmarks/cams.py [--device cpu] [--batch 8] [--rounds 3]

Both sides start from the same photos as bytes on the host and end with 224 x 224 maps on the
host. Weights are random, since time does not depend on them. Needs torch, timm and grad-cam.
"""

import argparse
import copy
import statistics
import sys
import time
from pathlib import Path

import numpy as np
import timm
import torch
from pytorch_grad_cam import GradCAM

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "src"))

from hexalens.device import batch_size, pick_device
from hexalens.photo.backbones import cut
from hexalens.photo.cams import locate
from hexalens.photo.maps import normalise, resize

# The package's target layer and reshape for each model, as its own documentation gives them.
MODELS = {
    "resnet152": (lambda m: m.layer4[-1], None),
    "vit_base_patch16_224": (
        lambda m: m.blocks[-1].norm1,
        lambda tokens: tokens[:, 1:].unflatten(1, (14, 14)).permute(0, 3, 1, 2),
    ),
    "swin_tiny_patch4_window7_224": (
        lambda m: m.layers[-1].blocks[-1],
        lambda tokens: tokens.permute(0, 3, 1, 2),
    ),
}


def contestants(name, device):
    model = timm.create_model(name).eval().to(device)
    backbone = cut(copy.deepcopy(model)).to(device)
    target, reshape = MODELS[name]
    package = GradCAM(model, [target(model)], reshape)

    def stock(pixels):
        return package(backbone.images(pixels).contiguous(), targets=None)

    def ours(pixels):
        _, maps = locate(backbone, backbone.images(pixels), "gradcam")
        return normalise(resize(maps, (224, 224))).cpu().numpy()

    return stock, ours


def seconds(run, pixels):
    started = time.perf_counter()
    run(pixels)
    return time.perf_counter() - started


def main():
    options = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    options.add_argument("--device", default="auto", choices=["auto", "cpu", "cuda"])
    options.add_argument("--batch", type=int, help="for both sides; default: the pipeline's own")
    options.add_argument("--rounds", type=int, help="default: 3 on a CPU, 10 on a GPU")
    chosen = options.parse_args()
    device = pick_device(chosen.device)
    batch = chosen.batch or batch_size(device)
    rounds = chosen.rounds or (10 if device.type == "cuda" else 3)

    torch.manual_seed(0)
    pixels = list(np.random.default_rng(0).integers(256, size=(batch, 224, 224, 3), dtype=np.uint8))
    where = torch.cuda.get_device_name() if device.type == "cuda" else "CPU"
    print(f"{where}, {torch.get_num_threads()} threads, batch {batch}, median of {rounds} rounds")
    print(f"{'ms per photo':30}{'grad-cam':>10}{'Hexalens':>10}{'maps differ by':>16}")
    totals = np.zeros(2)
    for name in MODELS:
        sides = contestants(name, device)
        theirs, ours = (run(pixels) for run in sides)  # This also warms both up.
        turns = [[seconds(run, pixels) for run in sides] for _ in range(rounds)]
        each = [1000 * statistics.median(side) / batch for side in zip(*turns, strict=True)]
        totals += each
        print(f"{name:30}{each[0]:10.2f}{each[1]:10.2f}{np.abs(theirs - ours).max():16.0e}")
    print(f"{'all three':30}{totals[0]:10.2f}{totals[1]:10.2f}")
    print(f"Times faster than grad-cam: {totals[0] / totals[1]:.2f}")


if __name__ == "__main__":
    main()
