"""The contract that every architecture keeps: our maps are the grad-cam package's maps."""

import copy

import numpy as np
import pytest
import pytorch_grad_cam as package
import torch

from hexalens.data.drawings import draw_insect
from hexalens.errors import HexalensError
from hexalens.photo.backbones import create_model, cut, load_backbone
from hexalens.photo.cams import locate
from hexalens.photo.maps import normalise, resize
from hexalens.photo.pixels import squash

PIXELS = [squash(draw_insect(species, np.random.default_rng(0))[0]) for species in (2, 4)]


def patches(prefix, side):
    return lambda tokens: tokens[:, prefix:].unflatten(1, (side, side)).permute(0, 3, 1, 2)


def last_norm(model):
    return model.blocks[-1].norm1


# Each family's real blocks, but few of them. Value: options, target layer, reshape.
ARCHITECTURES = {
    "resnet18": ({"channels": (8, 16, 24, 32)}, lambda m: m.layer4[-1], None),
    "resnet152": ({"layers": (1, 1, 2, 2)}, lambda m: m.layer4[-1], None),
    "vit_base_patch16_224": ({"depth": 2}, last_norm, patches(1, 14)),
    "vit_small_patch14_dinov2": ({"depth": 2}, last_norm, patches(1, 16)),
    "vit_small_patch14_reg4_dinov2": ({"depth": 2}, last_norm, patches(5, 16)),
    "swin_tiny_patch4_window7_224": (
        {"depths": (1, 1, 2, 2)},
        lambda m: m.layers[-1].blocks[-1],
        lambda tokens: tokens.permute(0, 3, 1, 2),
    ),
}


def build(name, classes=10, **options):
    """With norms and layer scales away from their starting values, where errors would hide."""
    torch.manual_seed(0)
    options = ARCHITECTURES[name][0] | options
    model = create_model(name, pretrained=False, num_classes=classes, **options).eval()
    for key, tensor in model.state_dict().items():
        if tensor.ndim == 1 and key.endswith(("weight", "gamma", "running_var")):
            tensor.uniform_(0.5, 1.5)
        elif key.endswith(("bias", "running_mean")):
            tensor.normal_(0, 0.05)
    return model, cut(copy.deepcopy(model))


def full_size(maps):
    return normalise(resize(maps, (224, 224))).numpy()


@pytest.mark.parametrize("name", ARCHITECTURES)
def test_maps_and_features_equal_the_reference(name):
    model, backbone = build(name)
    _, target, reshape = ARCHITECTURES[name]
    images = backbone.images(PIXELS)
    for method, reference in {
        "gradcam": package.GradCAM,
        "gradcam++": package.GradCAMPlusPlus,
    }.items():
        expected = reference(model, [target(model)], reshape)(images.contiguous(), targets=None)
        seen, maps = locate(backbone, images, method)
        assert expected.std() > 0.01
        np.testing.assert_allclose(full_size(maps), expected, atol=1e-3)

    with torch.no_grad():
        feature = model.forward_head(model.forward_features(images), pre_logits=True)
    torch.testing.assert_close(seen.feature, feature, atol=1e-3, rtol=1e-3)
    assert not any(tensor.requires_grad for tensor in seen)
    assert backbone.cells(seen).shape == (2, feature.shape[1], *maps.shape[1:])


@pytest.mark.parametrize(
    ("method", "reference"), [("scorecam", package.ScoreCAM), ("ablationcam", package.AblationCAM)]
)
def test_the_packages_other_methods_give_its_own_maps(method, reference):
    model, backbone = build("resnet18", stem_width=8, stem_type="deep")
    images = backbone.images(PIXELS)
    expected = reference(model, [model.layer4[-1]])(images, targets=None)
    assert expected.std() > 0.01
    np.testing.assert_allclose(full_size(locate(backbone, images, method)[1]), expected, atol=2e-3)


@pytest.mark.parametrize("method", ["scorecam", "ablationcam", "eigencam"])
@pytest.mark.parametrize(
    ("name", "options", "side"),
    [
        ("vit_base_patch16_224", {"embed_dim": 12, "num_heads": 2}, 14),
        ("swin_tiny_patch4_window7_224", {"embed_dim": 8, "num_heads": (1, 1, 1, 1)}, 7),
    ],
)
def test_the_other_methods_work_on_tokens(name, options, side, method):
    _, backbone = build(name, **options)
    _, maps = locate(backbone, backbone.images(PIXELS), method)
    assert maps.shape == (2, side, side)
    assert maps.amax() == pytest.approx(1, abs=1e-2)


def test_eigen_cam_is_hot_where_the_activations_are():
    _, backbone = build("resnet18")
    seen, maps = locate(backbone, backbone.images(PIXELS), "eigencam")
    for heat, total in zip(maps, seen.target.sum(dim=1), strict=True):
        assert np.corrcoef(heat.flatten(), total.flatten())[0, 1] > 0.3


def test_a_model_without_a_head_locates_by_class_token_attention():
    model, backbone = build("vit_small_patch14_reg4_dinov2", classes=0)
    attention = model.blocks[-1].attn
    attention.fused_attn = False
    caught = []
    attention.attn_drop.register_forward_hook(lambda _, __, weights: caught.append(weights))
    images = backbone.images(PIXELS)
    with torch.no_grad():
        model(images)
    expected = normalise(caught[0][:, :, 0, 5:].mean(dim=1).view(2, 16, 16))
    torch.testing.assert_close(locate(backbone, images, "gradcam")[1], expected, atol=1e-3, rtol=0)


def test_weights_that_do_not_load_are_an_error():
    with pytest.raises(HexalensError, match=r"cannot load the weights of resnet50\.no_such_tag"):
        load_backbone("resnet50.no_such_tag", torch.device("cpu"))


def test_other_families_are_refused():
    with pytest.raises(HexalensError, match="mobilenetv3_small_050 cannot be a view"):
        cut(create_model("mobilenetv3_small_050", pretrained=False))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ARCHITECTURES)
def test_cuda_agrees_with_the_cpu_and_never_waits_for_the_host(name):
    _, backbone = build(name)
    expected, expected_maps = locate(backbone, backbone.images(PIXELS), "gradcam")
    backbone.cuda()
    locate(backbone, backbone.images(PIXELS), "gradcam")
    torch.cuda.set_sync_debug_mode("error")
    try:
        seen, maps = locate(backbone, backbone.images(PIXELS), "gradcam")
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert torch.cosine_similarity(seen.feature.cpu(), expected.feature).min() > 0.999
    torch.testing.assert_close(maps.cpu(), expected_maps, atol=0.03, rtol=0)
