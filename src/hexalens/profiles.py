"""The presets of params.yaml. It imports nothing heavy, since `--help` names them."""

from typing import Any, Literal

Profile = Literal["default", "fast", "paper", "tuned"]
Device = Literal["auto", "cpu", "cuda"]

DINO = "vit_small_patch14_dinov2.lvd142m"
DINO_B = "vit_base_patch14_reg4_dinov2.lvd142m"
RESNET = "resnet50.a1_in1k"
SWIN = "swin_tiny_patch4_window7_224.ms_in1k"
PAPER_VIEWS = ["resnet152.a1_in1k", "vit_base_patch16_224.augreg2_in21k_ft_in1k", SWIN]

PROFILES: dict[Profile, dict[str, Any]] = {
    "default": {
        "cams.views": [RESNET, DINO, SWIN],
        "select.net": False,
        "regions.mode": "crop",
        "regions.threshold": 0.3,
        "regions.views": [DINO_B],
        "finetune.view": None,
        "svm.whole_photo": True,
    },
    "fast": {
        "cams.views": [DINO],
        "select.net": False,
        "regions.mode": "pool",
        "regions.threshold": 0.5,
        "regions.views": [DINO],
        "finetune.view": None,
        "svm.whole_photo": True,
    },
    "paper": {
        "cams.views": PAPER_VIEWS,
        "select.net": True,
        "regions.mode": "mask",
        "regions.threshold": 0.5,
        "regions.views": PAPER_VIEWS,
        "finetune.view": None,
        "svm.whole_photo": False,
    },
    "tuned": {
        "cams.views": [DINO],
        "select.net": False,
        "regions.mode": "crop",
        "regions.threshold": 0.3,
        "regions.views": [DINO_B],
        "finetune.view": DINO_B,
        "svm.whole_photo": False,
    },
}
