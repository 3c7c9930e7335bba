"""The default grader's learned correction to equation 3, from the acoustic evidence."""

import json
import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

import numpy as np

from phonograde_common.errors import InputError, MismatchError
from phonograde_common.inference import Model
from phonograde_grader.evidence import Floats, Heard, read_evidence
from phonograde_protos.v1.assessment_pb2 import WordHypotheses


class Opinion(NamedTuple):
    """A logit above 0 calls for a flag at the default strictness."""

    heard: Heard
    gradation: float
    accuracy: float
    phone_scores: list[float]
    phone_logits: list[float]
    stress_logits: list[float]  # among the vowels, of being the stressed one
    insertion_logits: list[float]  # one for each gap
    context: bytes


def chance(logit: float) -> float:
    return (1 + math.tanh(logit / 2)) / 2


class Head:
    def __init__(self, content: bytes) -> None:
        self.model = Model("head", content)
        self.acoustic_version = self.model.metadata["acoustic"]
        self.sentence_weights = np.array(json.loads(self.model.metadata["sentence"]))
        self.context_size: int = self.model.shapes[-1][0]

    def read_context(self, context: bytes) -> Floats:
        """Sums over the words so far: 1, their phones, then the head's own summary of each."""
        if not context:
            return np.zeros(self.context_size, np.float32)
        if len(context) == 4 * self.context_size:
            sums = np.frombuffer(context, "<f4")
            if np.isfinite(sums).all() and sums[:2].min() >= 1:
                return sums
        raise InputError("the context is not one that this grader gave out")

    def judge(self, word: WordHypotheses, rule_gradation: float, context: bytes) -> Opinion:
        if word.evidence.model != self.acoustic_version:
            raise MismatchError(
                f"the grader was trained for {self.acoustic_version}, and the recognizer runs "
                f"{word.evidence.model[:40]}: run the same release of both"
            )
        heard = read_evidence(word)
        if heard.inputs.sound.shape[1] != self.model.shapes[2][1]:
            raise InputError("the evidence has accent vectors of the wrong size")
        members = np.ones((1, len(heard.expected)), np.float32)
        rules = np.array([[rule_gradation]], np.float32)
        whole, phones, stresses, sums = self.model.run(
            *heard.inputs, members, rules, self.read_context(context)
        )
        [[gradation, accuracy]] = whole.tolist()
        marks, logits, before, after = phones.T.tolist()
        return Opinion(
            heard,
            gradation,
            100 * chance(accuracy),
            [round(100 * chance(mark), 1) for mark in marks],
            logits,
            stresses.ravel().tolist(),
            [*before, after[-1]],
            sums.tobytes(),
        )


@cache
def default_head() -> Head:
    return Head(files(__package__).joinpath("data/head.onnx").read_bytes())
