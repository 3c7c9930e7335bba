"""Agreement between two sets of gradations: Pearson's correlation and Cohen's weighted kappa.

Both are functions of sums over the words, so that speakers can be resampled by adding up theirs.
Where a measure is undefined, as for a constant or for no words, it is NaN.
"""

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.float64]

GRADE_COUNT = 4
GRADE_DISTANCES = abs(np.subtract.outer(np.arange(GRADE_COUNT), np.arange(GRADE_COUNT)))
ROUNDING_NOISE = 1e-12  # a variance below this share of the mean square is none


def ratio(part: ArrayLike, whole: ArrayLike) -> Array:
    return np.asarray(np.divide(part, np.where(np.equal(whole, 0), np.nan, whole)), float)


def moments(a: ArrayLike, b: ArrayLike) -> Array:
    """The count, and the sums of a, b, a², b² and ab."""
    x, y = np.asarray(a, float), np.asarray(b, float)
    return np.array([len(x), x.sum(), y.sum(), x @ x, y @ y, x @ y])


def pcc_of(sums: Array) -> Array:
    """From `moments`, along the last axis."""
    n, x, y, xx, yy, xy = np.moveaxis(sums, -1, 0)
    spread_x, spread_y = n * xx - x * x, n * yy - y * y
    varied = (spread_x > ROUNDING_NOISE * n * xx) & (spread_y > ROUNDING_NOISE * n * yy)
    return ratio(n * xy - x * y, np.sqrt(np.where(varied, spread_x * spread_y, 0)))


def confusion(grades_a: ArrayLike, grades_b: ArrayLike) -> Array:
    """How often each pair of grades was given: a row for each of a's."""
    a, b = np.asarray(grades_a, float), np.asarray(grades_b, float)
    if not np.isin([a, b], range(1, GRADE_COUNT + 1)).all():
        raise ValueError("grades are whole numbers from 1 to 4: round gradations first")
    cells = np.bincount(((a - 1) * GRADE_COUNT + b - 1).astype(int), minlength=GRADE_COUNT**2)
    return cells.reshape(GRADE_COUNT, GRADE_COUNT).astype(float)


def kappa_of(tables: Array) -> Array:
    """From `confusion`, along the last two axes."""
    by_chance = np.einsum("...i,ij,...j->...", tables.sum(-1), GRADE_DISTANCES, tables.sum(-2))
    observed = (tables * GRADE_DISTANCES).sum((-1, -2)) * tables.sum((-1, -2))
    return 1 - ratio(observed, by_chance)


def pcc(a: ArrayLike, b: ArrayLike) -> float:
    return float(pcc_of(moments(a, b)))


def weighted_kappa(grades_a: ArrayLike, grades_b: ArrayLike) -> float:
    """With linear weights, for grades from 1 to 4."""
    return float(kappa_of(confusion(grades_a, grades_b)))
