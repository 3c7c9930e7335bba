"""`phonograde ern`"""

import argparse

from rich.console import Console
from rich.table import Table

from phonograde.cli.options import add_pack_options, print_json, rule_pack, whole_number
from phonograde.results import as_dict
from phonograde_common.phones import ipa
from phonograde_ern_compiler.compiler import MAX_VARIANTS, Compiler
from phonograde_protos.v1.ern_compiler_pb2 import ListVariantsRequest

TABLE_ROWS = 40


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("word")
    add_pack_options(parser)
    parser.add_argument("--json", action="store_true")
    parser.add_argument(
        "--limit",
        type=whole_number(1, MAX_VARIANTS),
        metavar="N",
        help=f"the most to list, likeliest first (default {TABLE_ROWS}, or 10,000 as JSON)",
    )


def run(args: argparse.Namespace) -> None:
    limit = args.limit or (0 if args.json else TABLE_ROWS)
    request = ListVariantsRequest(rules=rule_pack(args), word=args.word, limit=limit)
    response = Compiler().list_variants(request)
    if args.json:
        print_json(as_dict(response))
        return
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
