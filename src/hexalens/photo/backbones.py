"""timm's ResNet, ViT and Swin, each cut in two at the layer that a CAM looks at.

The trunk holds nearly all the arithmetic and runs without a graph. The tail leads from the
target layer to the feature vector, and is all that a gradient has to cross.
"""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import timm
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file, save_file
from timm.models import ResNet, SwinTransformer, VisionTransformer
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from hexalens.device import fast_arithmetic, keep_freed_memory, pixel_batch
from hexalens.errors import HexalensError, PassingError
from hexalens.photo.covariance import covariance
from hexalens.photo.maps import normalise
from hexalens.photo.pixels import SIDE, TOKEN_GRID


class Pass(NamedTuple):
    """What one pass leaves behind. `hidden` and `target` are in the backbone's own layout."""

    hidden: Tensor
    target: Tensor
    feature: Tensor

    def detach(self) -> "Pass":
        return Pass(*(tensor.detach() for tensor in self))


class Network(nn.Module):
    """A timm model, and the scaling that it expects of its input."""

    mean: Tensor
    std: Tensor

    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model.eval()
        for name in ("mean", "std"):
            self.register_buffer(name, torch.tensor(model.pretrained_cfg[name]).view(3, 1, 1))

    def images(self, pixels: Sequence[NDArray[np.uint8]]) -> Tensor:
        """The model's input from squashed photos."""
        return self.scale(pixel_batch(pixels, self.mean.device))

    def scale(self, batch: Tensor) -> Tensor:
        return (batch.float().permute(0, 3, 1, 2) / 255 - self.mean) / self.std


class Backbone(Network):
    """A frozen timm model. Subclasses say where each family is cut."""

    def __init__(self, model: Any) -> None:
        super().__init__(model.requires_grad_(False))
        self.has_head: bool = model.num_classes > 0

    def forward(self, images: Tensor) -> Tensor:
        return self.classify(self.tail(self.trunk(images)).feature)

    def trunk(self, images: Tensor) -> Tensor:
        with torch.no_grad(), fast_arithmetic(images.device):
            return self._trunk(images).float()

    def tail(self, hidden: Tensor) -> Pass:
        target = self._target(hidden)
        return Pass(hidden, target, self.feature(hidden, target))

    def feature(self, hidden: Tensor, target: Tensor) -> Tensor:
        return self.model.forward_head(self._final(target), pre_logits=True)

    def classify(self, feature: Tensor) -> Tensor:
        return self.model.get_classifier()(feature)

    def describe(self, seen: Pass) -> dict[str, Tensor]:
        """What the SVM gets of a pass: its `feature`, and from DINOv2 a `covariance`."""
        return {"feature": seen.feature}

    def tokens(self, hidden: Tensor) -> Tensor:
        """The last layer's features: (batch, channel, TOKEN_GRID, TOKEN_GRID)."""
        return functional.adaptive_avg_pool2d(self.to_grid(self._final(hidden)), TOKEN_GRID)

    def cells(self, seen: Pass) -> Tensor:
        """The last layer's features at their own grid, each weighted by its part in `feature`."""
        return self.to_grid(self._final(seen.hidden))

    def to_grid(self, target: Tensor) -> Tensor:
        """The Patch Transformation Layer: any layout to (batch, channel, height, width)."""
        channels_last = getattr(self.model, "output_fmt", "NCHW") == "NHWC"
        return target.permute(0, 3, 1, 2) if channels_last else target

    def class_attention(self, seen: Pass) -> Tensor:
        raise HexalensError(
            f"{self.model.pretrained_cfg['architecture']} has neither a classifier head nor a "
            "class token here, so it cannot locate an insect; choose weights with a head"
        )

    def _trunk(self, images: Tensor) -> Tensor:
        raise NotImplementedError

    def _target(self, hidden: Tensor) -> Tensor:
        return hidden

    def _final(self, hidden: Tensor) -> Tensor:
        return hidden


