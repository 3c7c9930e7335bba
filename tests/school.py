"""What the tools' tests share: the command in this process, and a school's files."""

import csv
import io
import json
import sys
from contextlib import redirect_stdout
from unittest.mock import patch

import pytest

from phonograde.cli import main


def run(*arguments):
    """What the command prints."""
    with patch.object(sys, "argv", ["phonograde", *map(str, arguments)]):
        with redirect_stdout(io.StringIO()) as printed:
            main()
        return printed.getvalue()


def run_json(*arguments):
    return json.loads(run(*arguments, "--json"))


def refusal(*arguments):
    """The one line with which the command exits."""
    with pytest.raises(SystemExit) as caught:
        run(*arguments)
    assert isinstance(caught.value.code, str)
    assert "\n" not in caught.value.code
    return caught.value.code


def save_table(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        writer.writerows([header.split(), *rows])
    return path


def save_lines(path, objects):
    path.write_text("".join(json.dumps(item) + "\n" for item in objects))
    return path


def load_table(path):
    return list(csv.DictReader(path.read_text("utf-8-sig").splitlines()))
