"""Fits a grader to ratings, and measures it on speakers that it has not met."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from phonograde.tools.agreement import GRADE_COUNT, Array, pcc, weighted_kappa
from phonograde.tools.alignment import edits
from phonograde.tools.assessments import Assessed
from phonograde.tools.corpus import Utterance
from phonograde.tools.output import progress
from phonograde.tools.transcriptions import Transcription
from phonograde_common.errors import InputError
from phonograde_common.notation import rule_at
from phonograde_grader.equation import fit
from phonograde_grader.formulas import Formula
from phonograde_grader.grader import grade_of
from phonograde_protos.v1.assessment_pb2 import Versions

FOLDS = 5
MIN_WORDS = 20
SLOPE_PENALTY = 1.0  # pulls the default's weight toward 1 when there is little to go on


@dataclass(frozen=True, slots=True)
class Example:
    speaker: str
    gradation: float
    rules: Mapping[str, float]  # a row of A in equation 2, or of P·M in equation 4
    default: float = 0.0  # the default grader's gradation


def rules_in(word: Transcription) -> dict[str, float]:
    """Equation 1's indicators. A sound that was not named counts for its phone and its kind."""
    wrong = edits(word.canonical, word.said)
    return {rule_at(word.canonical, site, said): 1.0 for site, said in wrong.items()}


def transcribed_examples(utterances: Sequence[Utterance]) -> list[Example]:
    return [
        Example(utterance.speaker, word.gradation, rules_in(word.transcription))
        for utterance in progress(utterances, "Aligning")
        for word in utterance.words
        if word.gradation and word.transcription
    ]


def decoded_examples(words: Sequence[Assessed]) -> list[Example]:
    return [
        Example(word.utterance.speaker, word.written.gradation, word.rules, word.gradation)
        for word in words
        if word.written.gradation
    ]


def by_default(grader_version: str) -> bool:
    return grader_version.startswith("default@")


def need_default(versions: Versions) -> None:
    if not by_default(versions.grader):
        raise InputError(
            f"this needs the default grader's results, and these are from {versions.grader[:60]}: "
            "assess again without --grader"
        )


def fit_formula(examples: Sequence[Example], adapt: bool) -> Formula:
    """To adapt, the default's gradation is scaled first, and the rules explain what is left."""
    gradations = np.array([example.gradation for example in examples])
    defaults = np.array([example.default for example in examples])
    weight = 0.0
    if adapt:
        centred = defaults - defaults.mean()
        slope = (centred @ gradations + SLOPE_PENALTY) / (centred @ centred + SLOPE_PENALTY)
        weight = round(float(slope), 4)
    return Formula(fit([e.rules for e in examples], gradations - weight * defaults), weight)


def predict(formula: Formula, rules: Mapping[str, float], default: float) -> float:
    """What the grader service gives a word with these rules and this default gradation."""
    equation = formula.equation
    total = sum(share * equation.rule_score(rule) for rule, share in rules.items())
    return min(max(equation.offset + total + formula.default_weight * default, 1), GRADE_COUNT)


def regrade(
    words: Sequence[Assessed], versions: Versions, name: str, formula: Formula
) -> tuple[list[float], Versions]:
    """The gradations and versions that the results would have had with another grader."""
    grader = f"{name}@{formula.digest}+{versions.grader.rpartition('+')[2]}"
    if grader == versions.grader:
        return [word.gradation for word in words], versions
    if formula.default_weight:
        need_default(versions)
    predicted = [predict(formula, word.rules, word.gradation) for word in words]
    return predicted, Versions(model=versions.model, rules=versions.rules, grader=grader)


def predictions(formula: Formula, examples: Sequence[Example]) -> Array:
    return np.array([predict(formula, example.rules, example.default) for example in examples])


def agreement_with(examples: Sequence[Example], predicted: Array) -> dict[str, float]:
    human = [example.gradation for example in examples]
    kappa = weighted_kappa(list(map(grade_of, human)), list(map(grade_of, predicted.tolist())))
    return {"pcc": pcc(human, predicted), "kappa": kappa}


def speaker_folds(speakers: Sequence[str]) -> list[int]:
    """Each word's fold. A speaker is in one fold, whatever the order of the words."""
    shuffled = sorted(set(speakers), key=lambda name: (zlib.crc32(name.encode()), name))
    folds = {speaker: n % FOLDS for n, speaker in enumerate(shuffled)}
    return [folds[speaker] for speaker in speakers]


def cross_validated(examples: Sequence[Example], adapt: bool) -> Array:
    """Each word's gradation from a grader that was fitted without its speaker."""
    folds = np.array(speaker_folds([example.speaker for example in examples]))
    if len(examples) < MIN_WORDS or not folds.any():
        raise InputError(
            f"training needs {MIN_WORDS} rated words and 2 speakers at least, and has "
            f"{len(examples)} and {len({example.speaker for example in examples})}"
        )
    predicted = np.zeros(len(examples))
    for fold in progress(range(folds.max() + 1), "Fitting"):
        held_out = folds == fold
        formula = fit_formula(list(compress(examples, ~held_out)), adapt)
        predicted[held_out] = predictions(formula, list(compress(examples, held_out)))
    return predicted
