"""`phonograde train`"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

from phonograde.cli.evaluate import add_corpus_options, assessed, labelled_corpus
from phonograde.cli.options import print_json
from phonograde.results import as_dict
from phonograde.tools import fitting
from phonograde.tools.fitting import Example, agreement_with, fit_formula, predictions
from phonograde.tools.output import for_json, note, write_file
from phonograde_common import __version__
from phonograde_common.errors import InputError
from phonograde_grader.formulas import Formulas

METHODS = ("adapt", "nbest", "transcriptions")
FIGURES = {
    "held_out": "on held-out speakers",
    "training": "on the training words",
    "default": "the default grader",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_corpus_options(parser)
    parser.add_argument(
        "--method",
        choices=METHODS,
        help="adapt the default grader (the default), fit equations 3 and 4 to the N-best, "
        "or fit equations 1 and 2 (the default with --transcriptions)",
    )
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="NAME.json", help="the new grader"
    )
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")


def run(args: argparse.Namespace) -> None:
    method = args.method or ("transcriptions" if args.transcriptions else "adapt")
    if args.output.suffix != ".json" or args.output.stem in Formulas({}, None).known:
        raise InputError(
            f"{args.output}: name it like school.json; 'default' and 'rules' are taken"
        )
    if (method == "transcriptions") != bool(args.transcriptions):
        raise InputError("--method transcriptions and --transcriptions go together")
    examples, versions = _examples(args, method)
    adapt = method == "adapt"
    held_out = fitting.cross_validated(examples, adapt)
    formula = fit_formula(examples, adapt)
    record: dict[str, Any] = {
        "method": method,
        "phonograde": __version__,
        "versions": versions,
        "words": len(examples),
        "speakers": len({example.speaker for example in examples}),
        "held_out": agreement_with(examples, held_out),
        "training": agreement_with(examples, predictions(formula, examples)),
    }
    if fitting.by_default(versions.get("grader", "")):
        record["default"] = agreement_with(examples, np.array([e.default for e in examples]))
        if all(record["held_out"][name] < value for name, value in record["default"].items()):
            note("The default grader does better on held-out speakers: use it, or add ratings.")
    name = f"{args.output.stem}@{formula.digest}"
    content = {"trained": for_json(record)} | json.loads(formula.dump())
    write_file(args.output, json.dumps(content, indent=1) + "\n")
    if args.json:
        print_json({"grader": name} | content["trained"])
    else:
        _show(name, record)


def _examples(args: argparse.Namespace, method: str) -> tuple[list[Example], dict[str, str]]:
    """With the versions of what decoded them."""
    utterances = labelled_corpus(args, args.output)
    if method == "transcriptions":
        return fitting.transcribed_examples(utterances), {}
    found = assessed(args, utterances)
    if method == "adapt":
        fitting.need_default(found.versions)
    return fitting.decoded_examples(found.words), as_dict(found.versions)


def _show(name: str, record: dict[str, Any]) -> None:
    print(f"Fitted {name} to {record['words']:,} words of {record['speakers']:,} speakers.")
    print(f"{'':24}{'PCC':>6}{'kappa':>7}")
    for key, label in FIGURES.items():
        if key in record:
            print(f"{label:24}{record[key]['pcc']:6.3f}{record[key]['kappa']:7.3f}")
