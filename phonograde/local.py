"""The three services joined in one process, with no gRPC and no Redis."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from phonograde.files import read_file
from phonograde_ern_compiler.compiler import Compiler
from phonograde_grader.formulas import Formula, load
from phonograde_grader.grader import Grader
from phonograde_recognizer.dictation import Dictation
from phonograde_recognizer.recognizer import Recognizer

MAX_GRADER_BYTES = 16 << 20


def read_graders(paths: Iterable[Path]) -> dict[str, Formula]:
    """Trained graders, each under its file's name."""
    return {path.stem: load(read_file(path, MAX_GRADER_BYTES), str(path)) for path in paths}


def local_recognizer(
    trained: Mapping[str, Formula] | None = None,
    vosk_model: Path | None = None,
    vosk_workers: int = 2,
) -> Recognizer:
    dictation = Dictation(vosk_model, vosk_workers)
    return Recognizer(Compiler(), Grader(trained=trained), dictation=dictation)
