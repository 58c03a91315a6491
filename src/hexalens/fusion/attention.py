"""Cross-modal sampling attention: each token looks at a few of the other modality's tokens."""

import torch
from torch import Tensor, nn

from hexalens.fusion.adapters import CHANNELS, PHOTO_GRID, SOUND_GRID
from hexalens.fusion.eam import resize_norm

_WIDTH = 64
JOINT_FEATURES = 4 * _WIDTH


def sampled_attention(scores: Tensor, top_k: int, generator: torch.Generator | None) -> Tensor:
    """Softmax over `top_k` keys for each query, and 0 for the rest.

    With a generator the keys are drawn in proportion to their attention (Gumbel top-k);
    without one they are the best. scores: (..., query, key)
    """
    if not top_k:
        return torch.full_like(scores, 1 / scores.shape[-1])
    ranks = scores.detach()
    if generator is not None:
        uniform = torch.rand(scores.shape, generator=generator).to(scores.device)
        ranks = ranks - uniform.clamp_min(1e-12).log().neg().log()
    chosen = ranks.topk(min(top_k, scores.shape[-1]), dim=-1).indices
    return torch.zeros_like(scores).scatter(-1, chosen, scores.gather(-1, chosen).softmax(dim=-1))


class SamplingAttention(nn.Module):
    def __init__(self, top_k: int) -> None:
        super().__init__()
        self.top_k = top_k
        self.from_photo = nn.Linear(CHANNELS, 3 * _WIDTH)
        self.from_sound = nn.Linear(CHANNELS, 3 * _WIDTH)

    def forward(
        self, photo: Tensor, sound: Tensor, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """The pairs' joint features, (pair, 256), and their attention marginal M^c, (pair, 64, 64).

        M^c is the attention that each cell receives, with the two grids laid over each other.
        photo: (pair, 512, 8, 8); sound: (pair, 512, 8, 4)
        """
        seen = self.from_photo(photo.flatten(2).mT).chunk(3, dim=-1)
        heard = self.from_sound(sound.flatten(2).mT).chunk(3, dim=-1)
        joint, marginals = [], []
        for (query, _, own), (_, key, value), grid in (
            (seen, heard, SOUND_GRID),
            (heard, seen, PHOTO_GRID),
        ):
            attention = sampled_attention(query @ key.mT / _WIDTH**0.5, self.top_k, generator)
            attended = attention @ value
            joint += [attended.mean(dim=1), (own * attended).mean(dim=1)]
            marginals.append(resize_norm(attention.mean(dim=1).unflatten(1, grid)))
        return torch.cat(joint, dim=1), torch.stack(marginals).mean(dim=0)
