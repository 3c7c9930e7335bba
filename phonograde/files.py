"""Reads the small files that users give, with a limit and a plain message."""

from pathlib import Path

from phonograde_common.errors import InputError


def read_file(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if len(content) > limit:
        raise InputError(f"{path}: larger than the limit of {limit:,} bytes")
    return content
