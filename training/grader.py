"""Trains both shipped graders for the shipped acoustic model: equation 3, then the head."""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
import torch
from torch import Tensor
from torch.nn import functional

from phonograde.tools.marks import MISPRONOUNCED_BELOW
from phonograde_common.phones import VOWELS, unstressed
from phonograde_grader import equation
from phonograde_grader.equation import Equation, rule_probabilities
from phonograde_grader.evidence import read_evidence
from phonograde_grader.formulas import Formula
from phonograde_grader.sentence import sentence_features
from phonograde_protos.v1.assessment_pb2 import Word
from phonograde_recognizer.acoustic import acoustic_model
from training.head import SUMMARY_WIDTH, Head, Judgement, Phones, Served
from training.marks import RIGHT
from training.readings import Reading, collect

DATA = Path(__file__).parent.parent / "services/grader/phonograde_grader/data"
SENTENCE_MARKS = ("accuracy", "fluency", "prosodic", "total")
NATIVE_MARK = 9.7
BATCH_READINGS = 32
NATIVE_WEIGHT = 0.2
PLANTED_WEIGHT = 0.3  # in the scores
PLANTED_FLAG_WEIGHT = 0.8
FALSE_REJECTIONS = 0.04  # of the validation learners' phones that the experts accepted


@dataclass
class Batch:
    """One reading or several, as tensors. Targets have a last column of weights."""

    phones: Phones
    sizes: Tensor  # the phones in each word
    lengths: Tensor  # the words in each reading
    rules: Tensor
    word_targets: Tensor  # gradation, accuracy, the sentence's marks
    phone_targets: Tensor  # mark, insertion before and after, main stress, three weights

    def judge(self, head: Head) -> Judgement:
        members = torch.eye(len(self.sizes)).repeat_interleave(self.sizes, 1)
        owners = torch.arange(len(self.lengths)).repeat_interleave(self.lengths)
        history = (owners[:, None] == owners).float().tril()
        firsts = (self.sizes.cumsum(0) - self.sizes).repeat_interleave(self.sizes)
        phones = self.phones._replace(neighbours=self.phones.neighbours + firsts[:, None])
        return Judgement(*head(phones, members, self.rules, history, torch.zeros(1)))


def sentence_marks(reading: Reading) -> list[float]:
    row = reading.take.row
    return [
        float(np.mean(row[name])) if reading.take.rated else NATIVE_MARK for name in SENTENCE_MARKS
    ]


def has_planted(reading: Reading) -> bool:
    return any(example.planted for example in reading.examples)


def as_batch(reading: Reading, rules: Equation) -> Batch:
    parts, words, phones = [], [], []
    plain = (1.0 if reading.take.rated else NATIVE_WEIGHT) * (0.2 if has_planted(reading) else 1)
    for example in reading.examples:
        parts.append(read_evidence(example.word).inputs)
        weight = PLANTED_WEIGHT if example.planted else plain
        words.append([example.gradation, example.accuracy / 100, *sentence_marks(reading), weight])
        vowels = [unstressed(phone) in VOWELS for phone in example.word.expected]
        for n, mark in enumerate(example.marks):
            stress = (
                example.word.expected[n][-1] == "1",
                vowels[n] * (sum(vowels) > 1 and mark > 1.5),
            )
            flag_weight = PLANTED_FLAG_WEIGHT if example.planted else plain
            phones.append([mark, *example.inserted[n : n + 2], *stress, flag_weight, weight])
    return Batch(
        Phones(*(torch.from_numpy(np.concatenate(part)) for part in zip(*parts, strict=True))),
        torch.tensor([len(example.marks) for example in reading.examples]),
        torch.tensor([len(words)]),
        torch.tensor([[rules.gradation(example.word.nbest)] for example in reading.examples]),
        torch.tensor(words),
        torch.tensor(phones),
    )


def joined(batches: Sequence[Batch]) -> Batch:
    phones, *rest = zip(*(vars(batch).values() for batch in batches), strict=True)
    return Batch(Phones(*map(torch.cat, zip(*phones, strict=True))), *map(torch.cat, rest))


def loss_of(judged: Judgement, batch: Batch) -> Tensor:
    words, phones = batch.word_targets, batch.phone_targets
    speaker = judged.sums[:, 2 : 2 + len(SENTENCE_MARKS)] / judged.sums[:, :1]
    word_loss = (judged.words[:, 0] - words[:, 0]).square()
    word_loss += 10 * (judged.words[:, 1].sigmoid() - words[:, 1]).square()
    word_loss += 0.3 * (speaker - (words[:, 2:-1] - 7.5) / 1.5).square().mean(1)
    marks, inserted, stressed, telling, flag_weight, weight = phones.split([1, 2, 1, 1, 1, 1], 1)
    wrong = (6 * (MISPRONOUNCED_BELOW - marks)).sigmoid()
    flags = cross_entropy(judged.phones[:, 1:], torch.cat([wrong, inserted], 1))
    phone_loss = 12 * weight * (judged.phones[:, :1].sigmoid() - marks / RIGHT).square()
    phone_loss += flag_weight * flags.sum(1, keepdim=True)
    phone_loss += 0.3 * telling * cross_entropy(judged.stresses, stressed)
    return (word_loss * words[:, -1]).mean() + phone_loss.mean()


def cross_entropy(logits: Tensor, truths: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, truths, reduction="none")


