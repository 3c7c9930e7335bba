"""`phonograde assess`"""

import argparse
import signal
import sys
from collections.abc import Iterator
from io import TextIOWrapper
from pathlib import Path

from phonograde.calls import importing_services
from phonograde.cli import display
from phonograde.cli.options import (
    add_pack_options,
    print_json,
    rule_pack,
    whole_number,
)
from phonograde.client import Client
from phonograde.exports import write_csv, write_textgrid
from phonograde.files import read_file
from phonograde.manifest import assess_rows, read_manifest
from phonograde.microphone import Microphone
from phonograde.results import as_dict
from phonograde.tools.output import check_outputs
from phonograde_common.errors import InputError
from phonograde_common.rpc import Access
from phonograde_protos.v1.assessment_pb2 import Result
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessResponse

MAX_KEY_BYTES = 4096

Results = list[tuple[object, Result]]  # each with its id


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("audio", nargs="?", type=Path, help="WAV, FLAC, MP3, Ogg, WebM or M4A")
    source.add_argument("--manifest", type=Path, metavar="FILE", help="JSON lines: id, audio, text")
    source.add_argument("--mic", action="store_true", help="grade the microphone as you speak")
    prompt = parser.add_mutually_exclusive_group()
    prompt.add_argument("--text", help="the prompt that was read")
    prompt.add_argument("--unscripted", action="store_true", help="let Vosk find the words")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print the result as JSON")
    output.add_argument("--events", action="store_true", help="print every message as JSON")
    parser.add_argument("--textgrid", type=Path, metavar="FILE", help="also write a Praat TextGrid")
    parser.add_argument("--csv", type=Path, metavar="FILE", help="also write a row per recording")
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
        "--api-key-file", type=Path, metavar="FILE", help="default: $PHONOGRADE_API_KEY"
    )
    parser.add_argument("--tls", action="store_true", help="reach the server over TLS")
    parser.add_argument("--ca-file", type=Path, metavar="FILE", help="TLS, trusting this authority")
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
    if args.manifest and (args.text is not None or args.events or args.textgrid):
        raise InputError("--text, --events and --textgrid are for one recording, not a manifest")
    if not args.manifest and args.text is None and not args.unscripted:
        raise InputError("give the prompt with --text, or use --unscripted")
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # Windows' code pages have no IPA
    check_outputs([args.textgrid, args.csv], [args.audio, args.manifest, args.rules])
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
        end_of_speech=args.mic,
    )
    with _client(args) as client:
        results = (_run_manifest if args.manifest else _run_one)(client, config, args)
    if args.csv:
        write_csv(args.csv, results)


def _access(args: argparse.Namespace) -> Access:
    usual = Access.from_environment()
    key = usual.api_key
    if args.api_key_file:
        key = read_file(args.api_key_file, MAX_KEY_BYTES).decode("utf-8-sig", "replace").strip()
    return Access(key, args.tls or usual.tls, args.ca_file or usual.ca_file)


def _client(args: argparse.Namespace) -> Client:
    if args.server:
        if args.vosk_model or args.grader.endswith(".json"):
            raise InputError("a server uses its own files: give them to `phonograde serve`")
        return Client(args.server, _access(args))
    if args.api_key_file or args.tls or args.ca_file:
        raise InputError("--api-key-file, --tls and --ca-file go with --server")
    with importing_services():
        from phonograde.local import local_recognizer, read_graders

    graders = read_graders([Path(args.grader)] if args.grader.endswith(".json") else [])
    return Client(local_recognizer(graders, args.vosk_model, args.jobs))


def _run_one(client: Client, config: AssessConfig, args: argparse.Namespace) -> Results:
    responses = _listen(client, config) if args.mic else client.stream_file(args.audio, config)
    result = Result()
    for response in responses:
        result = response.result
        if args.events:
            print_json(as_dict(response))
    if args.json:
        print_json(as_dict(result))
    elif not args.events:
        display.show_result(result)
    if args.textgrid:
        write_textgrid(args.textgrid, result)
    return [(args.audio or "microphone", result)]


def _listen(client: Client, config: AssessConfig) -> Iterator[AssessResponse]:
    """Until the prompt has been read, or Ctrl-C. A second Ctrl-C gives up on the result."""

    def interrupt(*_: object) -> None:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        microphone.stop()

    with Microphone() as microphone:
        signal.signal(signal.SIGINT, interrupt)
        for response in display.follow(client.stream(microphone, config), config.text):
            if response.HasField("end_of_speech"):
                microphone.stop()
            yield response


def _run_manifest(client: Client, config: AssessConfig, args: argparse.Namespace) -> Results:
    rows = read_manifest(args.manifest)
    results: Results = []
    graded = assess_rows(client, rows, config, args.jobs)
    for row, result in zip(display.with_progress(rows), graded, strict=True):
        if args.json:
            print_json({"id": row.id} | as_dict(result))
        else:
            display.show_line(row.id, result)
        if args.csv:
            results.append((row.id, result))
    return results
