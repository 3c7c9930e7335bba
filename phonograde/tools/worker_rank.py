"""WorkerRank: a rater is reliable if reliable raters agree with them.

The gradation paper names the idea and gives no formula. This one is ours: see docs/tools.md.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from phonograde.tools.agreement import GRADE_COUNT, Array, kappa_of, ratio
from phonograde_common.errors import InputError

DEFAULT_MIN_KAPPA = 0.15
MIN_SHARED_WORDS = 5  # for the kappa of a pair to count
MIN_COMPARISONS = 20  # for a rater to be judged
MAX_RATERS_PER_WORD = 500
DAMPING = 0.85  # as in PageRank
ITERATIONS = 500


@dataclass(frozen=True)
class Rater:
    name: str
    words: int
    rank: float | None  # 1 for the best. None if too few words are shared with other raters
    kappa: float | None  # with the other raters, each weighted by rank and by the words shared
    reliable: bool


def _pairs(words: Collection[Mapping[str, int]], names: list[str]) -> tuple[csr_array, csr_array]:
    """For each two raters, the words that they share, and those times their weighted kappa."""
    numbers = {name: n for n, name in enumerate(names)}
    given = [GRADE_COUNT * numbers[r] + grade - 1 for word in words for r, grade in word.items()]
    starts = np.cumsum([0, *map(len, words)])
    shape = len(words), GRADE_COUNT * len(names)
    choices = csr_array((np.ones(len(given)), given, starts), shape=shape)
    # Each 4 by 4 block of this product is the confusion of two raters.
    blocks = (choices.T @ choices).tobsr((GRADE_COUNT, GRADE_COUNT))
    ours, theirs = np.repeat(np.arange(len(names)), np.diff(blocks.indptr)), blocks.indices
    shared, kappas = blocks.data.sum((1, 2)), kappa_of(blocks.data)
    kept = (ours != theirs) & (shared >= MIN_SHARED_WORDS) & ~np.isnan(kappas)
    cells, square = (ours[kept], theirs[kept]), (len(names), len(names))
    return (
        csr_array((shared[kept], cells), shape=square),
        csr_array(((shared * kappas)[kept], cells), shape=square),
    )


def _leading_eigenvector(matrix: csr_array) -> Array:
    """With a weak link between all raters, so that groups with no words in common have ranks."""
    ranks = np.ones(matrix.shape[0])
    link = (1 - DAMPING) * (matrix.sum(1).mean() or 1.0)
    for _ in range(ITERATIONS):
        ranks = DAMPING * (matrix @ ranks) + link * ranks.mean()
        ranks /= ranks.max()
    return ranks


def rank_raters(
    words: Collection[Mapping[str, int]], min_kappa: float = DEFAULT_MIN_KAPPA
) -> list[Rater]:
    """From each word's grades by rater. Best first. A rater who cannot be judged is trusted."""
    if max(map(len, words)) > MAX_RATERS_PER_WORD:
        raise InputError(f"a word may have {MAX_RATERS_PER_WORD} raters at most")
    counts = Counter(name for word in words for name in word)
    names = sorted(counts)
    shared, agreed = _pairs(words, names)
    comparisons = shared.sum(1)
    ranks = _leading_eigenvector(agreed.maximum(0) / np.maximum(comparisons, 1)[:, None])
    kappas = ratio(agreed @ ranks, shared @ ranks)
    raters = [
        Rater(name, counts[name], round(rank, 3), round(kappa, 3), kappa >= min_kappa)
        if compared >= MIN_COMPARISONS
        else Rater(name, counts[name], None, None, True)
        for name, rank, kappa, compared in zip(
            names, ranks.tolist(), kappas.tolist(), comparisons, strict=True
        )
    ]
    return sorted(raters, key=lambda rater: 1 if rater.rank is None else -rater.rank)


def reliable_ratings[Key](
    ratings: Mapping[Key, Mapping[str, int]], raters: Collection[Rater]
) -> dict[Key, dict[str, int]]:
    """Each word's grades from the reliable raters. It may be left with none."""
    if not (reliable := {rater.name for rater in raters if rater.reliable}):
        best = max(rater.kappa or 0 for rater in raters)
        raise InputError(
            f"no rater is reliable: the best has a kappa of {best:.2f} with the others; "
            "check the ratings, or lower --min-kappa"
        )
    return {
        word: {name: grade for name, grade in grades.items() if name in reliable}
        for word, grades in ratings.items()
    }
