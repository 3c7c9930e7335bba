"""Cuts an encoder down to a smaller shape, and refits what is left to make up for it."""

from collections import defaultdict, deque
from collections.abc import Iterator

import torch
from torch import Tensor, nn

from training.encoder import HEADS, WIDTH, Encoder, Layer, Shape

RIDGE = 1e-3  # as a share of the mean variance


@torch.no_grad()
def narrow(encoder: Encoder, shape: Shape, listening: Iterator[object]) -> None:
    """Going through `listening` runs the encoder over some minutes of speech."""
    seen: dict[nn.Module, list[Tensor]] = defaultdict(list)
    hooks = [
        module.register_forward_pre_hook(lambda module, args: seen[module].append(args[0]))
        for module in encoder.modules()
        if isinstance(module, nn.Linear)
    ]
    deque(listening, maxlen=0)
    for hook in hooks:
        hook.remove()

    def inputs(module: nn.Module) -> Tensor:
        return torch.cat([rows.flatten(0, -2) for rows in seen.pop(module)]).float()

    _drop_units(encoder.conv1, encoder.conv2, inputs(encoder.conv2), shape.channels)
    for layer in encoder.layers:
        _drop_units(layer.expand, layer.shrink, inputs(layer.shrink), shape.feed)
        if shape.head < layer.head_width:
            _narrow_heads(layer, inputs(layer.project), inputs(layer.merge), shape.head)


def _replace(linear: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    linear.weight, linear.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias)
    linear.out_features, linear.in_features = weight.shape


def _ridged(covariance: Tensor) -> Tensor:
    return covariance.double() + RIDGE * covariance.diag().mean() * torch.eye(len(covariance))


def _drop_units(maker: nn.Linear, user: nn.Linear, inputs: Tensor, count: int) -> None:
    """Drops the least useful unit again and again. A convolution uses each once for every tap."""
    taps = user.in_features // maker.out_features
    units = inputs[:, : maker.out_features]
    inverse = torch.linalg.inv(_ridged(units.T.cov())).float()
    weight = user.weight.reshape(WIDTH * taps, -1).clone()
    kept = torch.ones(maker.out_features, dtype=torch.bool)
    outputs = user(inputs)
    scale = 1 / outputs.var(0).repeat_interleave(taps)  # or a few huge outputs would decide alone
    for _ in range(len(kept) - count):
        unit = (scale @ weight.square() / inverse.diag()).where(kept, torch.inf).argmin()
        row = inverse[unit] / inverse[unit, unit]
        weight.addr_(weight[:, unit].clone(), row, alpha=-1)
        inverse.addr_(inverse[:, unit].clone(), row, alpha=-1)
        kept[unit] = False
    weight = weight[:, kept].reshape(WIDTH, -1)
    _replace(user, weight, outputs.mean(0) - weight @ inputs.mean(0)[kept.repeat(taps)])
    _replace(maker, maker.weight[kept], maker.bias[kept])


def _shared_axes(first: Tensor, second: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """For vectors with these second moments, the projections that best keep their dot product."""
    roots = [torch.linalg.cholesky(_ridged(moments)) for moments in (first, second)]
    left, sizes, right = torch.linalg.svd(roots[0].T @ roots[1])
    axes = [
        side[:count] @ root.inverse() for side, root in zip((left.T, right), roots, strict=True)
    ]
    return tuple((sizes[:count, None].sqrt() * each).float() for each in axes)


def _narrow_heads(layer: Layer, inputs: Tensor, attended: Tensor, count: int) -> None:
    """Keeps the axes that matter most to each head's logits, and to its share of the output."""
    projected = layer.project(inputs).unflatten(1, (3, HEADS, -1)).permute(1, 2, 0, 3)
    outputs = layer.merge(attended)
    values = attended.unflatten(1, (HEADS, -1)).transpose(0, 1)
    merges = layer.merge.weight.unflatten(1, (HEADS, -1)).transpose(0, 1)
    heads, merging = [], []
    for queries, keys, value, merge in zip(*projected[:2], values, merges, strict=True):
        scaled = merge / outputs.std(0)[:, None]
        value_axes, merge_axes = _shared_axes(value.T.cov(), scaled.T @ scaled, count)
        # Values of one size suit the eight-bit products.
        sizes = (value @ value_axes.T).std(0)[:, None] / value.std()
        matching = _shared_axes(queries.T @ queries / len(queries), keys.T.cov(), count)
        heads.append((*matching, value_axes / sizes))
        merging.append(merge @ (merge_axes * sizes).T)
    turn = torch.block_diag(*(axes for kind in zip(*heads, strict=True) for axes in kind))
    _replace(layer.project, turn @ layer.project.weight, turn @ layer.project.bias)
    weight = torch.cat(merging, 1)
    mean = turn[-HEADS * count :, -attended.shape[1] :] @ attended.mean(0)
    _replace(layer.merge, weight, outputs.mean(0) - weight @ mean)
