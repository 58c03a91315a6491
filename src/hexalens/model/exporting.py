"""A photo model that takes one pass and no gradient, written whole as one ONNX graph."""

import logging
import warnings
from pathlib import Path

import torch
from torch import Tensor, nn

from hexalens.model.manifest import PhotoPart
from hexalens.model.photo import PhotoModel, explain
from hexalens.photo.backbones import Backbone, ViTBackbone
from hexalens.photo.pixels import SIDE, TOKEN_GRID


def in_one_pass(folder: Path, part: PhotoPart) -> PhotoModel | None:
    """The model, if it can be exported.

    A crop or a mask takes a second pass, Eigen a solver, and a view with a head a gradient.
    """
    if part.looking.mode != "pool" or part.looking.net:
        return None
    photo = PhotoModel(lambda: folder, part, "cpu")
    return photo if all(map(_traceable, photo.seeing.backbones.values())) else None


def _traceable(backbone: Backbone) -> bool:
    """ONNX pools a grid only by a whole factor."""
    if backbone.has_head or not isinstance(backbone, ViTBackbone):
        return False
    return backbone.model.patch_embed.grid_size[0] % TOKEN_GRID == 0


class _Whole(nn.Module):
    def __init__(self, photo: PhotoModel) -> None:
        super().__init__()
        self.seeing, self.svm = photo.seeing, photo.svm

    def forward(self, pixels: Tensor, shown: Tensor) -> dict[str, Tensor]:
        """shown: (1,) the class whose evidence is wanted, or -1 for the best"""
        sight = self.seeing(pixels, (), True)
        logits = self.svm(sight["features"])
        classes = torch.where(shown < 0, logits.argmax(dim=1), shown)
        return {
            "logits": logits,
            "familiarity": self.svm.familiarity(sight["features"]),
            "evidence": explain(self.svm, sight, classes),
            **{name: part for name, part in sight.items() if not name.startswith("cells")},
        }


def write_onnx(photo: PhotoModel, path: Path) -> None:
    """For one photo at a time, since int8 scales by batch: an answer would hang on others."""
    whole = _Whole(photo).eval()
    example = torch.zeros(1, SIDE, SIDE, 3, dtype=torch.uint8), torch.tensor([-1])
    with warnings.catch_warnings(action="ignore"), torch.no_grad():
        torch.onnx.export(
            whole,
            example,
            path,
            input_names=["pixels", "shown"],
            output_names=list(whole(*example)),
            opset_version=20,
            dynamo=False,
        )


def write_int8(source: Path, target: Path) -> None:
    """Only the backbone's linear layers. The classifier and the maps stay in float32."""
    import onnx
    import onnxruntime
    from onnxruntime.quantization import quantize_dynamic

    logging.disable(logging.WARNING)  # Its advice to preprocess, which goes to the root logger.
    # Folded first: the last block's weights are used twice, and so are no constants as exported.
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.optimized_model_filepath = str(target)
    onnxruntime.InferenceSession(
        source, options, ["CPUExecutionProvider"], disabled_optimizers=["MatMulAddFusion"]
    )
    graph = onnx.load(target)
    linear = [node.name for node in graph.graph.node if node.name.startswith("/seeing/")]
    # The reduced range keeps AVX2's 16-bit sums from overflowing, so all processors agree.
    quantize_dynamic(graph, target, ["MatMul"], True, True, nodes_to_quantize=linear)
    logging.disable(logging.NOTSET)
