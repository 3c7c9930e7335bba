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
    phones = BOUNDARY, *canonical, BOUNDARY
    focus = phones[(site + 1) // 2] if site % 2 else ""
    return _rule(phones[site // 2], focus, phones[(site + 3) // 2], *said)


@lru_cache(maxsize=16_384)
def _rule(left: str, focus: str, right: str, *said: str) -> str:
    output = " ".join(map(symbol, said)) or NOTHING
    return write_rule(symbol(focus) or NOTHING, output, symbol(left), symbol(right))


def edit_of(rule: str) -> tuple[str, str]:
    """A rule's focus and output."""
    focus, _, output = rule.partition(" /")[0].partition(" -> ")
    return focus, output
