"""How well the grades agree with people's, with confidence intervals by speaker."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import Any

import numpy as np

from phonograde.tools.agreement import Array, confusion, kappa_of, moments, pcc_of
from phonograde.tools.assessments import Assessed
from phonograde.tools.detection import Outcome, rates, scored_outcomes, trade_off
from phonograde.tools.output import progress
from phonograde_grader.grader import grade_of

ADULT_AGE = 18
RESAMPLES = 1000
MIN_SPEAKERS = 5  # for a confidence interval
APPLIED_FROM = 0.5  # a rule's probability in the N-best
MIN_RULE_WORDS = 5
RULES_LISTED = 15

Pairs = list[tuple[float, float]]


@dataclass
class Speaker:
    """All that is measured of one speaker's words."""

    graded: Pairs = field(default_factory=list)  # the raters' gradation, then the system's
    rated: Pairs = field(default_factory=list)  # the other raters' mean, then one rater's grade
    phones: Pairs = field(default_factory=list)  # an Outcome, then the phone's score

    def add(self, word: Assessed, predicted: float) -> None:
        written = word.written
        if written.gradation is not None:
            self.graded.append((written.gradation, predicted))
        if (others := len(written.grades) - 1) > 0:
            total = sum(written.grades.values())
            self.rated += [((total - grade) / others, grade) for grade in written.grades.values()]
        if gold := written.transcription or (written.marks and written.marks.as_transcription()):
            self.phones += scored_outcomes(gold, word.spoken)


def evaluate(words: Sequence[Assessed], predicted: Sequence[float]) -> dict[str, Any]:
    """Children and adults are reported apart if there are both."""
    groups: dict[str, defaultdict[str, Speaker]] = {
        name: defaultdict(Speaker) for name in ("all", "children", "adults")
    }
    for word, gradation in zip(progress(words, "Aligning"), predicted, strict=True):
        name, age = word.utterance.speaker, word.utterance.age
        groups["all"][name].add(word, gradation)
        if age is not None and name not in groups["children"] and name not in groups["adults"]:
            groups["adults" if age >= ADULT_AGE else "children"][name] = groups["all"][name]
    if not (groups["children"] and groups["adults"]):
        groups = {"all": groups["all"]}
    return {
        "groups": {
            name: _group([speakers[key] for key in sorted(speakers)])
            for name, speakers in groups.items()
        },
        "severe_rules": _severe_rules(words, predicted),
    }


def _group(speakers: list[Speaker]) -> dict[str, Any]:
    return {
        "speakers": len(speakers),
        "grader": _agreement([speaker.graded for speaker in speakers if speaker.graded]),
        "one_rater": _agreement([speaker.rated for speaker in speakers if speaker.rated]),
        "detection": _detection([speaker.phones for speaker in speakers if speaker.phones]),
    }


def estimate(sums: Array, measure: Callable[[Array], Array]) -> dict[str, float]:
    """A measure of all the speakers' sums, and its 95% interval when speakers are resampled."""
    low = high = math.nan
    if (count := len(sums)) >= MIN_SPEAKERS:
        draws = np.random.default_rng(0).multinomial(count, np.full(count, 1 / count), RESAMPLES)
        values = measure(np.tensordot(draws, sums, 1))
        if np.isfinite(values).any():
            low, high = np.nanpercentile(values, [2.5, 97.5]).tolist()
    return {"value": float(measure(sums.sum(0))), "low": low, "high": high}


def _agreement(speakers: list[Pairs]) -> dict[str, Any] | None:
    if not speakers:
        return None
    sides = [np.array(pairs).T.tolist() for pairs in speakers]
    tables = np.array([confusion(*([*map(grade_of, side)] for side in two)) for two in sides])
    return {
        "count": sum(map(len, speakers)),
        "pcc": estimate(np.array([moments(*two) for two in sides]), pcc_of),
        "kappa": estimate(tables, kappa_of),
        "confusion": tables.sum(0).astype(int).tolist(),
    }


def _detection(speakers: list[Pairs]) -> dict[str, Any] | None:
    if not speakers:
        return None
    sides = [np.array(pairs).T for pairs in speakers]
    counts = np.array([np.bincount(o.astype(int), minlength=len(Outcome)) for o, _ in sides], float)
    ta, fr, fa, *tr = counts.sum(0).astype(int).tolist()

    def rate(name: str) -> dict[str, float]:
        return estimate(counts, lambda sums: rates(sums)[name])

    return {
        **{"ta": ta, "tr": sum(tr), "fa": fa, "fr": fr},
        **{name: rate(name) for name in rates(counts)},
        "trade_off": trade_off(*np.concatenate(sides, axis=1)),
    }


def _severe_rules(words: Iterable[Assessed], predicted: Iterable[float]) -> list[dict[str, Any]]:
    """The rules whose words the raters graded worst."""
    graded: defaultdict[str, Pairs] = defaultdict(list)
    for word, gradation in zip(words, predicted, strict=True):
        if (human := word.written.gradation) is not None:
            for rule, probability in word.rules.items():
                if probability >= APPLIED_FROM:
                    graded[rule].append((human, gradation))
    means = [
        (fmean(human for human, _ in pairs), fmean(ours for _, ours in pairs), rule, len(pairs))
        for rule, pairs in graded.items()
        if len(pairs) >= MIN_RULE_WORDS
    ]
    return [
        {"rule": rule, "words": count, "raters": human, "grader": ours}
        for human, ours, rule, count in sorted(means, reverse=True)[:RULES_LISTED]
    ]
