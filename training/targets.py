"""CTC over a graph of pronunciations, in which a phone may be only partly right.

A node's score on a frame is `right * log P(phone) + (1 - right) * log P(any other phone)`. So the
model is never taught to hear the expected phone where the experts did not, and stays free to say
what it heard instead.
"""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import torch
from numba import njit
from numpy.typing import NDArray
from torch import Tensor

from phonograde.tools.marks import MISPRONOUNCED_BELOW
from phonograde_common.phones import NO_PHONE, phone_id
from phonograde_ern_compiler.lexicon import pronunciations
from training.corpus import Utterance
from training.marks import RIGHT, phone_marks

SENTENCE_MARKS = ("accuracy", "fluency", "prosodic")
RATINGS = 2 + len(SENTENCE_MARKS)  # after the phone's mark and the word's gradation
DROP_WEIGHT = 0.1  # of leaving out a phone that may be missing


@dataclass(frozen=True)
class Target:
    """One expected phone. `NO_PHONE` with `right` 0 stands for any phone at all."""

    phone: int
    right: float = 1.0
    optional: bool = False
    ratings: tuple[float, ...] = (np.nan,) * RATINGS


@dataclass(frozen=True)
class Graph:
    """Node 0 is the opening blank. Every node also loops on itself."""

    phones: NDArray[np.int64]
    right: NDArray[np.float32]
    ratings: NDArray[np.float32]
    arcs: NDArray[np.float64]  # rows of source, destination and weight
    final: NDArray[np.float64]


def word_targets(utterance: Utterance, index: int, text: str) -> list[list[Target]]:
    """The targets of each accepted pronunciation of one word."""
    variants = pronunciations(text.lower())
    if not utterance.rated:
        unknown = [Target(NO_PHONE, 0.0, optional=n > len(text) // 2) for n in range(len(text))]
        return [[Target(phone_id(phone)) for phone in phones] for phones in variants] or [unknown]
    word = utterance.row["words"][index]
    sentence = [(np.mean(utterance.row[name]) - 7.5) / 1.5 for name in SENTENCE_MARKS]
    inserted = Counter(tuple(mark) for expert in word["insertions"] for mark in expert)
    alternatives = []
    for phones in variants or [tuple(word["phones"])]:
        targets = [
            Target(
                phone_id(phone),
                right=float(np.clip((mark - 0.4) / 1.5, 0, 1)),
                optional=mark < MISPRONOUNCED_BELOW,
                ratings=((RIGHT - mark) / 0.4, (word["gradation"] - 1.4) / 0.7, *sentence),
            )
            for phone, mark in zip(phones, phone_marks(word, phones), strict=True)
        ]
        for (place, phone), experts in sorted(inserted.items(), reverse=True):
            targets.insert(place, Target(phone_id(phone), optional=experts < 3))
        alternatives.append(targets)
    return alternatives


def build_graph(utterance: Utterance) -> Graph:
    blank = Target(NO_PHONE)
    nodes, arcs = [blank], []
    frontier = {0: 1.0}
    for index, text in enumerate(utterance.row["text"].split()):
        ends: dict[int, float] = {}
        for targets in word_targets(utterance, index, text):
            sources = frontier
            for target in targets:
                node = len(nodes)
                nodes += [target, blank]
                arcs += [(node, node + 1, 1.0)] + [
                    (source, node, weight)
                    for source, weight in sources.items()
                    if source % 2 == 0 or nodes[source].phone != target.phone
                ]
                passed = {source: weight * DROP_WEIGHT for source, weight in sources.items()}
                sources = {node: 1.0, node + 1: 1.0} | (passed if target.optional else {})
            ends |= sources
        frontier = ends
    arcs += [(node, node, 1.0) for node in range(len(nodes))]
    return Graph(
        np.array([node.phone for node in nodes]),
        np.array([node.right for node in nodes], np.float32),
        np.array([node.ratings for node in nodes], np.float32),
        np.array(arcs),
        np.array([frontier.get(node, 0.0) for node in range(len(nodes))]),
    )


@njit(nogil=True)
def forward_backward(
    likelihoods: NDArray[np.float64], arcs: NDArray[np.float64], final: NDArray[np.float64]
) -> tuple[NDArray[np.float64], float]:
    """The posterior of each node on each frame, and the graph's log likelihood."""
    frames, nodes = likelihoods.shape
    alpha = np.zeros((frames + 1, nodes))
    alpha[0, 0] = 1.0
    total = 0.0
    for t in range(frames):
        for arc in range(len(arcs)):
            alpha[t + 1, int(arcs[arc, 1])] += alpha[t, int(arcs[arc, 0])] * arcs[arc, 2]
        alpha[t + 1] *= likelihoods[t]
        scale = alpha[t + 1].sum()
        alpha[t + 1] /= scale
        total += np.log(scale)
    total += np.log((alpha[frames] * final).sum() + 1e-300)
    beta = final.copy()
    for t in range(frames - 1, -1, -1):
        alpha[t + 1] *= beta
        alpha[t + 1] /= alpha[t + 1].sum() + 1e-300
        ahead = beta * likelihoods[t]
        beta = np.zeros(nodes)
        for arc in range(len(arcs)):
            beta[int(arcs[arc, 0])] += ahead[int(arcs[arc, 1])] * arcs[arc, 2]
        beta /= beta.sum() + 1e-300
    return alpha[1:], total


def graph_loss(log_probs: Tensor, graph: Graph) -> tuple[Tensor, Tensor]:
    """The negative log likelihood of one take, and the posterior of each node on each frame."""
    spoken = log_probs[:, 1:].exp()
    others = torch.cat([spoken.sum(1, keepdim=True), spoken @ (1 - torch.eye(spoken.shape[1]))], 1)
    right = torch.from_numpy(graph.right)
    scores = right * log_probs[:, graph.phones]
    scores = scores + (1 - right) * (others + 1e-20).log()[:, graph.phones]
    likelihoods = scores.detach().double().exp().numpy()
    posterior, total = forward_backward(likelihoods, graph.arcs, graph.final)
    occupancy = torch.from_numpy(np.where(posterior > 1e-6, posterior, 0)).float()
    surrogate = -(occupancy * scores).sum()
    return surrogate - surrogate.detach() - total, occupancy
