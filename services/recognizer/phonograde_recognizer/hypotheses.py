"""A word's N-best list, and its evidence for the grader."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from operator import itemgetter
from typing import Self

import numpy as np
from numba import njit

from phonograde_common.errors import InputError
from phonograde_common.phones import CONSONANTS, SYMBOLS
from phonograde_protos.v1.assessment_pb2 import WordHypotheses
from phonograde_protos.v1.recognizer_pb2 import AssessConfig
from phonograde_recognizer.acoustic import Frames
from phonograde_recognizer.features import FRAME_SECONDS, Floats
from phonograde_recognizer.search import TINY, Table, likelihood, search
from phonograde_recognizer.sites import CLOSED, Sites, WordNetworks

DEFAULT_NBEST, MAX_NBEST = 5, 50
UNUSUAL_VARIANT = 0.7  # the weight of each pronunciation but the first
RIVAL_SHARE = 0.02  # a pronunciation this likely, beside the best, adds to the N-best
SPARE_PATHS = 1  # a path may overtake others late in the word

Path = tuple[float, int, Sites, list[int]]  # its score, a hash of its phones, and its sounds
SCORE = itemgetter(0)


@dataclass(frozen=True)
class Options:
    nbest: int = DEFAULT_NBEST
    closed: bool = False

    @classmethod
    def of(cls, config: AssessConfig) -> Self:
        if config.nbest > MAX_NBEST:
            raise InputError(f"nbest may be {MAX_NBEST} at most")
        return cls(config.nbest or DEFAULT_NBEST, config.closed_network)


def _paths(
    sites: Sites, count: int, frames: Floats, options: Options, prior: float = 1.0
) -> tuple[list[Path], Table, Table]:
    """Searches the first `count` sites. The posteriors and endings are of the open network."""
    width = options.nbest + SPARE_PATHS
    *found, posteriors, endings = search(sites.weights[:count], sites.pairs, frames, width)
    if options.closed:
        weights = sites.closed_weights()[:count]
        *found, _, _ = search(weights, sites.pairs, frames, width)
        unlisted = (weights[range(count), found[0] % weights.shape[1]] <= 2 * CLOSED).sum(1)
        found = [column[unlisted == unlisted.min()] for column in found]
    rows = zip(*map(np.ndarray.tolist, found), strict=True)
    paths = [(prior * (score + TINY), spelled, sites, path) for path, spelled, score in rows]
    return paths, posteriors, endings


def _listed(sites: Sites, paths: Sequence[Path], count: int) -> WordHypotheses:
    """Paths that say the same phones are one hypothesis, with the rules of the likeliest."""
    merged: dict[int, tuple[float, Sites, list[int]]] = {}
    for score, spelled, network, path in sorted(paths, key=SCORE, reverse=True):
        if spelled in merged or len(merged) < count:
            earlier, network, path = merged.get(spelled, (0.0, network, path))
            merged[spelled] = earlier + score, network, path
    word, total = WordHypotheses(expected=sites.canonical), sum(map(SCORE, merged.values()))
    add = word.nbest.add
    for score, network, path in sorted(merged.values(), key=SCORE, reverse=True):
        phones, rules = network.spell(path)
        add(phones=phones, probability=score / total, rules=rules)
    return word


def runs_on(networks: WordNetworks, frames: Floats) -> bool:
    """Whether the last frame, which opens the next word, ends this one too: "ten nights"."""
    sound = frames[-1].argmax()
    return SYMBOLS[sound] in CONSONANTS and any(
        likelihood(sites.weights, frames) > likelihood(sites.weights, frames[:-1])
        for sites in networks.variants
        if sites.right[-2] == sound
    )


def interim(sites: Sites, passed: int, frames: Floats, options: Options) -> WordHypotheses:
    """The N-best for the first `passed` sites of a word that is still being said."""
    return _listed(sites, _paths(sites, passed, frames, options)[0], options.nbest)


@njit(cache=True, nogil=True)
def _pooled(endings: Table, accents: Floats) -> tuple[Table, Floats]:
    """Each expected phone's frame, and its accent vector."""
    centres = np.zeros(len(endings) // 2)
    pooled = np.zeros((len(centres), accents.shape[1]), np.float32)
    for phone in range(len(centres)):
        for t, share in enumerate(endings[2 * phone + 1]):
            centres[phone] += share * t
            for n in range(accents.shape[1]):
                pooled[phone, n] += np.float32(share) * accents[t, n]
    return centres, pooled


def final(
    networks: WordNetworks,
    frames: Frames,
    origin: float,
    limits: tuple[float, float],
    options: Options,
) -> tuple[WordHypotheses, float]:
    """A finished word, and the expected number of its phones that were right.

    `origin` is the time of the first frame, and `limits` are the word's start and end.
    """
    (sites, *others), heard = networks.variants, frames.probabilities
    prior, rivals = 1.0, []
    if others:
        variants = [(1.0, sites), *((UNUSUAL_VARIANT, other) for other in others)]
        fits = [(weight * likelihood(v.weights, heard), weight, v) for weight, v in variants]
        (best, prior, sites), *rest = sorted(fits, key=SCORE, reverse=True)
        rivals = [(weight, v) for fit, weight, v in rest if fit >= RIVAL_SHARE * best]
    paths, posteriors, endings = _paths(sites, len(sites.right), heard, options, prior)
    for weight, rival in rivals:
        paths += _paths(rival, len(rival.right), heard, options, weight)[0]

    word = _listed(sites, paths, options.nbest)
    centres, accents = _pooled(endings, frames.accents)
    times = [limits[0]]
    for left, right in pairwise(centres.tolist()):
        times.append(min(max(origin + (left + right) / 2 * FRAME_SECONDS, times[-1]), limits[1]))
    word.is_final, evidence = True, word.evidence
    evidence.times.extend([round(time, 3) for time in (*times, limits[1])])
    evidence.posteriors = posteriors.astype("<f4").tobytes()
    evidence.priors, evidence.accents = sites.weights.tobytes(), accents.tobytes()
    phones = range(1, len(sites.right), 2)
    return word, sum(map(posteriors.item, phones, sites.right[1::2], strict=True))
