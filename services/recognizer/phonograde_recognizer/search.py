"""The exact search inside one word: CTC over its ERN, one site after another.

Tables have a row for each frame of the word, after a row 0 for the moment before it, and a column
for each label of that frame, where 0 is the blank.

No kernel uses `fastmath`: it lets a process that compiled the code round differently from one that
read it from Numba's cache.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from phonograde_recognizer.features import Floats
from phonograde_recognizer.sites import SOUNDS

Table = NDArray[np.float64]
Ids = NDArray[np.int64]
TINY = 1e-300


@njit(cache=True, nogil=True, inline="always")
def _total(table: Table, row: int) -> float:
    """The sum of a row, in four parts that are added side by side. Four must divide `SOUNDS`."""
    a = b = c = d = 0.0
    for q in range(0, SOUNDS, 4):
        a, b = a + table[row, q], b + table[row, q + 1]
        c, d = c + table[row, q + 2], d + table[row, q + 3]
    return float((a + b) + (c + d))


@njit(cache=True, nogil=True)
def _say(before: Table, weights: Floats, frames: Floats, said: Table) -> None:
    """Fills `said` with the paths that add one phone to those of `before`."""
    said[0] = 0
    for t in range(1, len(before)):
        total, spoken = _total(before, t - 1), _total(said, t - 1)
        for q in range(SOUNDS):
            # Under CTC a phone cannot follow itself without a blank between.
            entering = weights[q] * max(total - before[t - 1, q], 0.0)
            said[t, q] = frames[t - 1, q] * (said[t - 1, q] + entering)
        said[t, 0] = frames[t - 1, 0] * spoken


@njit(cache=True, nogil=True)
def forward(weights: Floats, frames: Floats) -> tuple[Table, Table]:
    """For each site, the paths that have passed all those before it, and those that speak at it."""
    passed = np.zeros((len(weights) + 1, len(frames) + 1, SOUNDS))
    said = np.empty((len(weights), len(frames) + 1, SOUNDS))
    passed[0, 0, 0] = 1
    for t in range(len(frames)):
        passed[0, t + 1, 0] = passed[0, t, 0] * frames[t, 0]
    for site in range(len(weights)):
        _say(passed[site], weights[site], frames, said[site])
        for t in range(len(frames) + 1):
            for q in range(SOUNDS):
                passed[site + 1, t, q] = said[site, t, q] + weights[site, 0] * passed[site, t, q]
    return passed, said


@njit(cache=True, nogil=True)
def likelihood(weights: Floats, frames: Floats) -> float:
    return float(forward(weights, frames)[0][-1, -1].sum()) + TINY


@njit(cache=True, nogil=True)
def _futures(weights: Floats, frames: Floats) -> Table:
    """[site, t, q]: the weight of all after `site`, given that phone q ended on row t.

    Column 0 is for a path that has said nothing yet.
    """
    reverse = forward(weights[::-1].copy(), frames[::-1].copy())[0]
    futures = np.empty((len(weights), len(frames) + 1, SOUNDS))
    for site in range(len(weights)):
        rest = reverse[len(weights) - 1 - site]
        for t in range(len(frames) + 1):
            total = _total(rest, len(frames) - t)
            for q in range(SOUNDS):
                futures[site, t, q] = max(total - rest[len(frames) - t, q], 0.0)
            futures[site, t, 0] = total
    return futures


@njit(cache=True, nogil=True)
def _largest(values: Table, count: int) -> Ids:
    """The places of the `count` largest, in order. For so few, this beats a sort."""
    places = np.empty(min(count, len(values)), np.int64)
    for n in range(len(values)):
        slot = min(n, len(places))
        while slot and values[n] > values[places[slot - 1]]:
            if slot < len(places):
                places[slot] = places[slot - 1]
            slot -= 1
        if slot < len(places):
            places[slot] = n
    return places


@njit(cache=True, nogil=True)
def _best_distinct(spellings: Ids, scores: Table, ends: Table, width: int) -> Ids:
    """Adds each path to the likeliest that has said the same phones, and picks the best."""
    kept = np.empty(width, np.int64)
    count = 0
    for n in np.argsort(-scores, kind="mergesort"):
        for place in range(count):
            twin = kept[place]
            if spellings[twin] == spellings[n]:
                scores[twin] += scores[n]
                for t in range(ends.shape[1]):
                    ends[twin, t] += ends[n, t]
                break
        else:
            if count < width:
                kept[count] = n
                count += 1
    return kept[_largest(scores[kept[:count]], count)]


@njit(cache=True, nogil=True)
def _best_paths(
    weights: Floats, pairs: Table, frames: Floats, futures: Table, posteriors: Table, width: int
) -> tuple[Ids, Ids, Table]:
    """A beam search whose guide, `futures`, is exact but for the arcs that say two phones."""
    rows = len(frames) + 1
    paths, lasts = np.zeros((1, len(weights)), np.int64), np.zeros(1, np.int64)
    ends, scores = np.zeros((1, rows)), np.ones(1)  # the rows on which a last phone may end
    ends[0, 0] = 1
    spelled = np.zeros(1, np.int64)  # a hash of each path's phones
    for site in range(len(weights)):
        arcs = [(sound, float(weights[site, sound])) for sound in _largest(posteriors[site], width)]
        arcs += [(int(pair[1]), pair[2]) for pair in pairs if pair[0] == site]
        count = len(paths) * len(arcs)
        grown, newest, scores = np.empty((count, rows)), np.empty(count, np.int64), np.zeros(count)
        spellings = np.empty(count, np.int64)
        for n in range(count):
            parent, (sound, weight) = n // len(arcs), arcs[n % len(arcs)]
            last, spellings[n] = lasts[parent], spelled[parent]
            for t in range(rows):
                grown[n, t] = ends[parent, t] * weight
            while sound:
                sound, phone = divmod(sound, SOUNDS)
                blank = said = 0.0
                for t in range(rows - 1):
                    ended, grown[n, t] = grown[n, t], said
                    said = frames[t, phone] * (said + blank + ended * (phone != last))
                    blank = frames[t, 0] * (blank + ended)
                grown[n, rows - 1], last = said, phone
                spellings[n] = spellings[n] * (SOUNDS + 1) + phone
            newest[n] = last
            for t in range(rows):
                scores[n] += grown[n, t] * futures[site, t, last]
        kept = _best_distinct(spellings, scores, grown, width)
        paths, ends, lasts = paths[kept // len(arcs)], grown[kept], newest[kept]
        spelled, scores = spellings[kept], scores[kept]
        for n in range(len(kept)):
            paths[n, site] = arcs[kept[n] % len(arcs)][0]
    return paths, spelled, scores


@njit(cache=True, nogil=True)
def search(
    weights: Floats, pairs: Table, frames: Floats, width: int
) -> tuple[Ids, Ids, Table, Table, Table]:
    """Decodes one word's frames.

    Returns the `width` best paths that say different phones, a sound for each site, best first;
    a hash of those phones, and their likelihoods; the posterior of every sound at every site; and
    for each site, if it has a phone, the probability that this ends on each frame.
    """
    passed, said = forward(weights, frames)
    futures = _futures(weights, frames)
    scale = 1 / (passed[-1, -1].sum() + TINY)
    posteriors, endings = np.zeros(weights.shape), np.empty((len(weights), len(frames)))
    for site in range(len(weights)):
        shares = said[site]
        for t in range(1, len(frames) + 1):
            shares[t, 0] = 0
            for q in range(SOUNDS):
                shares[t, q] = shares[t, q] * futures[site, t, q] * scale
                posteriors[site, q] += shares[t, q]
            endings[site, t - 1] = _total(shares, t) + TINY
        posteriors[site, 0] = max(1 - posteriors[site].sum(), 0.0)
        endings[site] /= endings[site].sum()
    paths, spelled, scores = _best_paths(weights, pairs, frames, futures, posteriors, width)
    return paths, spelled, scores, posteriors, endings
