"""A rule as it appears in results, such as "th -> f / # _". Rule files are read more freely."""

from collections.abc import Sequence
from functools import lru_cache

from phonograde_common.phones import SCHWA, unstressed

NOTHING = "0"
BOUNDARY = "#"


@lru_cache(maxsize=256)
def symbol(phone: str) -> str:
    """A phone as rules spell it."""
    return "ax" if phone == SCHWA else unstressed(phone).lower()


def write_rule(focus: str, output: str, left: str = "", right: str = "") -> str:
    context = " ".join(filter(None, ("/", left, "_", right))) if left or right else ""
    return f"{focus} -> {output} {context}".rstrip()


def rule_at(canonical: Sequence[str], site: int, said: Sequence[str]) -> str:
    """The rule, in its full context, that says `said` at a site: phone i is site 2i + 1."""
    symbols = [BOUNDARY, *map(symbol, canonical), BOUNDARY]
    focus = symbols[(site + 1) // 2] if site % 2 else NOTHING
    output = " ".join(map(symbol, said)) or NOTHING
    return write_rule(focus, output, symbols[site // 2], symbols[(site + 3) // 2])


def edit_of(rule: str) -> tuple[str, str]:
    """A rule's focus and output."""
    focus, _, output = rule.partition(" /")[0].partition(" -> ")
    return focus, output
