"""Manifests: a JSON object on each line, with `id`, `audio` and `text`."""

import json
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phonograde.client import Client
from phonograde_common.errors import InputError, PhonogradeError
from phonograde_protos.v1.assessment_pb2 import STATUS_ERROR, Result
from phonograde_protos.v1.recognizer_pb2 import AssessConfig


@dataclass(frozen=True)
class Row:
    id: Any
    audio: Path
    text: str
    fields: dict[str, Any]  # everything on the line
    problem: str = ""


def read_manifest(path: Path) -> list[Row]:
    """A line that cannot be used is a row with a `problem`. A missing id is the line number."""
    try:
        content = path.read_text("utf-8-sig", "replace")
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if "\0" in content:
        raise InputError(f"{path}: not UTF-8 text; save the file as UTF-8")
    lines = enumerate(content.split("\n"), 1)
    rows = [_row(path, number, line) for number, line in lines if line.strip()]
    if not any(row.fields for row in rows):
        raise InputError(f"{path}: no rows: a manifest has one JSON object on each line")
    return rows


def _row(path: Path, number: int, line: str) -> Row:
    try:
        fields = json.loads(line)
        json.dumps(fields, ensure_ascii=False).encode()  # refuses half a surrogate pair
        fields = {name.strip().lower(): value for name, value in fields.items()}
    except ValueError, AttributeError, RecursionError:
        return Row(number, path, "", {}, f"{path}:{number}: not a JSON object")
    name, audio, text = fields.get("id", number), fields.get("audio"), fields.get("text", "")
    if not isinstance(audio, str) or not audio.strip():
        return Row(name, path, "", fields, f"{path}:{number}: 'audio' must be a file's path")
    if not isinstance(text, str):
        return Row(name, path, "", fields, f"{path}:{number}: 'text' must be a string")
    if "\ufffd" in audio + text:
        return Row(name, path, "", fields, f"{path}:{number}: not UTF-8; save the file as UTF-8")
    return Row(name, path.parent / audio.strip().replace("\\", "/"), text, fields)


def assess_rows(
    client: Client, rows: Sequence[Row], config: AssessConfig, jobs: int = 1
) -> Iterator[Result]:
    """A result for each row, in order, with `jobs` streams at once. A bad row has STATUS_ERROR."""

    def assess(row: Row) -> Result:
        if row.problem:
            return Result(status=STATUS_ERROR, message=row.problem)
        own = AssessConfig(text="" if config.unscripted else row.text)
        own.MergeFrom(config)
        try:
            return client.assess(row.audio, own)
        except PhonogradeError as error:
            return Result(status=STATUS_ERROR, message=str(error))

    # What is wrong for every row, such as the rules or the server, is an error of the whole run.
    trial = AssessConfig(text="" if config.unscripted else "a")
    trial.MergeFrom(config)
    deque(client.stream([], trial), maxlen=0)

    pool = ThreadPoolExecutor(jobs)
    try:
        pending: deque[Future[Result]] = deque()
        for row in rows:
            pending.append(pool.submit(assess, row))
            if len(pending) > 4 * jobs:
                yield pending.popleft().result()
        yield from (future.result() for future in pending)
    finally:
        pool.shutdown(cancel_futures=True)