class ResNetBackbone(Backbone):
    """Target layer: the output of `layer4`."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        for parent in list(model.modules()):
            for (first, conv), (second, norm) in pairwise(list(parent.named_children())):
                if type(conv) is nn.Conv2d and type(norm) is nn.BatchNorm2d:
                    setattr(parent, first, fuse_conv_bn_eval(conv, norm))
                    setattr(parent, second, nn.Identity())
        model.to(memory_format=torch.channels_last)

    def _trunk(self, images: Tensor) -> Tensor:
        return self.model.forward_features(images.contiguous(memory_format=torch.channels_last))


class SwinBackbone(Backbone):
    """Target layer: the output of the last block."""

    def _trunk(self, images: Tensor) -> Tensor:
        return self.model.layers(self.model.patch_embed(images))

    def _final(self, hidden: Tensor) -> Tensor:
        return self.model.norm(hidden)


class ViTBackbone(Backbone):
    """Target layer: `norm1` of the last block, since past it only the class token is read.

    For the same reason the tail finishes that block for the class token alone.
    """

    def feature(self, hidden: Tensor, target: Tensor) -> Tensor:
        block = self.model.blocks[-1]
        weight, bias = self._projection(2)
        attended = torch.einsum("bhc,hdc->bhd", self._attend(target) @ target, weight) + bias
        token = block.attn.proj(block.attn.norm(attended.flatten(1)[:, None]))
        token = hidden[:, :1] + block.ls1(token)
        token = token + block.ls2(block.mlp(block.norm2(token)))
        return self.model.forward_head(self.model.norm(token), pre_logits=True)

    def describe(self, seen: Pass) -> dict[str, Tensor]:
        """Only without a head does the attention find the insect."""
        if self.has_head:
            return super().describe(seen)
        patches = seen.hidden[:, self.model.num_prefix_tokens :]
        patches = functional.layer_norm(patches, [self.model.embed_dim])
        varying = covariance(patches, self.class_attention(seen).flatten(1))
        return super().describe(seen) | {"covariance": varying.half()}

    def cells(self, seen: Pass) -> Tensor:
        return super().cells(seen) * normalise(self.class_attention(seen))[:, None]

    def to_grid(self, target: Tensor) -> Tensor:
        patches = target[:, self.model.num_prefix_tokens :]
        return patches.transpose(1, 2).unflatten(2, self.model.patch_embed.grid_size)

    def class_attention(self, seen: Pass) -> Tensor:
        return self.to_grid(self._attend(seen.target).mean(dim=1)[..., None])[:, 0]

    def _attend(self, target: Tensor) -> Tensor:
        """The class token's attention: (batch, head, token).

        Its one query is taken back through the keys' weights, so no token needs a key or a value.
        """
        (weight, bias), (keys, _) = self._projection(0), self._projection(1)
        query = torch.einsum("bc,hdc->bhd", target[:, 0], weight) + bias
        logits = torch.einsum("bhd,hdc->bhc", query, keys) @ target.transpose(1, 2)
        return (logits * self.model.blocks[-1].attn.scale).softmax(dim=-1)

    def _projection(self, part: int) -> tuple[Tensor, Tensor | float]:
        """The last block's weight (head, out, in) and bias of queries (0), keys (1) or values."""
        attn = self.model.blocks[-1].attn
        heads = (3, attn.num_heads, -1)
        bias = 0.0 if attn.qkv.bias is None else attn.qkv.bias.reshape(heads)[part]
        return attn.qkv.weight.reshape(*heads, attn.qkv.in_features)[part], bias

    def _trunk(self, images: Tensor) -> Tensor:
        tokens = self.model.norm_pre(self.model._pos_embed(self.model.patch_embed(images)))
        return self.model.blocks[:-1](tokens)

    def _target(self, hidden: Tensor) -> Tensor:
        return self.model.blocks[-1].norm1(hidden)

    def _final(self, hidden: Tensor) -> Tensor:
        with fast_arithmetic(hidden.device):
            return self.model.norm(self.model.blocks[-1](hidden)).float()


def cut(model: Any) -> Backbone:
    """Wrap a timm model, which is frozen and may be rewritten in place."""
    if isinstance(model, ResNet):
        return ResNetBackbone(model)
    if isinstance(model, SwinTransformer):
        return SwinBackbone(model)
    class_token = type(model) is VisionTransformer and model.global_pool == "token"
    if class_token and not any("k_norm" in name for name in model.state_dict()):
        return ViTBackbone(model)
    raise HexalensError(
        f"{model.pretrained_cfg['architecture']} cannot be a view: choose one of timm's "
        "ResNet, Swin or class-token ViT models (DINOv2 is one) with plain attention"
    )


def is_published(name: str) -> bool:
    architecture = name.partition(".")[0]
    names = timm.list_pretrained(f"{architecture}.*")
    return name in names or (name == architecture and bool(names))


def create_model(name: str, *, pretrained: bool, **options: Any) -> Any:
    """A timm model for square photos of `SIDE` pixels."""
    try:
        config = timm.get_pretrained_cfg(name)
        if config is not None and config.fixed_input_size:
            options["img_size"] = SIDE
        return timm.create_model(name, pretrained=pretrained, **options)
    except Exception as error:
        raise PassingError(
            f"cannot load the weights of {name}: {error}\n"
            "Check the name, and that huggingface.co can be reached the first time it is used."
        ) from error


def load_backbone(name: str, device: torch.device, weights: Path | None = None) -> Backbone:
    """With its published weights, or offline from a file that `save_weights` wrote."""
    keep_freed_memory()
    model = create_model(name, pretrained=weights is None)
    if weights:
        model.load_state_dict(load_file(weights))
    return cut(model).to(device)


def save_weights(model: nn.Module, path: Path) -> None:
    save_file({key: value.contiguous() for key, value in model.state_dict().items()}, path)


def scaling_of(name: str) -> dict[str, list[float]]:
    """The `mean` and `std` that published weights expect of their input."""
    config = timm.get_pretrained_cfg(name)
    return {key: list(getattr(config, key)) for key in ("mean", "std")}
