"""`phonograde assess`"""

import argparse
import sys
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from phonograde.cli import display
from phonograde.cli.options import (
    add_pack_options,
    print_json,
    rule_pack,
    whole_number,
)
from phonograde.client import Client
from phonograde.manifest import assess_rows, read_manifest
from phonograde.results import as_dict
from phonograde_common.errors import InputError
from phonograde_protos.v1.recognizer_pb2 import AssessConfig


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("audio", nargs="?", type=Path, help="WAV, FLAC, MP3, Ogg, WebM or M4A")
    source.add_argument("--manifest", type=Path, metavar="FILE", help="JSON lines: id, audio, text")
    prompt = parser.add_mutually_exclusive_group()
    prompt.add_argument("--text", help="the prompt that was read")
    prompt.add_argument("--unscripted", action="store_true", help="let Vosk find the words")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the result as JSON")
    output.add_argument("--events", action="store_true", help="print every message as JSON")
    add_pack_options(parser)
    parser.add_argument("--nbest", type=whole_number(1, 50), metavar="N", help="default 5")
    parser.add_argument(
        "--grader", default="default", help="default, rules, or a trained grader's name or file"
    )
    parser.add_argument("--strictness", type=_fraction, metavar="S", help="0 to 1, default 0.5")
    parser.add_argument("--closed", action="store_true", help="allow only the rules' errors")
    parser.add_argument("--transcribe", action="store_true", help="let Vosk name extra speech")
    parser.add_argument(
        "--say", action="append", default=[], type=_pair, metavar="WORD=PHONES",
        help="with --unscripted, a word's pronunciation; may be repeated",
    )  # fmt: skip
    parser.add_argument("--vosk-model", type=Path, metavar="FOLDER", help="without --server")
    parser.add_argument("--server", metavar="HOST:PORT", help="default: work in this process")
    parser.add_argument(
        "--jobs", type=whole_number(1, 1000), default=1, metavar="N", help="streams at once"
    )


def _fraction(text: str) -> float:
    if not text.replace(".", "", 1).isdecimal() or float(text) > 1:
        raise argparse.ArgumentTypeError("must be from 0 to 1")
    return float(text)


def _pair(text: str) -> tuple[str, str]:
    word, _, phones = text.partition("=")
    if not phones:
        raise argparse.ArgumentTypeError("must look like tomato='T AH0 M AA1 T OW2'")
    return word, phones


def run(args: argparse.Namespace) -> None:
    if args.manifest and (args.text is not None or args.events):
        raise InputError("--text and --events are for one recording, not for a manifest")
    if not args.manifest and args.text is None and not args.unscripted:
        raise InputError("give the prompt with --text, or use --unscripted")
    config = AssessConfig(
        text=args.text,
        rules=rule_pack(args),
        nbest=args.nbest,
        grader=Path(args.grader).stem if args.grader.endswith(".json") else args.grader,
        strictness=args.strictness,
        closed_network=args.closed,
        unscripted=args.unscripted,
        transcribe=args.transcribe,
        pronunciations=dict(args.say),
    )
    with _client(args) as client:
        if args.manifest:
            _run_manifest(client, config, args)
        elif args.events:
            for response in client.stream_file(args.audio, config):
                print_json(as_dict(response))
        elif args.json:
            print_json(as_dict(client.assess(args.audio, config)))
        else:
            display.show_result(client.assess(args.audio, config))


def _client(args: argparse.Namespace) -> Client:
    if args.server:
        if args.vosk_model or args.grader.endswith(".json"):
            raise InputError("a server uses its own files: give them to `phonograde serve`")
        return Client(args.server)
    from phonograde.local import local_recognizer, read_graders  # clients may lack pynini

    graders = read_graders([Path(args.grader)] if args.grader.endswith(".json") else [])
    return Client(local_recognizer(graders, args.vosk_model, args.jobs))


def _run_manifest(client: Client, config: AssessConfig, args: argparse.Namespace) -> None:
    rows = read_manifest(args.manifest)
    errors = Console(stderr=True)
    columns = *Progress.get_default_columns(), MofNCompleteColumn()
    with Progress(
        *columns, console=errors, redirect_stdout=sys.stdout.isatty(), refresh_per_second=2
    ) as progress:
        task = progress.add_task("Assessing", total=len(rows), visible=False)
        for row, result in zip(rows, assess_rows(client, rows, config, args.jobs), strict=True):
            if args.json:
                print_json({"id": row.id} | as_dict(result))
            else:
                display.show_line(row.id, result)
            progress.update(task, advance=1, visible=True)
