"""The SVM as it is served: a small differentiable module. `training.py` fits it."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from hexalens.classify.novelty import familiarity


def to_sphere(features: Tensor, centre: Tensor | float, widths: Sequence[int]) -> Tensor:
    """Centre each block of columns and give all blocks the same length, 1 in all."""
    blocks = (features - centre).split(list(widths), dim=1)
    return torch.cat([functional.normalize(b, dim=1) for b in blocks], dim=1) / len(blocks) ** 0.5


def rbf(cosines: Tensor) -> Tensor:
    """`exp(-|x - y|^2 / 2)` for points of unit length, from their cosines."""
    return torch.exp(cosines - 1)


def soften(scores: Tensor) -> Tensor:
    """asinh of each class's lead over the mean class: far past the margin, more says little."""
    leads = scores - scores.mean(dim=1, keepdim=True)
    return leads.sign() * (leads.abs() + (leads.square() + 1).sqrt()).log()


class KernelSVM(nn.Module):
    """A least-squares SVM with an RBF kernel, whose outputs are calibrated logits.

    A row of features is several blocks side by side, one per view, of the given `widths`.
    """

    centre: Tensor
    landmarks: Tensor
    weights: Tensor
    temperature: Tensor
    anchors: Tensor
    references: Tensor

    def __init__(self, widths: Sequence[int], state: dict[str, Tensor]) -> None:
        """state: centre (feature,), landmarks (landmark, feature), weights (landmark, class),
        temperature (), and compared (), how many blocks familiarity looks at"""
        super().__init__()
        self.widths = tuple(widths)
        for name in ("centre", "landmarks", "weights", "temperature"):
            self.register_buffer(name, state[name].float().contiguous())
        self.register_buffer("compared", state["compared"])
        self._compared = self.widths[: int(state["compared"])]
        anchors = to_sphere(self.landmarks, self.centre, widths)
        self.register_buffer("anchors", anchors, persistent=False)
        self.register_buffer("references", self.directions(self.landmarks), persistent=False)

    def forward(self, features: Tensor) -> Tensor:
        return soften(rbf(self._cosines(features)) @ self.weights) / self.temperature

    def familiarity(self, features: Tensor) -> Tensor:
        return familiarity(self.directions(features) @ self.references.T)

    def directions(self, features: Tensor) -> Tensor:
        """Not centred, or a stranger near the mean of all photos would look like any of them."""
        return to_sphere(features[:, : sum(self._compared)], 0, self._compared)

    def gradients(self, features: Tensor, classes: Tensor) -> tuple[Tensor, ...]:
        """For each block, the direction in which each row's class gains on the mean class.

        A block's length is held fixed. Otherwise the gradient is at right angles to the feature,
        and half of any photo seems to speak against its answer.
        """
        margins = self.weights.T[classes] - self.weights.mean(dim=1)
        return ((rbf(self._cosines(features)) * margins) @ self.anchors).split(self.widths, 1)

    def _cosines(self, features: Tensor) -> Tensor:
        return to_sphere(features, self.centre, self.widths) @ self.anchors.T
