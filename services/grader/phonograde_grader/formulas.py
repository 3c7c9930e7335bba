"""Graders by name, and the file that a trained one is kept in.

Every grader is `equation 3 + default_weight * the default grader's gradation`. Both terms outlive
an acoustic model, so a file stays valid from release to release.
"""

import hashlib
import json
import math
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from importlib.resources import files

from phonograde_common.cache import Shared
from phonograde_common.errors import InputError
from phonograde_grader.equation import Equation

FORMAT = 1
REFRESH_SECONDS = 60.0  # so that a grader trained again under its name reaches every replica


@dataclass(frozen=True)
class Formula:
    equation: Equation
    default_weight: float = 0.0

    def dump(self) -> bytes:
        content = {
            "format": FORMAT,
            "default_weight": self.default_weight,
            "offset": self.equation.offset,
            "scores": dict(sorted(self.equation.scores.items())),
        }
        return json.dumps(content, indent=0).encode() + b"\n"

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(self.dump()).hexdigest()[:12]


DEFAULT = Formula(Equation(0.0, {}), default_weight=1.0)


@lru_cache(maxsize=32)
def load(content: bytes, source: str) -> Formula:
    try:
        fields = json.loads(content)
        if fields["format"] != FORMAT:
            raise InputError(f"{source}: format {fields['format']!r} needs a newer Phonograde")
        scores = {feature: float(score) for feature, score in fields["scores"].items()}
        offset, weight = float(fields["offset"]), float(fields["default_weight"])
        if not all(map(math.isfinite, (offset, weight, *scores.values()))):
            raise ValueError
    except ValueError, KeyError, TypeError, AttributeError:
        raise InputError(f"{source}: not a grader file, or damaged") from None
    return Formula(Equation(offset, scores), weight)


@cache
def rules_formula() -> Formula:
    """Equation 3 alone, as trained on the experts' ratings."""
    return load(files(__package__).joinpath("data/rules.json").read_bytes(), "rules")


class Formulas:
    """The built-in graders, those given to this process, and those others have put in Redis."""

    def __init__(self, trained: Mapping[str, Formula], shared: Shared | None) -> None:
        self.known = {"default": DEFAULT, "rules": rules_formula()}
        if taken := sorted(self.known.keys() & trained.keys()):
            raise InputError(f"the grader name {taken[0]!r} is built in: rename the file")
        self.known |= trained
        self.shared = shared
        self.expiries: dict[str, float] = {}  # of those from Redis
        if shared and trained:
            shared.put({_key(name): formula.dump() for name, formula in trained.items()})

    def get(self, name: str) -> Formula:
        stale = name not in self.known or time.monotonic() >= self.expiries.get(name, math.inf)
        if stale and self.shared:
            for content in self.shared.get([_key(name)]).values():
                self.known[name] = load(content, name)
            if name in self.known:
                self.expiries[name] = time.monotonic() + REFRESH_SECONDS
        if name not in self.known:
            raise InputError(f"no grader named {name[:40]!r}: choose {', '.join(self.known)}")
        return self.known[name]


def _key(name: str) -> str:
    return f"phonograde:grader:{name}"
