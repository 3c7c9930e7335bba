"""`phonograde ern`"""

import argparse
import sys
from pathlib import Path

from rich.console import Console
from rich.table import Table

from phonograde.cli.options import add_pack_options, print_json, rule_pack, whole_number
from phonograde.results import as_dict
from phonograde.tools import exports
from phonograde.tools.output import check_outputs, write_file
from phonograde_common.errors import InputError
from phonograde_common.phones import ipa
from phonograde_ern_compiler.compiler import MAX_VARIANTS, Compiler, single_word
from phonograde_protos.v1.ern_compiler_pb2 import ListVariantsRequest, ListVariantsResponse

TABLE_ROWS = 40
DICTIONARY_VARIANTS = 100
PICTURES = ("svg", "png", "pdf")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("word", nargs="?")
    source.add_argument(
        "--words", type=Path, metavar="FILE", help="for --dictionary: a word list, or prompts"
    )
    add_pack_options(parser)
    form = parser.add_mutually_exclusive_group()
    form.add_argument("--json", action="store_true", help="print the variants as JSON")
    form.add_argument("--dictionary", choices=("htk", "kaldi"), help="the extended dictionary")
    form.add_argument("--fst", type=Path, metavar="FILE", help="write the network for OpenFst")
    form.add_argument("--draw", type=Path, metavar="FILE", help="draw it: .svg, .png or .pdf")
    parser.add_argument(
        "-o", "--output", type=Path, metavar="FILE", help="where to write the dictionary"
    )
    parser.add_argument(
        "--limit",
        type=whole_number(1, MAX_VARIANTS),
        metavar="N",
        help=f"the most variants of a word, likeliest first (default {TABLE_ROWS}, "
        f"{DICTIONARY_VARIANTS} in a dictionary, 10,000 as JSON)",
    )


def run(args: argparse.Namespace) -> None:
    if (args.words or args.output) and not args.dictionary:
        raise InputError("--words and --output need --dictionary htk or --dictionary kaldi")
    check_outputs([args.output, args.fst, args.draw], [args.words, args.rules])
    request = ListVariantsRequest(rules=rule_pack(args), word=args.word, limit=args.limit)
    if args.dictionary:
        words = exports.read_words(args.words) if args.words else exports.words_in(args.word)
        limit = args.limit or DICTIONARY_VARIANTS
        text = exports.dictionary(words, request.rules, args.dictionary, limit)
        if args.output:
            write_file(args.output, text)
        else:
            sys.stdout.write(text)
    elif args.fst:
        write_file(args.fst, exports.openfst(Compiler().compile(single_word(request)).erns[0]))
    elif args.draw:
        _draw(request, args.draw)
    elif args.json:
        print_json(as_dict(Compiler().list_variants(request)))
    else:
        request.limit = args.limit or TABLE_ROWS
        _show(Compiler().list_variants(request))


def _draw(request: ListVariantsRequest, path: Path) -> None:
    if (form := path.suffix.lower()[1:]) not in PICTURES:
        raise InputError(f"{path}: a drawing's name ends in .svg, .png or .pdf")
    from phonograde.tools.drawing import draw  # Matplotlib is slow to import
    from phonograde.tools.plots import rendered

    ern = Compiler().compile(single_word(request)).erns[0]
    write_file(path, rendered(draw(request.word, ern), form))


def _show(response: ListVariantsResponse) -> None:
    table = Table("phones", "IPA", "rules", box=None)
    for variant in response.variants:
        cells = " ".join(variant.phones), ipa(variant.phones), ";  ".join(variant.rules)
        table.add_row(*cells, style=None if variant.rules else "green")
    console = Console(markup=False, highlight=False)
    console.print(table)
    if response.guessed:
        console.print("The dictionary lacks this word, so its pronunciation is a guess.")
    if response.truncated:
        console.print("There are more: raise --limit.", style="dim")
