"""What the fitting of all three networks shares: the options, the loop, and the files of weights."""

import argparse
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn

from livestyle.beats import network

Batch = tuple[Tensor, Tensor, Tensor]


def options(description: str, steps: int) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("--steps", type=int, default=steps)
    parser.add_argument("--start", type=Path, help="weights to go on from")
    parser.add_argument("--mean", action="store_true", help="save the mean of those weights and the new")
    parser.add_argument("--folder", type=Path, default=Path(network.__file__).parent)
    return parser


def save(model: nn.Module, path: Path, others: dict[str, np.ndarray]) -> None:
    """Writes the weights, or their mean with `others`, which does better on new music than either."""
    arrays = {}
    for name, layer in model.named_children():
        if isinstance(layer, nn.LSTM):
            arrays[f"{name}.memory"] = layer.weight_hh_l0.T
            arrays[f"{name}.weights"] = layer.weight_ih_l0.T
            arrays[f"{name}.bias"] = layer.bias_ih_l0 + layer.bias_hh_l0
        elif isinstance(layer, nn.Linear):
            arrays[f"{name}.weights"], arrays[f"{name}.bias"] = layer.weight.T, layer.bias
    own = {name: values.detach().contiguous().numpy() for name, values in arrays.items()}
    means = {name: (values + others.get(name, values)) / 2 for name, values in own.items()}
    np.savez(path, **{name: values.astype(np.float16) for name, values in means.items()})


@torch.no_grad()
def load(model: nn.Module, path: Path) -> None:
    arrays = {name: torch.from_numpy(values) for name, values in np.load(path).items()}
    for name, layer in model.named_children():
        if isinstance(layer, nn.LSTM | nn.Linear):
            weights, bias = arrays[f"{name}.weights"].T, arrays[f"{name}.bias"]
            is_lstm = isinstance(layer, nn.LSTM)
            values = [weights, arrays[f"{name}.memory"].T, bias, 0 * bias] if is_lstm else [weights, bias]
            for parameter, value in zip(layer.parameters(), values, strict=True):
                parameter.copy_(value)


def fit(
    name: str,
    arguments: argparse.Namespace,
    new_model: Callable[[int], nn.Module],
    batches: Callable[[str, int], Iterator[Batch]],
    losses: Callable[[nn.Module, Batch], Tensor],
    weight_decay: float,
) -> None:
    """Fits a model, which is made from the number of signs. `batches` takes a split and a seed."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(0)
    train, dev = batches("train", 1 if arguments.start else 0), batches("dev", 0)
    checks = [next(dev) for _ in range(16)]
    model = new_model(checks[0][0].shape[2])
    if arguments.start:
        load(model, arguments.start)
    others = dict(np.load(arguments.start)) if arguments.start and arguments.mean else {}
    optimiser = torch.optim.AdamW(
        model.parameters(), weight_decay=weight_decay, betas=(0.9, 0.98), fused=True
    )
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        4e-3 if arguments.start else 6e-3,
        arguments.steps,
        pct_start=0.05,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for step, batch in zip(range(1, arguments.steps + 1), train, strict=False):
        optimiser.zero_grad()
        losses(model, batch).sum().backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        if step % 250 == 0 or step == arguments.steps:
            with torch.no_grad():
                found = [losses(model.eval(), batch) for batch in checks]
            model.train()
            dev_losses = torch.stack(found).mean(dim=0).numpy().round(3)
            print(f"step {step}, {time.process_time():.0f} s: dev losses {dev_losses}", flush=True)
            save(model, arguments.folder / f"{name}.npz", others)
