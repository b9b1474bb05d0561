"""The kernel's hidden Markov model, restated in PyTorch so that it can be fitted by gradient descent."""

import numpy as np
import torch
from torch import Tensor, nn

from livestyle.harmony.tables import in_all_keys

HIDDEN = 32
STRENGTHS = 3
FAINT = 0.01


class Chain(nn.Module):
    def __init__(self, planes: int, contexts: int, kinds: int, change: float) -> None:
        super().__init__()
        self.by_class = nn.Parameter(0.15 * torch.randn(planes, 12, HIDDEN))
        self.by_context = nn.Parameter(0.1 * torch.randn(contexts, HIDDEN))
        self.output = nn.Parameter(0.05 * torch.randn(kinds, HIDDEN))
        self.change = nn.Parameter(torch.full((STRENGTHS,), change).logit())
        self.moves = nn.Parameter(torch.zeros(kinds, kinds, 12))

    def forward(self, planes: Tensor, context: Tensor, skipped: Tensor) -> tuple[Tensor, Tensor]:
        """Return the beliefs [example, beat, state], given the past and given everything."""
        rotations = torch.stack([self.by_class.roll(root, 1) for root in range(12)], 2)
        hidden = (planes * (planes > FAINT)).flatten(2) @ rotations.flatten(0, 1).flatten(1)
        hidden = hidden.unflatten(2, (12, HIDDEN)) + (context @ self.by_context)[:, :, None]
        scores = (hidden.relu() @ self.output.T).transpose(2, 3).flatten(2)
        scores = (scores - scores.amax(2, keepdim=True)).clamp(min=-25) * ~skipped[..., None]
        changes = (context[..., :STRENGTHS] @ self.change.sigmoid() * ~skipped)[..., None]
        steps, moves = (
            list(zip(scores.exp().unbind(1), changes.unbind(1), strict=True)),
            in_all_keys(self._moves()),
        )
        belief = future = torch.full_like(scores[:, 0], 1 / scores.shape[2])
        past, futures = [], []
        for likelihood, change in steps:
            belief = _scaled((torch.lerp(belief, belief @ moves, change) + 1e-12) * likelihood)
            past.append(belief)
        for likelihood, change in reversed(steps):
            futures.append(future)
            future = _scaled(future * likelihood)
            future = torch.lerp(future, future @ moves.T, change) + 1e-12
        filtered = torch.stack(past, 1)
        return filtered, _scaled(filtered * torch.stack(futures[::-1], 1))

    def _moves(self) -> Tensor:
        return self.moves.flatten(1).softmax(1).view_as(self.moves)

    def tables(self, name: str) -> dict[str, np.ndarray]:
        found = {
            "by_class": self.by_class.flatten(0, 1),
            "by_context": self.by_context,
            "output": self.output,
            "change": self.change.sigmoid(),
            "moves": self._moves(),
        }
        return {f"{name}_{part}": table.detach().numpy() for part, table in found.items()}


def _scaled(weights: Tensor) -> Tensor:
    return weights / weights.sum(-1, keepdim=True)
