"""The state of a training run, in one safetensors file that is replaced after each epoch."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file
from torch import Tensor, nn
from torch.optim import Optimizer

from hexalens.progress import say


@dataclass
class Run:
    net: nn.Module
    optimizer: Optimizer
    fingerprint: str
    """Of the data and settings. A checkpoint of any others is not resumed."""
    best: dict[str, Tensor] = field(default_factory=dict)
    """The weights of the best epoch so far."""
    curves: list[dict[str, float]] = field(default_factory=list)

    def save(self, path: Path) -> None:
        parts = {"net": self.net.state_dict(), "best": self.best}
        parts |= {str(n): state for n, state in self.optimizer.state_dict()["state"].items()}
        tensors = {
            f"{part}/{name}": tensor.cpu().contiguous()
            for part, state in parts.items()
            for name, tensor in state.items()
        }
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(path.name + ".partial")
        notes = {"fingerprint": self.fingerprint, "curves": json.dumps(self.curves)}
        save_file(tensors, partial, notes)
        partial.replace(path)

    def resume(self, path: Path) -> None:
        """Go on from the checkpoint at `path`, if there is one of this run."""
        if not path.exists():
            return
        parts: dict[str, dict[str, Tensor]] = defaultdict(dict)
        try:
            with safe_open(path, "pt") as file:
                notes = file.metadata() or {}
                if notes.get("fingerprint") != self.fingerprint:
                    return
                for key in file.keys():  # noqa: SIM118 (not a dict)
                    part, name = key.split("/")
                    parts[part][name] = file.get_tensor(key).clone()
        except SafetensorError:
            say(f"The checkpoint {path} is damaged; training starts afresh.")
            return
        self.net.load_state_dict(parts.pop("net"))
        self.best = parts.pop("best")
        moments = {int(number): state for number, state in parts.items()}
        self.optimizer.load_state_dict(self.optimizer.state_dict() | {"state": moments})
        self.curves = json.loads(notes["curves"])
        say(f"Resuming after epoch {len(self.curves)}.")
