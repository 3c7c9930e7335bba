"""A word's canonical pronunciations, from CMUdict."""

from functools import cache
from importlib.resources import files

from phonograde_common.phones import VOWELS, Pronunciation, unstressed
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
    """These pronunciations and their native variants.

    Those that differ only in stress become one, with the main stress of each.
    """
    distinct: dict[Pronunciation, Pronunciation] = {}
    for phones in native_variants(word, listed):
        key = tuple(map(unstressed, phones))
        pairs = zip(distinct.get(key, phones), phones, strict=True)
        polysyllabic = sum(phone in VOWELS for phone in key) > 1
        distinct[key] = tuple(new if polysyllabic and new[-1] == "1" else old for old, new in pairs)
    return tuple(distinct.values())
