"""Tables as people save them: any usual separator, any letter case, a title, blank rows."""

import csv
import io
import json
import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from phonograde.files import read_file
from phonograde.tools.output import FORMULA_SIGNS, progress
from phonograde_common.errors import InputError

MAX_TABLE_BYTES = 200_000_000
SEPARATORS = "\t,;|"
HEADER_WITHIN_LINES = 50
WORKBOOK_SIGNATURES = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
NOT_UTF8 = "not UTF-8 text; save the file as UTF-8"
INVISIBLE = dict.fromkeys(map(ord, "\ufeff\u200b\u200e\u200f\u00ad\x1a"))


@dataclass(frozen=True, slots=True)
class Record:
    """A row. Its cells are read by the names of their columns."""

    where: str  # the file and the line
    columns: dict[str, int]
    cells: list[str]

    def error(self, cause: object) -> InputError:
        return InputError(f"{self.where}: {cause}")

    def get(self, column: str) -> str:
        cell = self.cells[self.columns[column]] if column in self.columns else ""
        if "\ufffd" in cell:
            raise self.error(NOT_UTF8)
        return cell[1:] if cell[:1] == "'" and cell[1:].startswith(FORMULA_SIGNS) else cell

    def need(self, column: str) -> str:
        if not (cell := self.get(column)):
            raise self.error(f"the {column} is missing")
        return cell

    def whole_number(self, column: str, low: int, high: int) -> int:
        cell = self.need(column)
        # Not "1.000" or "1,000", which may be a thousand.
        match = re.fullmatch(r"'?\+?(\d{1,9}([.,]\d{1,2})?([eE]\+?\d\d?)?)", cell)
        number = float(match[1].replace(",", ".")) if match else math.nan
        if not (number.is_integer() and low <= number <= high):
            raise self.error(
                f"a {column} is a whole number from {low} to {high}, not {cell[:40]!r}"
            )
        return int(number)


@lru_cache(maxsize=1 << 16)
def folded(text: str) -> str:
    """The same for texts that differ only in case, spacing or the form of their letters."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def read_text(path: Path) -> str:
    content = read_file(path, MAX_TABLE_BYTES)
    if content.startswith(WORKBOOK_SIGNATURES):
        raise InputError(f"{path}: a workbook or an archive; save the sheet as 'CSV UTF-8'")
    return content.decode(json.detect_encoding(content), "replace").translate(INVISIBLE)


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = ()
) -> Iterator[Record]:
    """The rows below the first line that names all the required columns."""
    lines = io.StringIO(read_text(path), newline=None).readlines()
    start, separator, names = _header(path, lines, required)
    if twice := [name for name in (*required, *optional) if names.count(name) > 1]:
        raise InputError(f"{path}:{start}: two columns are named {twice[0]!r}")
    columns = {name: names.index(name) for name in (*required, *optional) if name in names}
    width = max(columns.values()) + 1
    for where, cells in _rows(path, lines, start, separator):
        record = Record(where, columns, [cell.strip() for cell in cells])
        if not any(record.cells) or (cells[0].startswith("#") and not any(record.cells[1:])):
            continue
        if any(record.cells[len(names) :]):
            raise record.error(f"more cells than the header's {len(names)}: is a quote missing?")
        if short := [name for name in required if columns[name] >= len(cells)]:
            raise record.error(f"the row ends before its {short[0]!r} cell")
        record.cells.extend([""] * (width - len(cells)))
        if any("\n" in record.cells[n] for n in columns.values()):
            raise record.error("a cell runs over several lines: is a quote missing?")
        # Files that were joined end to end repeat the header.
        if any(_name(record.cells[columns[name]]) != name for name in required):
            yield record


def _rows(
    path: Path, lines: list[str], start: int, separator: str
) -> Iterator[tuple[str, list[str]]]:
    below = progress(lines[start:], "Reading the table")
    reader, line = csv.reader(below, delimiter=separator, skipinitialspace=True), start + 1
    try:
        for cells in reader:
            yield f"{path}:{line}", cells
            line = start + reader.line_num + 1
    except csv.Error:
        raise InputError(f"{path}:{line}: a cell is too long: is a quote missing?") from None


def _name(cell: str) -> str:
    return folded(cell).strip("#\"' :*")


def _header(path: Path, lines: list[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    """The header's line number, the separator, and the columns' names."""
    nearest, nearest_line = list(required), 1
    filled = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    for number, line in islice(filled, HEADER_WITHIN_LINES):
        for separator in SEPARATORS:
            cells = next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True))
            names = list(map(_name, cells))
            missing = [name for name in required if name not in names]
            if not missing:
                return number, separator, names
            if len(missing) < len(nearest):
                nearest, nearest_line = missing, number
    raise InputError(
        f"{path}:{nearest_line}: no column named {nearest[0]!r}: the header needs "
        f"{', '.join(required)}, between tabs, commas or semicolons"
    )
