"""Mispronunciation detection and diagnosis, counted as in section 5 of the CAPT paper."""

from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from phonograde.tools.agreement import Array, ratio
from phonograde.tools.alignment import align, phones_in
from phonograde.tools.articulation import UNKNOWN
from phonograde.tools.transcriptions import Transcription
from phonograde_common.phones import NO_PHONE, SYMBOLS, Pronunciation, unstressed
from phonograde_protos.v1.assessment_pb2 import Word

DROPPED = SYMBOLS[NO_PHONE]
THRESHOLDS = np.arange(0, 101)  # of a phone's score


class Outcome(IntEnum):
    TRUE_ACCEPTANCE = 0
    FALSE_REJECTION = 1
    FALSE_ACCEPTANCE = 2
    # True rejections:
    DIAGNOSED = 3
    MISDIAGNOSED = 4
    UNNAMED = 5  # the human did not say what the sound was


class Judgement(NamedTuple):
    outcome: Outcome
    phone: int | None  # its index in the canonical phones; None for an added sound


def judge(canonical: Pronunciation, gold: Pronunciation, system: Pronunciation) -> list[Judgement]:
    """One judgement for each column of the three-way alignment."""
    three = canonical, gold, system
    return [Judgement(_outcome(*phones_in(column, three)), column[0]) for column in align(*three)]


def _outcome(model: str | None, gold: str | None, system: str | None) -> Outcome:
    if gold == model:
        return Outcome.TRUE_ACCEPTANCE if system == model else Outcome.FALSE_REJECTION
    if system == model:
        return Outcome.FALSE_ACCEPTANCE
    if gold == UNKNOWN:
        return Outcome.UNNAMED
    return Outcome.DIAGNOSED if system == gold else Outcome.MISDIAGNOSED


def as_heard(canonical: Pronunciation, spoken: Sequence[Word]) -> tuple[Pronunciation, list[float]]:
    """The system's verdict as phones, and its score for each canonical phone.

    It may have expected another accepted pronunciation. Whatever it accepted counts as canonical.
    """
    phones = [phone for word in spoken for phone in word.phones]
    added: dict[int, str] = {}
    passed = 0
    for word in spoken:
        added |= {passed + insertion.index: insertion.heard for insertion in word.insertions}
        passed += len(word.phones)
    heard: list[str] = []
    scores = []
    for ours, theirs in align(canonical, tuple(phone.expected for phone in phones)):
        phone = None if theirs is None else phones[theirs]
        if theirs in added:
            heard.append(added[theirs])
        if phone and phone.mispronounced:
            looks_right = ours is not None and unstressed(canonical[ours]) == phone.heard
            heard.append(UNKNOWN if looks_right else phone.heard)
        elif ours is not None:
            heard.append(canonical[ours])
        if ours is not None:
            scores.append(phone.score if phone else np.inf)
    heard.append(added.get(len(phones), DROPPED))
    return tuple(phone for phone in heard if phone != DROPPED), scores


def scored_outcomes(gold: Transcription, spoken: Sequence[Word]) -> Iterator[tuple[Outcome, float]]:
    """An added sound has no score, so it gets one that keeps its verdict at every threshold."""
    heard, scores = as_heard(gold.canonical, spoken)
    for outcome, phone in judge(gold.canonical, gold.said, heard):
        if phone is None:
            yield outcome, np.inf if outcome is Outcome.FALSE_ACCEPTANCE else -np.inf
        else:
            yield outcome, scores[phone]


def rates(counts: Array) -> dict[str, Array]:
    """From the count of each Outcome, along the last axis."""
    ta, fr, fa, diagnosed, misdiagnosed, unnamed = np.moveaxis(counts, -1, 0)
    return {
        "far": ratio(fa, fa + diagnosed + misdiagnosed + unnamed),
        "frr": ratio(fr, ta + fr),
        "diagnostic_accuracy": ratio(diagnosed, diagnosed + misdiagnosed),
    }


def trade_off(outcomes: Array, scores: Array) -> dict[str, list[float]]:
    """FAR and FRR if every phone that scored below a threshold were rejected."""
    wrong = outcomes >= Outcome.FALSE_ACCEPTANCE
    caught, alarms = (
        np.searchsorted(np.sort(scores[side]), THRESHOLDS) for side in (wrong, ~wrong)
    )
    return {
        "threshold": THRESHOLDS.tolist(),
        "far": (1 - ratio(caught, wrong.sum())).tolist(),
        "frr": ratio(alarms, (~wrong).sum()).tolist(),
    }
