"""Follows the reader through the prompt: a banded Viterbi search with skips, repeats and extras.

The search sees each frame as either the onset of one phone or nothing new. A token passes through
a word site by site, and rests between words at a node, where it may also hear speech that is not
in the prompt, or jump to another node. A finished word leaves a link; the best token's links are
the words read so far. Work for a frame is bounded by the band, whatever the prompt's length.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numba import njit

from phonograde_recognizer.features import Floats
from phonograde_recognizer.script import Graph, Ints
from phonograde_recognizer.search import Table
from phonograde_recognizer.sites import SOUNDS

# Weights relative to saying the expected phone, which is 1.
PAUSE_IN_WORD = 0.88  # for each frame
EXTRA_OPENING = 0.15  # so that one stray phone is an insertion, and two are an extra
EXTRA_PHONE = 0.04  # below a substitution, so that a word said all wrong is still that word
SKIP = 0.1
REPEAT = 0.7
# A beginner's missing sounds are more often mumbled than skipped. Skips lose a factor of ten, and
# repeats of three, for each step by which the share of right phones is short of a fluent reader's.
FLUENT_SHARE, SHARE_STEP = 0.95, 0.15
JUMP_STEP = 0.15  # for each token passed over
FARTHEST_JUMP = 1e-5  # the steps of one jump cost no more than this
SETTLING_ODDS = 0.1  # the least at which unclear sounds before a pause are the next word
BEAM = 1e-40

TOKENS_BEHIND, TOKENS_AHEAD = 40, 80
# While the reader is lost, the whole prompt is searched for this many phones in every so many.
SEARCH_PHONES, SEARCH_CYCLE_PHONES = 80, 400
BLOCK_STATES = 160  # so many are weighed side by side, within the processor's nearest cache

NO_LINK = -1
PREVIOUS, CHAIN, START, END = range(4)  # the columns of a link


class Span(NamedTuple):
    """A chain, and the frames of its first and last onsets."""

    chain: int
    start: int
    end: int


class Tokens(NamedTuple):
    """The best way to be in each state. A state is a site, a node, or extra speech at a node."""

    scores: Table
    links: Ints
    starts: Ints  # of the word in progress


@njit(cache=True, nogil=True)
def _fits(graph: Graph, first_chain: int, last_chain: int, onsets: Floats) -> Floats:
    """[frame, state]: the weight with which each site of these chains takes each frame's onset."""
    states, first = graph.states, graph.states[first_chain]
    rows = np.empty(states[last_chain] - first, np.int32)
    for chain in range(first_chain, last_chain):
        for state in range(states[chain], states[chain + 1]):
            rows[state - first] = graph.rows[chain] + state - states[chain]
    fits = np.zeros((len(onsets), len(rows)), np.float32)
    columns = np.empty((SOUNDS, BLOCK_STATES), np.float32)
    for start in range(0, len(rows), BLOCK_STATES):
        for n, row in enumerate(rows[start : start + BLOCK_STATES]):
            for sound in range(SOUNDS):
                columns[sound, n] = graph.weights[row, sound]
        for t in range(len(onsets)):
            fit = fits[t, start : start + BLOCK_STATES]
            for sound in range(SOUNDS):
                column, onset = columns[sound], onsets[t, sound]
                for n in range(len(fit)):
                    fit[n] += column[n] * onset
    return fits


@njit(cache=True, nogil=True)
def _pass_words(
    graph: Graph,
    tokens: Tokens,
    chains: tuple[int, int],
    fits: Floats,
    stay: float,
    scale: float,
    frame: int,
    exits: Table,
    words: Ints,
) -> None:
    """Moves the chains on a frame. At each node, `exits` and `words` get the best that ends."""
    (scores, links, starts), states = tokens, graph.states
    first_state, first_node = states[chains[0]], graph.sources[chains[0]]
    for chain in range(*chains):
        node, row = states[-1] + graph.sources[chain], graph.rows[chain] - states[chain]
        carried, link, start = scores[node] * scale, links[node], frame
        leaving, left_link, left_start = 0.0, link, start
        for state in range(states[chain], states[chain + 1]):
            old, old_link, old_start = scores[state] * scale, links[state], starts[state]
            entering = carried * fits[state - first_state] if carried > BEAM else 0.0
            staying = old * stay * PAUSE_IN_WORD if old > BEAM else 0.0
            scores[state] = max(entering, staying)
            if entering > staying:
                links[state], starts[state] = link, start
            dropped = graph.weights[row + state, 0]
            leaving, carried = leaving * dropped, carried * dropped
            if entering > leaving:
                leaving, left_link, left_start = entering, link, start
            if old > carried:
                carried, link, start = old, old_link, old_start
        target = graph.targets[chain] - first_node
        if leaving > exits[target]:
            exits[target] = leaving
            words[target, PREVIOUS], words[target, CHAIN] = left_link, chain
            words[target, START], words[target, END] = left_start, frame


