"""What the tools give back: whole files, tables that are safe in a spreadsheet, and progress."""

import csv
import io
import math
import os
import shutil
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.progress import track

from phonograde_common.errors import InputError

FORMULA_SIGNS = ("=", "+", "-", "@")


def check_outputs(outputs: Iterable[Path | None], inputs: Iterable[Path | None] = ()) -> None:
    """Refuses now what would fail, or destroy an input, at the end of a long run."""
    taken = {path.resolve() for path in inputs if path}
    for path in filter(None, outputs):
        if path.resolve() in taken:
            raise InputError(f"{path}: this command also uses that file; choose another name")
        if path.is_dir():
            raise InputError(f"{path}: is a folder; give a file's name")
        if not path.parent.is_dir():
            raise InputError(f"{path}: there is no folder {path.parent}")
        taken.add(path.resolve())


@contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def write_file(path: Path, content: str | bytes) -> None:
    """The file ends up whole, or as it was. It keeps its permissions."""
    content = content.encode() if isinstance(content, str) else content
    with file_errors(path):
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            path.write_bytes(content)
            return
        target = path.resolve()
        part = target.with_name(f".{target.name}.{os.getpid()}.part")
        try:
            if target.exists():
                part.touch(0o600)
                shutil.copymode(target, part)
            part.write_bytes(content)
            part.replace(target)
        finally:
            part.unlink(missing_ok=True)


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """TSV if the name says so, or else CSV. Text that could pass for a formula gets a `'`."""
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t" if path.suffix.lower() == ".tsv" else ",")
    writer.writerow(header)
    for row in rows:
        writer.writerow(
            f"'{cell}" if isinstance(cell, str) and cell.startswith(FORMULA_SIGNS) else cell
            for cell in row
        )
    content = text.getvalue()
    # Without the mark, Excel takes UTF-8 for the local code page.
    write_file(path, content.encode("utf-8" if content.isascii() else "utf-8-sig"))


def progress[T](items: Iterable[T], description: str, total: int | None = None) -> Iterable[T]:
    """Shows a bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    hidden = not console.is_terminal
    return track(items, description, total, console=console, transient=True, disable=hidden)


def note(message: str) -> None:
    print(message, file=sys.stderr)


def for_json(value: Any) -> Any:
    """With figures rounded, and None for those that are undefined."""
    if isinstance(value, dict):
        return {key: for_json(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(for_json, value))
    if isinstance(value, float):
        return round(value, 4) if math.isfinite(value) else None
    return value
