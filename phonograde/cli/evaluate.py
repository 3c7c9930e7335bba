"""`phonograde evaluate`, and the inputs that it shares with `train`."""

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.table import Table
from rich.text import Text

from phonograde.cli.options import add_pack_options, print_json, rule_pack, whole_number
from phonograde.cli.ratings import add_min_kappa
from phonograde.client import Client
from phonograde.local import read_graders
from phonograde.manifest import assess_rows
from phonograde.results import as_dict
from phonograde.tools.assessments import Assessments, gather, read_results
from phonograde.tools.corpus import Utterance, read_corpus
from phonograde.tools.evaluation import evaluate
from phonograde.tools.fitting import regrade
from phonograde.tools.labels import add_ratings, add_transcriptions
from phonograde.tools.output import check_outputs, for_json, progress, write_file
from phonograde.tools.report import html_report, table_rows
from phonograde_common.errors import InputError
from phonograde_grader.formulas import Formula, Formulas
from phonograde_protos.v1.recognizer_pb2 import AssessConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser)
    parser.add_argument("--grader", help="default, rules, or a trained grader's file")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    parser.add_argument("--html", type=Path, metavar="FILE", help="write a report with plots")


def add_corpus_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "manifest", type=Path, help="JSON lines: id, audio, text, speaker; may hold the ratings"
    )
    parser.add_argument(
        "--ratings", type=Path, metavar="TABLE", help="rater, utterance, word, grade"
    )
    add_min_kappa(parser)
    parser.add_argument(
        "--transcriptions",
        type=Path,
        action="append",
        default=[],
        metavar="SOURCE",
        help="a table (utterance, word, canonical, transcribed) or a folder of TextGrids",
    )
    parser.add_argument(
        "--results",
        type=Path,
        metavar="FILE",
        help="the saved output of `assess --manifest --json`, instead of decoding again",
    )
    add_pack_options(parser)
    parser.add_argument("--nbest", type=whole_number(1, 50), metavar="N", help="default 5")
    parser.add_argument(
        "--jobs", type=whole_number(1, 1000), default=1, metavar="N", help="streams at once"
    )


def labelled_corpus(args: argparse.Namespace, *outputs: Path | None) -> list[Utterance]:
    """The utterances that someone has rated or transcribed."""
    inputs = args.manifest, args.ratings, args.results, args.rules, *args.transcriptions
    check_outputs(outputs, inputs)
    if args.results and (args.l1 or args.rules or args.nbest):
        raise InputError("saved results have their own rules and N-best: give those to `assess`")
    utterances = read_corpus(args.manifest)
    if args.ratings:
        add_ratings(utterances, args.ratings, args.min_kappa)
    if args.transcriptions:
        add_transcriptions(utterances, args.transcriptions)
    if not (labelled := [u for u in utterances if any(word.labelled for word in u.words)]):
        raise InputError(f"{args.manifest}: no word has a rating: give a table with --ratings")
    return labelled


def assessed(args: argparse.Namespace, utterances: Sequence[Utterance]) -> Assessments:
    if args.results:
        return gather(utterances, read_results(args.results, utterances))
    config = AssessConfig(rules=rule_pack(args), nbest=args.nbest)
    with Client() as client:
        results = assess_rows(client, [u.row for u in utterances], config, args.jobs)
        return gather(utterances, progress(results, "Assessing", len(utterances)))


def _formula(grader: str) -> tuple[str, Formula]:
    trained = read_graders([Path(grader)] if grader.endswith(".json") else [])
    name = next(iter(trained), grader)
    return name, Formulas(trained, None).get(name)


def run(args: argparse.Namespace) -> None:
    chosen = _formula(args.grader) if args.grader else None
    utterances = labelled_corpus(args, args.html)
    found = assessed(args, utterances)
    words, versions = [word for word in found.words if word.written.labelled], found.versions
    predicted = [word.gradation for word in words]
    if chosen:
        predicted, versions = regrade(words, versions, *chosen)
    labelled = sum(word.labelled for utterance in utterances for word in utterance.words)
    figures = {
        "manifest": args.manifest.name,
        "versions": as_dict(versions),
        "utterances": dict(found.statuses.most_common()),
        "words_without_grade": labelled - len(words),
    } | evaluate(words, predicted)
    if args.html:
        human = [word.written.gradation for word in words]
        pairs = [(a, b) for a, b in zip(human, predicted, strict=True) if a is not None]
        write_file(args.html, html_report(figures, pairs))
    if args.json:
        print_json(for_json(figures))
    else:
        _show(figures)


def _show(figures: dict[str, Any]) -> None:
    console = Console(markup=False, highlight=False, emoji=False)
    table = Table("", *figures["groups"], box=None)
    for label, cells in table_rows(figures["groups"]):
        table.add_row(label, *(Text.assemble(a, (f"\n{b}" if b else "", "dim")) for a, b in cells))
    console.print(table)
    console.print("Ranges are 95% confidence intervals, by speaker.", style="dim")
    if left_out := figures["words_without_grade"]:
        console.print(f"{left_out:,} words were omitted or refused, and are not counted.")
    for name, version in figures["versions"].items():
        console.print(f"{name}: {version}", style="dim")