@njit(cache=True, nogil=True)
def _jump(tokens: Tokens, nodes: Ints, weight: float) -> None:
    """Lets the token at each of `nodes` go to any later one."""
    flying, least, link = 0.0, 0.0, NO_LINK
    for node in nodes:
        here, here_link = tokens.scores[node] * weight, tokens.links[node]
        if flying > tokens.scores[node]:
            tokens.scores[node], tokens.links[node] = flying, link
        flying = max(flying * JUMP_STEP, least)
        if here > flying:
            flying, least, link = here, here * FARTHEST_JUMP, here_link


@njit(cache=True, nogil=True)
def _advance(
    graph: Graph,
    tokens: Tokens,
    links: Ints,
    used: int,
    onsets: Floats,
    frame: int,
    band: tuple[int, int],
    trust: float,
) -> tuple[int, int]:
    """Searches `onsets`, a row a frame. Returns the number of links used, and the best state."""
    first_chain, last_chain = graph.token_chains[band[0]], graph.token_chains[band[1]]
    first_node, last_node = graph.token_nodes[band[0]], graph.token_nodes[band[1]]
    nodes, extras = graph.states[-1], graph.states[-1] + graph.token_nodes[-1] + 1
    between = (nodes + graph.token_nodes[band[0] : band[1] + 1]).astype(np.int32)
    backwards = between[::-1].copy()
    exits = np.zeros(last_node + 1 - first_node)
    words = np.zeros((len(exits), 4), np.int32)
    scores, scale, best = tokens.scores, 1.0, 0
    fits = _fits(graph, first_chain, last_chain, onsets)
    for t in range(len(onsets)):
        onset = float(onsets[t].sum())
        stay = max(1 - onset, 1e-7)
        exits[:] = 0
        chains = first_chain, last_chain
        _pass_words(graph, tokens, chains, fits[t], stay, scale, frame, exits, words)
        for n in range(first_node, last_node + 1):
            node, extra = nodes + n, extras + n
            opening = scores[node] * scale * EXTRA_OPENING * EXTRA_PHONE * onset
            scores[extra] *= scale * (stay + EXTRA_PHONE * onset)
            if opening > scores[extra]:
                scores[extra], tokens.links[extra] = opening, tokens.links[node]
            scores[node] *= scale * stay
            if scores[extra] > scores[node]:
                scores[node], tokens.links[node] = scores[extra], tokens.links[extra]
            if exits[n - first_node] > scores[node]:
                links[used] = words[n - first_node]
                scores[node], tokens.links[node] = exits[n - first_node], used
                used += 1
        _jump(tokens, between, SKIP * trust)
        _jump(tokens, backwards, REPEAT * trust**0.5)
        best = int(nodes + first_node + scores[nodes + first_node : nodes + last_node + 1].argmax())
        first = int(graph.states[first_chain])
        inside = int(first + scores[first : graph.states[last_chain]].argmax())
        best = inside if scores[inside] > scores[best] * 1.001 else best
        scale = 1 / scores[best]
        frame += 1
    return used, best


@njit(cache=True, nogil=True)
def _collect(tokens: Tokens, links: Ints, used: int) -> int:
    """Drops the links that no token leads to, and returns how many are left."""
    places = np.full(used + 1, NO_LINK, np.int32)  # the last entry serves NO_LINK
    live = np.zeros(used + 1, np.bool_)
    live[tokens.links[tokens.scores > 0]] = True
    for link in range(used - 1, -1, -1):
        live[links[link, PREVIOUS]] |= live[link]
    kept = 0
    for alive in np.flatnonzero(live[:used]):
        links[kept] = links[alive]
        links[kept, PREVIOUS] = places[links[alive, PREVIOUS]]
        places[alive] = kept
        kept += 1
    tokens.links[:] = places[tokens.links]
    return kept