def train(batches: Sequence[Batch], epochs: int) -> Head:
    torch.manual_seed(0)
    head = Head(batches[0].phones)
    steps = len(batches) // BATCH_READINGS
    optimizer = torch.optim.AdamW(head.parameters(), weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 3e-3, total_steps=epochs * steps)
    for _ in range(epochs):
        for chosen in torch.randperm(len(batches)).split(BATCH_READINGS)[:steps]:
            batch = joined([batches[n] for n in chosen.tolist()])
            optimizer.zero_grad()
            loss_of(batch.judge(head), batch).backward()
            torch.nn.utils.clip_grad_norm_(head.parameters(), 1.0)
            optimizer.step()
            schedule.step()
    head.eval().requires_grad_(False)
    return head


class Calibration(NamedTuple):
    slope: float
    intercept: float
    threshold: float

    def apply(self, head: Head) -> Head:
        head.rate_word.weight[0] *= self.slope
        head.rate_word.bias[0] = head.rate_word.bias[0] * self.slope + self.intercept
        head.rate_phone.bias[1] -= self.threshold
        return head


def calibrate(head: Head, batches: Sequence[Batch]) -> Calibration:
    """Regression shrinks grades to the middle. This gives them nearly the experts' spread again."""
    judged = Judgement(*map(torch.cat, zip(*(batch.judge(head) for batch in batches), strict=True)))
    whole, scores, logits = joined(batches), judged.phones[:, 0].sigmoid(), judged.phones[:, 1]
    ours, theirs, marks = judged.words[:, 0], whole.word_targets[:, 0], whole.phone_targets[:, 0]
    correlation = float(np.corrcoef(ours, theirs)[0, 1])
    slope = float(theirs.std() / ours.std()) * correlation**0.3
    accepted = marks >= MISPRONOUNCED_BELOW
    threshold = float(logits[accepted].quantile(1 - FALSE_REJECTIONS))
    print(
        f"validation: gradation PCC {correlation:.3f}, slope {slope:.2f},",
        f"phone PCC {np.corrcoef(scores, marks)[0, 1]:.3f},",
        f"missed {(logits[~accepted] <= threshold).float().mean():.3f}",
    )
    return Calibration(slope, float(theirs.mean() - slope * ours.mean()), threshold)


def fit_sentences(head: Head, pairs: Sequence[tuple[Reading, Batch]]) -> list[list[float]]:
    rows, targets = [], []
    for reading, batch in pairs:
        judged = batch.judge(head)
        gradations = judged.words[:, 0].clamp(1, 4).tolist()
        words = [
            Word(
                start=e.word.evidence.times[0],
                end=e.word.evidence.times[-1],
                gradation=g,
                accuracy=100 * a,
            )
            for e, g, a in zip(
                reading.examples, gradations, judged.words[:, 1].sigmoid().tolist(), strict=True
            )
        ]
        # Only validation speakers are as new to the models as a user is.
        weight = (3.0 if reading.take.validation else 1.0) * (1.0 if reading.take.rated else 0.4)
        rows.append(weight * sentence_features(words, reading.extras, judged.sums[-1].numpy()))
        targets.append(weight * 10 * np.array(sentence_marks(reading)))
    features = np.array(rows)
    ridge = np.diag([0.0] + [3.0] * (features.shape[1] - 1))
    weights = np.linalg.solve(features.T @ features + ridge, features.T @ np.array(targets))
    return list(weights.T.round(4).tolist())


def export(head: Head, example: Reading, sentence: list[list[float]]) -> None:
    phones = Phones(*map(torch.tensor, read_evidence(example.examples[0].word).inputs))
    inputs = (
        *phones,
        torch.ones(1, len(phones.sound)),
        torch.ones(1, 1),
        torch.zeros(2 + SUMMARY_WIDTH),
    )
    torch.onnx.export(
        Served(head).eval(),
        inputs,
        DATA / "head.onnx",
        input_names=[*Phones._fields, "members", "rules", "earlier"],
        output_names=[f"judged {name}" for name in Judgement._fields],
        dynamic_axes={**{name: {0: "n"} for name in Phones._fields}, "members": {1: "n"}},
        opset_version=20,
        dynamo=False,
    )
    model = onnx.load(DATA / "head.onnx")
    onnx.helper.set_model_props(
        model, {"acoustic": acoustic_model().version, "sentence": json.dumps(sentence)}
    )
    onnx.save(model, DATA / "head.onnx")


def fit_rules(readings: Sequence[Reading]) -> Equation:
    examples = [e for r in readings if r.take.rated and not has_planted(r) for e in r.examples]
    rows = [rule_probabilities(example.word.nbest) for example in examples]
    return equation.fit(rows, [example.gradation for example in examples])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="holds speechocean762/, librispeech/ and noise/")
    parser.add_argument("work", type=Path, help="the folder given to training.acoustic")
    parser.add_argument("--epochs", type=int, default=8)
    args = parser.parse_args()
    torch.set_num_threads(1)
    readings = collect(args.data, args.work)
    rules = fit_rules([reading for reading in readings if not reading.take.validation])
    pairs = [(reading, as_batch(reading, rules)) for reading in readings]
    familiar = [batch for reading, batch in pairs if not reading.take.validation]
    plain = [(reading, batch) for reading, batch in pairs if not reading.altered]
    held_out = [batch for reading, batch in plain if reading.take.validation and reading.take.rated]
    calibration = calibrate(train(familiar, args.epochs), held_out)
    # Only on these speakers does the acoustic model err as it will for users, so they count twice.
    strangers = [batch for reading, batch in pairs if reading.take.validation]
    head = calibration.apply(train(familiar + 2 * strangers, args.epochs))
    DATA.mkdir(exist_ok=True)
    (DATA / "rules.json").write_bytes(Formula(rules).dump())
    export(head, readings[0], fit_sentences(head, plain))


if __name__ == "__main__":
    main()
