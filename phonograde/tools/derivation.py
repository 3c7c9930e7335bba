"""Phonological rules, counted in the errors of real readings."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache

from phonograde.tools.articulation import UNKNOWN
from phonograde_common.errors import InputError
from phonograde_common.notation import BOUNDARY, NOTHING, rule_at, symbol, write_rule
from phonograde_common.packs import MAX_PACK_CHARACTERS
from phonograde_common.phones import VOWELS, Pronunciation
from phonograde_ern_compiler.rules import MAX_OUTPUT_PHONES, MAX_RULES

DEFAULT_MIN_COUNT = 4
CONTEXTS = ("phones", "classes", "none")

# A word's canonical phones, and what was said at each site that was wrong.
Observation = tuple[Pronunciation, Mapping[int, Pronunciation]]
Place = tuple[str, str, str]  # a focus, then its left and right context


@dataclass(frozen=True)
class DerivedRule:
    name: str
    count: int
    chances: int  # how often its focus stood in its context

    @property
    def prior(self) -> float:
        return self.count / self.chances


@dataclass(frozen=True)
class Derivation:
    rules: list[DerivedRule]  # those kept, commonest first
    found: int  # before pruning
    words: int
    errors: int

    @property
    def covered(self) -> int:
        return sum(rule.count for rule in self.rules)

    @property
    def summary(self) -> str:
        kept = f"Kept {len(self.rules):,} of {self.found:,} rules from {self.words:,} words."
        if not self.errors:
            return f"{kept} The words have no errors."
        share = self.covered / self.errors
        return f"{kept} They cover {share:.1%} of the errors ({self.covered:,} of {self.errors:,})."

    def as_text(self, title: str) -> str:
        lines = [f"# {title}", f"# {self.summary}", ""]
        lines += [f"{r.name} : {r.prior:.3g} ; {r.count} of {r.chances}" for r in self.rules]
        text = "\n".join(lines) + "\n"
        if len(self.rules) > MAX_RULES or len(text) > MAX_PACK_CHARACTERS:
            raise InputError(
                f"{len(self.rules):,} rules are too many for a pack: raise --min-count"
            )
        return text


def _widened(neighbour: str, context: str) -> str:
    if context == "none":
        return ""
    if context == "phones" or neighbour == BOUNDARY:
        return neighbour
    return "V" if neighbour == "ax" or neighbour.upper() in VOWELS else "C"


@lru_cache(maxsize=1 << 16)
def _places(canonical: Pronunciation, context: str) -> tuple[Place, ...]:
    rules = (rule_at(canonical, site, ()).split() for site in range(2 * len(canonical) + 1))
    return tuple(
        (focus, _widened(left, context), _widened(right, context))
        for focus, *_, left, _, right in rules
    )


def derive(
    observations: Iterable[Observation], min_count: int = DEFAULT_MIN_COUNT, context: str = "phones"
) -> Derivation:
    """An error whose sound is unknown, or longer than a rule may say, makes no rule."""
    chances: Counter[Place] = Counter()
    counts: Counter[tuple[Place, str]] = Counter()
    words = errors = 0
    for canonical, wrong in observations:
        words, errors = words + 1, errors + len(wrong)
        places = _places(canonical, context)
        chances.update(places)
        for site, said in wrong.items():
            if UNKNOWN not in said and len(said) <= MAX_OUTPUT_PHONES:
                counts[places[site], " ".join(map(symbol, said)) or NOTHING] += 1
    rules = [
        DerivedRule(write_rule(place[0], output, *place[1:]), count, chances[place])
        for (place, output), count in counts.items()
        if count >= min_count
    ]
    rules.sort(key=lambda rule: (-rule.count, rule.name))
    return Derivation(rules, len(counts), words, errors)