@njit(cache=True, nogil=True)
def _clear(graph: Graph, scores: Table, old_low: int, low: int, high: int, old_high: int) -> None:
    """Drops the tokens that a move of the band has left outside it."""
    states, nodes = graph.states, graph.token_nodes
    for start, stop, edge in ((old_low, low, 0), (high, old_high, 1)):
        scores[states[graph.token_chains[start]] : states[graph.token_chains[stop]]] = 0
        for base in (states[-1] + edge, states[-1] + nodes[-1] + 1 + edge):
            scores[base + nodes[start] : base + nodes[stop]] = 0


class Follower:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.nodes = int(graph.states[-1])
        self.extras = self.nodes + int(graph.token_nodes[-1]) + 1
        size = 2 * self.extras - self.nodes
        self.tokens = Tokens(
            np.zeros(size), np.full(size, NO_LINK, np.int32), np.zeros(size, np.int32)
        )
        self.best = self.nodes
        self.tokens.scores[self.best] = 1
        self.links: Ints = np.zeros((1024, 4), np.int32)
        self.used = self.frame = 0
        self.trust = 1.0
        self.count = len(graph.token_nodes) - 1
        self.band = 0, min(self.count, TOKENS_AHEAD)

    @property
    def band_nodes(self) -> tuple[int, int]:
        return self.graph.token_nodes.item(self.band[0]), self.graph.token_nodes.item(self.band[1])

    def advance(self, onsets: Floats, lost_phones: int, right_share: float) -> None:
        """`lost_phones` were heard since the reader was lost. `right_share` is of recent words."""
        self.trust = 0.1 ** (max(FLUENT_SHARE - right_share, 0) / SHARE_STEP)
        if self.count > TOKENS_BEHIND:
            self._move_band(lost=0 < lost_phones % SEARCH_CYCLE_PHONES < SEARCH_PHONES)
        first, last = self.band_nodes
        room = len(onsets) * (last + 1 - first)
        if self.used + room > len(self.links):
            self.collect()
            if 2 * (self.used + room) > len(self.links):
                self.links = np.resize(self.links, (3 * (self.used + room), 4))
        self.used, self.best = _advance(
            self.graph,
            self.tokens,
            self.links,
            self.used,
            onsets,
            self.frame,
            self.band,
            self.trust,
        )
        self.frame += len(onsets)

    def collect(self) -> None:
        self.used = _collect(self.tokens, self.links, self.used)

    def rest(self) -> None:
        """Makes the best token one between words."""
        self._stop(1.0)

    def settle(self, last_onset: int) -> None:
        """Moves a resting token past the next word, if the last sounds may be that word."""
        scores, links = self.tokens.scores, self.tokens.links
        token = int(self.graph.token_nodes.searchsorted(self.best - self.nodes, "right"))
        ahead = self.nodes + self.graph.token_nodes.item(min(token, self.count))
        link = links[ahead]
        if link not in (NO_LINK, links[self.best]) and self.links[link, START] <= last_onset:
            self.best = ahead if scores[ahead] > SETTLING_ODDS * scores[self.best] else self.best

    def finish(self) -> None:
        """The audio has ended, so whatever is left of the prompt is a skip."""
        self._stop(SKIP * self.trust if self.band[1] == self.count else 1.0)

    def _stop(self, early_weight: float) -> None:
        first, last = self.band_nodes
        scores = self.tokens.scores[self.nodes + first : self.nodes + last + 1].copy()
        scores[-1] /= early_weight
        self.best = self.nodes + first + int(scores.argmax())

    def words(self) -> Iterator[Span]:
        """The best token's finished words, last first."""
        link = self.tokens.links[self.best]
        while link != NO_LINK:
            link, *span = self.links[link].tolist()
            yield Span(*span)

    def unfinished(self) -> tuple[Span, int] | None:
        """The word being said, if any, and how many of its sites are behind."""
        if self.best >= self.nodes:
            return None
        chain = int(self.graph.states.searchsorted(self.best, "right")) - 1
        span = Span(chain, self.tokens.starts.item(self.best), self.frame - 1)
        return span, self.best - self.graph.states.item(chain) + 1

    def _move_band(self, lost: bool) -> None:
        graph = self.graph
        word = self.unfinished()
        node = graph.sources[word[0].chain] if word else self.best - self.nodes
        token = int(graph.token_nodes.searchsorted(node))
        low, high = (0, self.count) if lost else (token - TOKENS_BEHIND, token + TOKENS_AHEAD)
        old, self.band = self.band, (max(low, 0), min(high, self.count))
        _clear(graph, self.tokens.scores, old[0], *self.band, old[1])
