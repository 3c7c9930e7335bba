"""Cuts most of the units out of each feed-forward block, which is where the encoder's time goes."""

from collections import deque
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from training.encoder import FEED_WIDTH, Encoder, Layer

RIDGE = 1e-3  # as a share of the units' mean variance


@torch.no_grad()
def narrow(encoder: Encoder, listening: Iterator[object]) -> None:
    """Going through `listening` runs the encoder over some minutes of speech."""
    seen: dict[nn.Module, list[Tensor]] = {layer.shrink: [] for layer in encoder.layers}
    hooks = [
        module.register_forward_pre_hook(lambda module, args: seen[module].append(args[0]))
        for module in seen
    ]
    deque(listening, maxlen=0)
    for hook in hooks:
        hook.remove()
    for layer in encoder.layers:
        _narrow_layer(layer, torch.cat(seen[layer.shrink]).flatten(0, 1).float())


def _narrow_layer(layer: Layer, units: Tensor) -> None:
    """Drops the least useful unit again and again, and refits the rest to make up for it."""
    mean, covariance = units.mean(0), units.T.cov().double()
    identity = torch.eye(len(mean))
    inverse = torch.linalg.inv(covariance + RIDGE * covariance.diag().mean() * identity).float()
    weight, kept = layer.shrink.weight.clone(), torch.ones(len(mean), dtype=torch.bool)
    scale = 1 / (units @ weight.T).var(0)  # or a few huge outputs would decide alone
    for _ in range(len(mean) - FEED_WIDTH):
        unit = (scale @ weight.square() / inverse.diag()).where(kept, torch.inf).argmin()
        row = inverse[unit] / inverse[unit, unit]
        weight.addr_(weight[:, unit].clone(), row, alpha=-1)
        inverse.addr_(inverse[:, unit].clone(), row, alpha=-1)
        kept[unit] = False
    layer.shrink.bias += layer.shrink.weight @ mean - weight[:, kept] @ mean[kept]
    layer.shrink.weight = nn.Parameter(weight[:, kept])
    layer.expand.weight = nn.Parameter(layer.expand.weight[kept])
    layer.expand.bias = nn.Parameter(layer.expand.bias[kept])
