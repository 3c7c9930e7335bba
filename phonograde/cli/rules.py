"""`phonograde rules derive`"""

import argparse
from collections.abc import Iterator
from pathlib import Path

from phonograde.cli.options import whole_number
from phonograde.tools.alignment import edits
from phonograde.tools.derivation import CONTEXTS, DEFAULT_MIN_COUNT, Observation, derive
from phonograde.tools.labels import is_manifest, read_sources
from phonograde.tools.output import check_outputs, progress, write_file
from phonograde_common.errors import InputError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    summary = "count the errors in transcriptions, or in recordings, and write them as rules"
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    command = commands.add_parser("derive", help=summary, description=summary)
    command.add_argument(
        "sources",
        nargs="+",
        type=Path,
        metavar="SOURCE",
        help="tables (word, canonical, transcribed), TextGrids or folders of them; "
        "or, with no transcriptions, .jsonl manifests of recordings",
    )
    command.add_argument("-o", "--output", type=Path, required=True, metavar="FILE")
    command.add_argument(
        "--min-count",
        type=whole_number(1, 10**9),
        default=DEFAULT_MIN_COUNT,
        metavar="N",
        help="keep the rules seen this often (default %(default)s)",
    )
    command.add_argument(
        "--context",
        choices=CONTEXTS,
        default=CONTEXTS[0],
        help="the neighbouring phones (default), their classes C and V, or none",
    )


def run(args: argparse.Namespace) -> None:
    check_outputs([args.output], args.sources)
    if all(map(is_manifest, args.sources)):
        title, observations = _from_audio(args.sources)
    elif any(map(is_manifest, args.sources)):
        raise InputError("give transcriptions or manifests, not both")
    else:
        rows, intervals = read_sources(args.sources)
        words = progress([word for _, word in rows + intervals], "Aligning")
        title = "Rules derived from transcriptions."
        observations = ((word.canonical, edits(word.canonical, word.said)) for word in words)
    derivation = derive(observations, args.min_count, args.context)
    write_file(args.output, derivation.as_text(title))
    print(derivation.summary)


def _from_audio(manifests: list[Path]) -> tuple[str, Iterator[Observation]]:
    from phonograde.tools.corpus import read_corpus
    from phonograde.tools.listening import observe_all  # loads the model, which tables do not need
    from phonograde_recognizer.acoustic import acoustic_model

    title = f"Model-derived rules: free phone recognition by {acoustic_model().version}."
    return title, observe_all([utterance for path in manifests for utterance in read_corpus(path)])
