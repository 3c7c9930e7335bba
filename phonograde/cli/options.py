"""Options and files that several commands share."""

import argparse
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from phonograde.files import read_file
from phonograde_common.packs import BUILT_IN, MAX_PACK_CHARACTERS
from phonograde_protos.v1.ern_compiler_pb2 import RulePack


def whole_number(low: int, high: int) -> Callable[[str], int]:
    def parse(text: str) -> int:
        if not (text.isdecimal() and low <= int(text) <= high):
            raise argparse.ArgumentTypeError(f"must be a whole number from {low} to {high}")
        return int(text)

    return parse


def add_pack_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--l1", metavar="PACK", default="", help=f"one of {', '.join(BUILT_IN)}")
    group.add_argument("--rules", metavar="FILE", type=Path, help="a rule file, instead of a pack")


def rule_pack(args: argparse.Namespace) -> RulePack:
    if not args.rules:
        return RulePack(l1=args.l1)
    text = read_file(args.rules, MAX_PACK_CHARACTERS).decode("utf-8-sig", "replace")
    return RulePack(text=text, name=args.rules.name)


def print_json(value: Any) -> None:
    print(json.dumps(value), flush=True)
