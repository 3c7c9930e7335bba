"""An ERN as the decoder needs it: a weight for every sound at every site."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from phonograde_common.notation import rule_at
from phonograde_common.phones import NO_PHONE, SYMBOLS, Pronunciation, phone_id
from phonograde_protos.v1.ern_compiler_pb2 import Ern, Network
from phonograde_recognizer.features import Floats

# Rules are priors, not a fence: any error is possible at these weights, which rules add to.
OPEN_SUBSTITUTION = 0.05
OPEN_DELETION = 0.05
OPEN_INSERTION = 0.02
CLOSED = 1e-30  # stands for zero, but leaves a path through any audio

# What a path says at one site is `first + SOUNDS * second`, each a phone id or NO_PHONE.
SOUNDS = len(SYMBOLS)
SAYINGS = [
    tuple(SYMBOLS[n] for n in (first, second) if n)
    for second in range(SOUNDS)
    for first in range(SOUNDS)
]


@dataclass(frozen=True)
class Sites:
    """The network of one pronunciation. Site 2i + 1 is phone i, site 2i the gap before."""

    canonical: Pronunciation
    right: list[int]  # the canonical sound of each site
    weights: Floats  # (sites, SOUNDS)
    pairs: NDArray[np.float64]  # the arcs that say two phones: rows of site, sound and weight
    rules: dict[tuple[int, int], str]  # by site and sound

    def spell(self, path: list[int]) -> tuple[list[str], list[str]]:
        """The phones and the rules of a path."""
        phones: list[str] = []
        rules = []
        for site, (sound, right) in enumerate(zip(path, self.right, strict=False)):
            if sound != right:
                phones += SAYINGS[sound]
                rules.append(
                    self.rules.get((site, sound)) or rule_at(self.canonical, site, SAYINGS[sound])
                )
            elif sound:
                phones.append(self.canonical[site // 2])
        return phones, rules

    def closed_weights(self) -> Floats:
        """The weights with no open arcs."""
        listed = self.weights == 1
        for site, sound in self.rules:
            if sound < SOUNDS:
                listed[site, sound] = True
        return np.where(listed, self.weights, np.float32(CLOSED))


@dataclass(frozen=True)
class WordNetworks:
    variants: tuple[Sites, ...]
    guessed: bool


def _sites(network: Network) -> Sites:
    canonical = tuple(network.canonical)
    right = [NO_PHONE] * (2 * len(canonical) + 1)
    right[1::2] = map(phone_id, canonical)
    weights = np.full((len(right), SOUNDS), OPEN_INSERTION, np.float32)
    weights[1::2] = OPEN_SUBSTITUTION
    weights[1::2, NO_PHONE] = OPEN_DELETION
    rules, pairs = {}, []
    arcs = network.sites, network.first_phones, network.second_phones, network.weights
    for rule, site, first, second, weight in zip(network.rules, *arcs, strict=True):
        rules[site, first + SOUNDS * second] = rule
        if second:
            pairs.append((site, first + SOUNDS * second, weight))
        else:
            weights[site, first] = min(weights[site, first] + weight, 1)
    weights[range(len(right)), right] = 1
    return Sites(canonical, right, weights, np.array(pairs, float).reshape(-1, 3), rules)


@lru_cache(maxsize=4096)
def unpack(serialised: bytes) -> WordNetworks:
    ern = Ern.FromString(serialised)
    return WordNetworks(tuple(map(_sites, ern.networks)), ern.guessed)
