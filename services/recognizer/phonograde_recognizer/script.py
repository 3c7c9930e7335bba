"""A prompt as a graph: nodes between the words, joined by a chain for each pronunciation."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phonograde_common.cache import ErnCache, Shared
from phonograde_common.entries import distinct_entries
from phonograde_common.errors import InputError
from phonograde_common.packs import resolve
from phonograde_common.prompts import SpokenWord, Token
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, RulePack
from phonograde_recognizer.features import Floats
from phonograde_recognizer.peers import CompilerPeer
from phonograde_recognizer.sites import Sites, WordNetworks, unpack

MAX_STATES = 1_000_000
Ints = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Slot:
    """One word of one way to read a token."""

    token: int
    reading: int
    position: int
    word: SpokenWord
    networks: WordNetworks


class Graph(NamedTuple):
    """Chains and nodes are in the order of their tokens."""

    sources: Ints  # each chain's first node
    targets: Ints
    rows: Ints  # where its sites start in `weights`
    states: Ints  # where they start among the follower's states, with one more entry for the end
    weights: Floats
    token_chains: Ints  # each token's first chain, with one more entry for the end
    token_nodes: Ints  # the node before each token, and the node after the last


class Script:
    def __init__(
        self, tokens: Sequence[Token], networks: Mapping[SpokenWord, WordNetworks]
    ) -> None:
        self.tokens = tokens
        self.readings: list[list[list[Slot]]] = []
        self.chains: list[tuple[Slot, Sites]] = []
        ends: list[tuple[int, int]] = []
        token_chains, token_nodes = [0], [0]
        for number, token in enumerate(tokens):
            before = inner = token_nodes[-1]
            after = before + 1 + sum(len(words) - 1 for words in token.readings)
            self.readings.append([])
            for reading, words in enumerate(token.readings):
                nodes = [before, *range(inner + 1, inner + len(words)), after]
                inner += len(words) - 1
                slots = [Slot(number, reading, n, w, networks[w]) for n, w in enumerate(words)]
                self.readings[-1].append(slots)
                for slot in slots:
                    for sites in slot.networks.variants:
                        self.chains.append((slot, sites))
                        ends.append((nodes[slot.position], nodes[slot.position + 1]))
            token_chains.append(len(self.chains))
            token_nodes.append(after)

        states = np.cumsum([0, *(len(sites.right) for _, sites in self.chains)], dtype=np.int32)
        if states[-1] > MAX_STATES:
            raise InputError("the prompt takes too long to say: split it")
        distinct = {id(sites): sites.weights for _, sites in self.chains}
        offsets = np.cumsum([0, *map(len, distinct.values())]).tolist()
        rows = dict(zip(distinct, offsets, strict=False))
        self.graph = Graph(
            np.array([source for source, _ in ends], np.int32),
            np.array([target for _, target in ends], np.int32),
            np.array([rows[id(sites)] for _, sites in self.chains], np.int32),
            states,
            np.concatenate(list(distinct.values())),
            np.array(token_chains, np.int32),
            np.array(token_nodes, np.int32),
        )


class Scripts:
    """Makes scripts, with networks from memory, from Redis, or else from the compiler."""

    def __init__(self, compiler: CompilerPeer, shared: Shared | None = None) -> None:
        self.compiler = compiler
        self.cache = ErnCache(shared)

    def make(self, tokens: Sequence[Token], rules: RulePack) -> Script:
        entries = distinct_entries(tokens)
        erns = self.cache.fetch(
            resolve(rules),
            list(entries.values()),
            lambda new: self.compiler.compile(CompileRequest(rules=rules, entries=new)).erns,
        )
        return Script(tokens, dict(zip(entries, map(unpack, erns), strict=True)))
