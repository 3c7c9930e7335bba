"""Table II of the gradation paper, on speechocean762: equation 3 by N-best, network and context.

Rules and their scores come from the training speakers alone. The corpus has no transcriptions, so
free phone recognition stands in for them. The acoustic model hears each take once, and each network
is then searched for its 10-best, from which the shorter lists are cut.
"""

import argparse
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress
from statistics import median

import numpy as np

from benchmarks.takes import arguments, print_table
from phonograde.tools.agreement import GRADE_COUNT
from phonograde.tools.corpus import Utterance, read_corpus
from phonograde.tools.derivation import derive
from phonograde.tools.exports import words_in
from phonograde.tools.fitting import Example, agreement_with, fit_formula, predictions
from phonograde.tools.listening import follow, hear, observe
from phonograde.tools.output import progress
from phonograde_common.notation import edit_of, write_rule
from phonograde_ern_compiler.compiler import Compiler
from phonograde_grader.equation import rule_probabilities
from phonograde_protos.v1.assessment_pb2 import Hypothesis
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, RulePack
from phonograde_recognizer.acoustic import Frames, acoustic_model
from phonograde_recognizer.hypotheses import Options
from phonograde_recognizer.script import Scripts
from training import corpus

LENGTHS = (1, 2, 3, 10)
CONTEXTS = {"phones": "context-sensitive", "none": "context-free"}


@dataclass(frozen=True)
class Heard:
    utterance: Utterance
    chunks: list[Frames]
    held_out: bool


def listen(args: argparse.Namespace) -> Iterator[Heard]:
    """With --split validation, some speakers of `train` stand in for `test`."""
    for split in ("train", "test") if args.split == "test" else ("train",):
        manifest = args.data / f"speechocean762/{split}.jsonl"
        takes = list(zip(read_corpus(manifest), corpus.load(manifest, args.work), strict=True))
        for utterance, take in progress(takes[:: args.every], f"Listening to {split}"):
            for word in utterance.words:
                word.marks = None  # the paper's rules are from every error, not only the worst
            held_out = split == "test" if args.split == "test" else take.validation
            yield Heard(utterance, hear([take.samples.tobytes()]), held_out)


def variants_per_word(takes: Sequence[Heard], scripts: Scripts, pack: RulePack) -> float:
    """The median number of paths through the closed network of a distinct word."""
    words = {key: entry for t in takes for key, entry in words_in(t.utterance.row.text).items()}
    erns = scripts.compiler.compile(CompileRequest(rules=pack, entries=words.values())).erns
    return median(
        sum(math.prod(1 + arcs for arcs in Counter(n.sites).values()) for n in ern.networks)
        for ern in erns
    )


def rules_of(nbest: Sequence[Hypothesis], context: str) -> dict[str, float]:
    """A row of P·M. An open arc names its neighbours, which a context-free score must not see."""
    row: dict[str, float] = {}
    total = sum(hypothesis.probability for hypothesis in nbest)
    for rule, probability in rule_probabilities(nbest).items():
        name = write_rule(*edit_of(rule)) if context == "none" else rule
        row[name] = row.get(name, 0) + probability / total
    return row


def results(
    takes: Sequence[Heard], scripts: Scripts, pack: RulePack, context: str, closed: bool
) -> Iterator[list[str]]:
    """For each length of list, PCC / kappa on both sides. An omitted word is predicted to be 4."""
    options = Options(max(LENGTHS), closed)
    nbests = {
        word: list(attempt.hypotheses.nbest)
        for take in progress(takes, "Searching")
        for word, attempt in follow(take.utterance, take.chunks, scripts, pack, options)
    }
    words = [(take, word) for take in takes for word in take.utterance.words]
    read = np.array([word in nbests for _, word in words])
    held_out = np.array([take.held_out for take, _ in words])
    for length in LENGTHS:
        rows = (rules_of(nbests.get(word, [])[:length], context) for _, word in words)
        examples = [
            Example(take.utterance.speaker, word.gradation or 0, row)
            for (take, word), row in zip(words, rows, strict=True)
        ]
        formula = fit_formula(list(compress(examples, read & ~held_out)), adapt=False)
        predicted = np.where(read, predictions(formula, examples), GRADE_COUNT)
        sides = ~held_out, held_out
        figures = (
            agreement_with(list(compress(examples, side)), predicted[side]) for side in sides
        )
        yield ["{pcc:.3f} / {kappa:.3f}".format_map(side) for side in figures]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--every", type=int, default=1, metavar="N", help="use every Nth take")
    args = parser.parse_args()
    takes, scripts = list(listen(args)), Scripts(Compiler())
    training = [take for take in takes if not take.held_out]
    errors = [word for take in training for word in observe(take.utterance, take.chunks, scripts)]
    packs, table = [], []
    for context, name in CONTEXTS.items():
        found = derive(errors, context=context)
        pack = RulePack(text=found.as_text(name))
        covered = f"{found.covered / found.errors:.0%}"
        variants = f"{variants_per_word(takes, scripts, pack):,.0f}"
        packs.append((name, len(found.rules), covered, variants))
        for network in ("closed", "open"):
            sides = zip(*results(takes, scripts, pack, context, network == "closed"), strict=True)
            for split, cells in zip(("train", args.split), sides, strict=True):
                table.append((name, network, split, *cells))
    print(f"{acoustic_model().version}: {len(training):,} of {len(takes):,} takes for training\n")
    print_table(("rules", "kept", "errors covered", "variants per word"), packs)
    print_table(("rules", "network", "speakers", *(f"{n}-best" for n in LENGTHS)), table)


if __name__ == "__main__":
    main()
