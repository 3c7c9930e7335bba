"""Phonetically sensitive alignment of two or three pronunciations."""

from collections.abc import Sequence
from functools import lru_cache
from itertools import combinations, product
from operator import sub

from phonograde.tools.articulation import cost
from phonograde_common.phones import Pronunciation, unstressed

Column = tuple[int | None, ...]  # an index into each pronunciation, or None for a gap


def phones_in(column: Column, pronunciations: Sequence[Pronunciation]) -> tuple[str | None, ...]:
    pairs = zip(column, pronunciations, strict=True)
    return tuple(None if index is None else unstressed(phones[index]) for index, phones in pairs)


@lru_cache(maxsize=1 << 17)
def column_cost(phones: tuple[str | None, ...]) -> float:
    return sum(cost(a, b) for a, b in combinations(phones, 2))


def align(*pronunciations: Pronunciation) -> tuple[Column, ...]:
    """The columns with the least sum-of-pairs cost. In a tie, gaps come as late as they can."""
    plain = [tuple(map(unstressed, phones)) for phones in pronunciations]
    distinct = tuple(dict.fromkeys(plain))
    # Equal pronunciations lie side by side, and the rest of the sum is then a smaller problem.
    places = [distinct.index(phones) for phones in plain]
    return tuple(tuple(column[place] for place in places) for column in _align(distinct))


@lru_cache(maxsize=1 << 16)
def _align(pronunciations: tuple[Pronunciation, ...]) -> tuple[Column, ...]:
    moves = sorted(product((1, 0), repeat=len(pronunciations)), key=sum)[1:]
    origin, *cells = product(*(range(len(phones) + 1) for phones in pronunciations))
    best = {origin: (0.0, origin)}  # each cell's cost, and the cell before it
    for cell in cells:
        for move in moves:
            if (before := tuple(map(sub, cell, move, strict=True))) in best:
                steps = zip(pronunciations, before, move, strict=True)
                phones = tuple([phones[n] if step else None for phones, n, step in steps])
                total = best[before][0] + column_cost(phones)
                if cell not in best or total < best[cell][0]:
                    best[cell] = total, before
    columns, cell = [], tuple(map(len, pronunciations))
    while cell != origin:
        before = best[cell][1]
        columns.append(tuple(n if n < m else None for n, m in zip(before, cell, strict=True)))
        cell = before
    return tuple(reversed(columns))


def counterparts(phones: Pronunciation, other: Pronunciation) -> list[int | None]:
    """For each of `phones`, the index of the one in `other` that it is aligned with."""
    return [theirs for ours, theirs in align(phones, other) if ours is not None]


def edits(canonical: Pronunciation, said: Pronunciation) -> dict[int, Pronunciation]:
    """What was said at each site where it is not canonical. Phone i is site 2i + 1."""
    found: dict[int, Pronunciation] = {}
    gap = 0
    for ours, theirs in align(canonical, said):
        sound = () if theirs is None else (said[theirs],)
        if ours is None:
            found[gap] = found.get(gap, ()) + sound
        else:
            gap = 2 * ours + 2
            if not sound or unstressed(sound[0]) != unstressed(canonical[ours]):
                found[gap - 1] = sound
    return found
