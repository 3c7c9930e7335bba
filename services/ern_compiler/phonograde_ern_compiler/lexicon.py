"""A word's canonical pronunciations, from CMUdict."""

from functools import cache
from importlib.resources import files

from phonograde_common.phones import Pronunciation, unstressed
from phonograde_ern_compiler.accents import native_variants


@cache
def cmudict() -> dict[str, str]:
    """Each entry's phones, by its headword. A word's later entries are "word(2)" and so on."""
    text = files(__package__).joinpath("data/cmudict.dict").read_text("utf-8")
    return dict(line.split(" ", 1) for line in text.splitlines())


def pronunciations(word: str) -> tuple[Pronunciation, ...]:
    """Every accepted way to say a lower-case word, the usual one first; none if it is unknown."""
    listed: list[str] = []
    headword = word
    while entry := cmudict().get(headword):
        listed.append(entry.partition(" #")[0])
        headword = f"{word}({len(listed) + 1})"
    return accepted(word, listed)


def accepted(word: str, listed: list[str]) -> tuple[Pronunciation, ...]:
    """These pronunciations and their native variants. Of any that differ only in stress, one."""
    distinct: dict[Pronunciation, Pronunciation] = {}
    for phones in native_variants(word, listed):
        distinct.setdefault(tuple(map(unstressed, phones)), phones)
    return tuple(distinct.values())
