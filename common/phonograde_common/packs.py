"""Rule packs as text: the built-in ones, and the limits on a user's own."""

import hashlib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from phonograde_common.errors import InputError
from phonograde_protos.v1.ern_compiler_pb2 import RulePack

BUILT_IN = {
    "default": ("cantonese", "mandarin"),
    "cantonese": ("cantonese",),
    "mandarin": ("mandarin",),
}
MAX_PACK_CHARACTERS = 500_000


@dataclass(frozen=True)
class Pack:
    name: str
    text: str
    digest: str

    @property
    def version(self) -> str:
        return f"{self.name}@{self.digest[:12]}"


def _pack(name: str, text: str) -> Pack:
    return Pack(name, text, hashlib.sha256(text.encode()).hexdigest())


@cache
def _built_in(name: str) -> Pack:
    if name not in BUILT_IN:
        raise InputError(f"no rule pack named {name[:40]!r}: choose {', '.join(BUILT_IN)}")
    parts = (files(__package__) / f"data/{part}.rules" for part in BUILT_IN[name])
    return _pack(name, "\n".join(part.read_text("utf-8") for part in parts))


def resolve(choice: RulePack) -> Pack:
    if not choice.HasField("text"):
        return _built_in(choice.l1.strip().lower() or "default")
    name = choice.name[-200:] or "rules"
    if len(choice.text) > MAX_PACK_CHARACTERS:
        raise InputError(f"{name}: a rule pack may have {MAX_PACK_CHARACTERS:,} characters at most")
    return _pack(name, choice.text)
