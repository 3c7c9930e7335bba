"""SOAP (Vyas et al., 2024): Adam in the eigenbases of each matrix's gradients."""

from typing import Any

import torch
from torch import Tensor

BLOCK = 512  # a longer side is cut into blocks, each with a basis of its own
LEAST_SIDE = 16  # below it, as for biases, plain Adam does
MOMENTUM, VARIANCE, COVARIANCE = 0.93, 0.98, 0.98
MEASURE_EVERY, REFRESH_EVERY = 2, 30  # steps


def blocks(matrix: Tensor) -> list[Tensor]:
    matrix = torch.atleast_2d(matrix)
    rows, columns = (-(-side // BLOCK) for side in matrix.shape)
    return [block for band in matrix.chunk(rows) for block in band.chunk(columns, 1)]


class Soap(torch.optim.Optimizer):
    """Its groups have a `lr` and a `weight_decay`."""

    def __init__(self, groups: list[dict[str, Any]]) -> None:
        super().__init__(groups, {"lr": 0.0, "weight_decay": 0.0})

    @torch.no_grad()
    def step(self, closure: None = None) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None:  # as when the teacher has heard none of a step's takes
                    continue
                state = self.state[weight]
                state["count"] = state.get("count", 0) + 1
                weight.mul_(1 - group["lr"] * group["weight_decay"])
                for n, gradient in enumerate(blocks(weight.grad)):
                    direction = _direction(
                        state.setdefault(f"block{n}", {}), gradient, state["count"]
                    )
                    blocks(weight)[n].sub_(direction, alpha=group["lr"])


def _direction(state: dict[str, Tensor], gradient: Tensor, count: int) -> Tensor:
    """The moments are kept in the bases `left` and `right`."""
    if count == 1:
        state["mean"], state["variance"] = torch.zeros(2, *gradient.shape)
    if min(gradient.shape) < LEAST_SIDE:
        return _adam(state, gradient, count)
    if count == 1:
        for side, size in zip(("left", "right"), gradient.shape, strict=True):
            state[side], state[f"{side} covariance"] = torch.eye(size), torch.zeros(size, size)
    if count % MEASURE_EVERY == 0:
        state["left covariance"].addmm_(gradient, gradient.T, beta=COVARIANCE)
        state["right covariance"].addmm_(gradient.T, gradient, beta=COVARIANCE)
    if count % REFRESH_EVERY == 0:
        left = torch.linalg.eigh(state["left covariance"]).eigenvectors
        right = torch.linalg.eigh(state["right covariance"]).eigenvectors
        down, across = left.T @ state["left"], state["right"].T @ right
        state["mean"] = down @ state["mean"] @ across
        state["variance"] = down.square() @ state["variance"] @ across.square()
        state["left"], state["right"] = left, right
    turned = state["left"].T @ gradient @ state["right"]
    return state["left"] @ _adam(state, turned, count) @ state["right"].T


def _adam(state: dict[str, Tensor], gradient: Tensor, count: int) -> Tensor:
    state["mean"].lerp_(gradient, 1 - MOMENTUM)
    state["variance"].mul_(VARIANCE).addcmul_(gradient, gradient, value=1 - VARIANCE)
    unbias = (1 - VARIANCE**count) ** 0.5 / (1 - MOMENTUM**count)
    return unbias * state["mean"] / (state["variance"].sqrt() + 1e-10)
