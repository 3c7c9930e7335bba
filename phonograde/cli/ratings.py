"""`phonograde ratings`"""

import argparse
import re
from dataclasses import asdict
from pathlib import Path
from statistics import fmean

from rich.console import Console
from rich.table import Column, Table

from phonograde.cli.options import print_json
from phonograde.tools.corpus import read_corpus
from phonograde.tools.labels import is_manifest
from phonograde.tools.output import check_outputs, write_table
from phonograde.tools.ratings import ratings_of, read_ratings
from phonograde.tools.worker_rank import DEFAULT_MIN_KAPPA, Rater, rank_raters, reliable_ratings
from phonograde_common.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "ratings", type=Path, help="a table (rater, utterance, word, grade), or a rated manifest"
    )
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="each word's gradation, as CSV or TSV"
    )
    add_min_kappa(parser)
    parser.add_argument("--json", action="store_true", help="print the raters as JSON")


def add_min_kappa(parser: argparse.ArgumentParser) -> None:
    def kappa(text: str) -> float:
        if not re.fullmatch(r"-?\d*\.?\d+", text) or abs(float(text)) > 1:
            raise argparse.ArgumentTypeError("must be from -1 to 1")
        return float(text)

    parser.add_argument(
        "--min-kappa",
        type=kappa,
        default=DEFAULT_MIN_KAPPA,
        metavar="K",
        help="the agreement that makes a rater reliable (default %(default)s; -1 keeps everyone)",
    )


def run(args: argparse.Namespace) -> None:
    path = args.ratings
    check_outputs([args.output], [path])
    if not (ratings := ratings_of(read_corpus(path)) if is_manifest(path) else read_ratings(path)):
        raise InputError(f"{path}: no word has ratings")
    raters = rank_raters(ratings.values(), args.min_kappa)
    reliable = reliable_ratings(ratings, raters)
    rows = [
        (word.utterance, word.position or "", word.text, round(fmean(got.values()), 3), len(got))
        if got
        else (word.utterance, word.position or "", word.text, "", 0)
        for word, got in reliable.items()
    ]
    if args.output:
        write_table(args.output, ("utterance", "position", "word", "gradation", "raters"), rows)
    graded = sum(map(bool, reliable.values()))
    if args.json:
        print_json({"raters": list(map(asdict, raters)), "words": len(rows), "graded": graded})
    else:
        _show(raters)
        print(f"{graded:,} of {len(rows):,} words have a reliable rating.")


def _show(raters: list[Rater]) -> None:
    figures = (Column(name, justify="right") for name in ("words", "rank", "kappa"))
    table = Table("rater", *figures, "reliable", box=None)
    for rater in raters:
        name = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", rater.name)
        if rater.rank is None:
            table.add_row(name, f"{rater.words:,}", "", "", "assumed: too few shared words")
        else:
            cells = f"{rater.words:,}", f"{rater.rank:.2f}", f"{rater.kappa:.2f}"
            table.add_row(name, *cells, "yes" if rater.reliable else "no")
    Console(markup=False, highlight=False, emoji=False).print(table)
