"""The grader as a library. Its methods are the service's calls, and keep nothing between them."""

import math
from collections.abc import Mapping
from statistics import fmean

import numpy as np

from phonograde_common.batches import MAX_BATCH_WORDS, grade_in_order
from phonograde_common.cache import Shared
from phonograde_common.errors import InputError
from phonograde_grader.diagnosis import diagnose
from phonograde_grader.feedback import feedback
from phonograde_grader.formulas import DEFAULT, Formula, Formulas, rules_formula
from phonograde_grader.head import default_head
from phonograde_grader.sentence import NAMES, pace, sentence_features
from phonograde_grader.syllables import add_syllables
from phonograde_protos.v1.assessment_pb2 import READING_READ, Scores
from phonograde_protos.v1.grader_pb2 import (
    GradeBatchRequest,
    GradeBatchResponse,
    GradeRequest,
    GradeResponse,
    SummarizeRequest,
    SummarizeResponse,
)

GRADES = (1, 2, 3, 4)
GRADE_ACCURACIES = (100, 80, 50, 20)  # the middle of the experts' marks for each grade


def _on_scale(gradation: float) -> float:
    return min(max(gradation, GRADES[0]), GRADES[-1])


def grade_of(gradation: float) -> int:
    return math.floor(_on_scale(gradation) + 0.5)


class Grader:
    def __init__(
        self, shared: Shared | None = None, trained: Mapping[str, Formula] | None = None
    ) -> None:
        self.formulas = Formulas(trained or {}, shared)
        self.head = default_head()
        self.rules = rules_formula().equation

    def grade(self, request: GradeRequest) -> GradeResponse:
        formula, source = self.formulas.get(request.grader or "default"), request.word
        strictness = request.strictness if request.HasField("strictness") else 0.5
        if not 0 <= strictness <= 1:
            raise InputError("strictness must be from 0 to 1")
        nbest = source.nbest[:]  # a list is far quicker to go through
        shares = [hypothesis.probability for hypothesis in nbest]
        if not (abs(sum(shares) - 1) < 0.02 and min(shares) >= 0):
            raise InputError("a word needs an N-best whose probabilities sum to 1")
        response = GradeResponse(context=request.context)
        word = response.word
        word.index, word.text, word.reading = source.index, source.text, READING_READ
        word.nbest.extend(nbest)

        gradation = formula.equation.gradation(nbest) if formula is not DEFAULT else 0.0
        if source.HasField("evidence"):
            opinion = self.head.judge(source, self.rules.gradation(nbest), request.context)
            gradation += formula.default_weight * _on_scale(opinion.gradation)
            word.accuracy, response.context = round(opinion.accuracy, 1), opinion.context
            word.start, word.end = opinion.heard.times[0], opinion.heard.times[-1]
            diagnose(word, opinion, strictness)
            add_syllables(word, opinion)
        elif formula.default_weight:
            raise InputError("this grader needs the recognizer's evidence; 'rules' does not")
        word.gradation = round(_on_scale(gradation), 3)
        word.grade = grade_of(word.gradation)
        if formula is not DEFAULT:
            word.accuracy = round(float(np.interp(word.gradation, GRADES, GRADE_ACCURACIES)), 1)
        word.feedback.extend(
            feedback(word, self.rules if formula.default_weight else formula.equation)
        )
        return response

    def grade_batch(self, batch: GradeBatchRequest) -> GradeBatchResponse:
        if len(batch.requests) > MAX_BATCH_WORDS:
            raise InputError(f"one call may grade {MAX_BATCH_WORDS} words at most")
        return GradeBatchResponse(responses=grade_in_order(self.grade, batch.requests))

    def summarize(self, request: SummarizeRequest) -> SummarizeResponse:
        name = request.grader or "default"
        formula = self.formulas.get(name)
        version = f"{name}@{formula.digest}+{self.head.model.version}"
        read = [word for word in request.words if word.reading == READING_READ]
        if not read:
            return SummarizeResponse(version=version)
        if request.context:
            features = sentence_features(
                read, request.extras, self.head.read_context(request.context)
            )
            values = (self.head.sentence_weights @ features).clip(0, 100).tolist()
            scores = dict(zip(NAMES, values, strict=True))
        else:
            scores = dict.fromkeys(("accuracy", "total"), fmean(word.accuracy for word in read))
        completeness = len(read) / len(request.words)
        scores |= {"completeness": 100 * completeness, "total": scores["total"] * completeness}
        remarks = [remark for word in read for remark in word.feedback]
        return SummarizeResponse(
            scores=Scores(**{key: round(score, 1) for key, score in scores.items()}),
            feedback=sorted(remarks, key=lambda remark: -remark.severity),
            version=version,
            pace=pace(read, request.extras),
        )
