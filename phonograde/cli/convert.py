"""`phonograde convert`"""

import argparse
import json
from pathlib import Path

from phonograde.tools.output import file_errors, write_file, write_table
from phonograde.tools.speechocean import (
    RATING_COLUMNS,
    SPLITS,
    convert_split,
    rating_rows,
    read_scores,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("release", type=Path, help="the folder with train/, test/ and resource/")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, metavar="FOLDER", help="made if it is missing"
    )


def run(args: argparse.Namespace) -> None:
    scores = read_scores(args.release)
    splits = {name: convert_split(args.release, name, scores, args.output) for name in SPLITS}
    with file_errors(args.output):
        args.output.mkdir(parents=True, exist_ok=True)
    for name, rows in splits.items():
        manifest, ratings = args.output / f"{name}.jsonl", args.output / f"{name}-ratings.csv"
        write_file(manifest, "".join(json.dumps(row) + "\n" for row in rows))
        write_table(ratings, RATING_COLUMNS, rating_rows(rows))
        print(f"{len(rows):,} utterances: {manifest}, {ratings}")
