"""A word's N-best list, and its evidence for the grader."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from phonograde_common.errors import InputError
from phonograde_common.phones import CONSONANTS, SYMBOLS, unstressed
from phonograde_protos.v1.assessment_pb2 import Hypothesis, WordHypotheses
from phonograde_protos.v1.recognizer_pb2 import AssessConfig
from phonograde_recognizer.acoustic import Frames
from phonograde_recognizer.features import FRAME_SECONDS, Floats
from phonograde_recognizer.search import TINY, Table, likelihood, search
from phonograde_recognizer.sites import CLOSED, Sites, WordNetworks

DEFAULT_NBEST, MAX_NBEST = 5, 50
UNUSUAL_VARIANT = 0.7  # the weight of each pronunciation but the first
RIVAL_SHARE = 0.02  # a pronunciation this likely, beside the best, adds to the N-best
SPARE_PATHS = 1  # a path may overtake others late in the word

Path = tuple[float, Sites, list[int]]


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
    sites: Sites, count: int, frames: Floats, options: Options
) -> tuple[list[Path], Table, Table]:
    """Searches the first `count` sites. The posteriors and endings are of the open network."""
    width = options.nbest + SPARE_PATHS
    paths, scores, posteriors, endings = search(sites.weights[:count], sites.pairs, frames, width)
    if options.closed:
        weights = sites.closed_weights()[:count]
        paths, scores, _, _ = search(weights, sites.pairs, frames, width)
        unlisted = (weights[range(count), paths % weights.shape[1]] <= 2 * CLOSED).sum(1)
        paths, scores = paths[unlisted == unlisted.min()], scores[unlisted == unlisted.min()]
    found = zip(scores.tolist(), paths.tolist(), strict=True)
    return [(score + TINY, sites, path) for score, path in found], posteriors, endings


def _nbest(paths: Sequence[Path], count: int) -> list[Hypothesis]:
    """Paths that say the same phones are one hypothesis, with the rules of the likeliest."""
    merged: dict[tuple[str, ...], tuple[float, list[str], list[str]]] = {}
    for score, sites, path in sorted(paths, key=lambda path: -path[0]):
        phones, rules = sites.spell(path)
        key = tuple(map(unstressed, phones))
        if key in merged or len(merged) < count:
            earlier, phones, rules = merged.get(key, (0.0, phones, rules))
            merged[key] = earlier + score, phones, rules
    total = sum(score for score, _, _ in merged.values())
    return [
        Hypothesis(phones=phones, probability=score / total, rules=rules)
        for score, phones, rules in sorted(merged.values(), key=lambda entry: -entry[0])
    ]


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
    paths, _, _ = _paths(sites, passed, frames, options)
    return WordHypotheses(expected=sites.canonical, nbest=_nbest(paths, options.nbest))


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
    variants = [(1.0, networks.variants[0]), *((UNUSUAL_VARIANT, v) for v in networks.variants[1:])]
    if len(variants) > 1:
        fits = [prior * likelihood(v.weights, frames.probabilities) for prior, v in variants]
        ranked = sorted(zip(fits, variants, strict=True), key=lambda pair: -pair[0])
        variants = [variant for fit, variant in ranked if fit >= RIVAL_SHARE * ranked[0][0]]
    searched = [_paths(v, len(v.right), frames.probabilities, options) for _, v in variants]
    paths = [
        (prior * score, sites, path)
        for (prior, _), (found, _, _) in zip(variants, searched, strict=True)
        for score, sites, path in found
    ]
    (_, sites), (_, posteriors, endings) = variants[0], searched[0]

    word = WordHypotheses(
        expected=sites.canonical, nbest=_nbest(paths, options.nbest), is_final=True
    )
    centres = (endings[1::2] @ np.arange(len(frames.accents))).tolist()
    times = [limits[0]]
    for left, right in pairwise(centres):
        times.append(min(max(origin + (left + right) / 2 * FRAME_SECONDS, times[-1]), limits[1]))
    word.evidence.times.extend([round(time, 3) for time in (*times, limits[1])])
    word.evidence.posteriors = posteriors.astype("<f4").tobytes()
    word.evidence.priors = sites.weights.astype("<f4").tobytes()
    word.evidence.accents = (endings[1::2] @ frames.accents).astype("<f4").tobytes()
    return word, float(posteriors[range(1, len(sites.right), 2), sites.right[1::2]].sum())
