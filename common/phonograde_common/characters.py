"""Folds a prompt's typography to plain characters, remembering where each came from."""

import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

FOLDS = {
    **dict.fromkeys("‘’‚‛ʼʻ´`′", "'"), **dict.fromkeys("“”„‟″", '"'),
    **dict.fromkeys("‐‑‒–−", "-"), **dict.fromkeys("⁄∕", "/"), **dict.fromkeys("º˚", "°"),
    "æ": "ae", "Æ": "AE", "œ": "oe", "Œ": "OE", "ß": "ss", "ẞ": "SS", "ø": "o", "Ø": "O",
    "ł": "l", "Ł": "L", "đ": "d", "Đ": "D", "ð": "th", "Ð": "TH", "þ": "th", "Þ": "TH",
    "ı": "i", "ħ": "h", "Ħ": "H", "℃": "°C ", "℉": "°F ", "№": "No.", "µ": "μ",
    "ℹ": " ",
}  # fmt: skip
KEPT = frozenset("°²³×÷±≤≥≠≈§\N{REPLACEMENT CHARACTER}")


@lru_cache(maxsize=4096)
def fold_character(character: str) -> str:
    """Nothing for accents and invisible characters, a space for emoji and other decoration.

    Letters of other scripts stay as they are.
    """
    if character.isascii() or character in KEPT:
        return character
    if character in FOLDS:
        return FOLDS[character]
    category = unicodedata.category(character)
    if category[0] == "M" or category == "Cf":
        return ""
    if category == "Nd":
        return str(unicodedata.digit(character))
    parts = unicodedata.normalize("NFKD", character)
    plain = "".join(FOLDS.get(part, part) for part in parts if not unicodedata.combining(part))
    if category == "No":  # "1½" is not eleven halves, and a footnote's mark is not said
        return f" {plain} " if "/" in plain else " "
    if plain.isascii() and category != "So" and (category != "Sm" or len(plain) == 1):
        return plain
    return character if category[0] == "L" or category == "Sc" else " "


@dataclass(frozen=True)
class FoldedText:
    source: str
    text: str
    origins: Sequence[int]  # for each character of the text, its offset in the source

    def span(self, start: int, end: int) -> tuple[int, int]:
        """The source's offsets for a non-empty span of the text, its last accents included."""
        last = self.origins[end - 1] + 1
        while last < len(self.source) and unicodedata.category(self.source[last])[0] == "M":
            last += 1
        return self.origins[start], last

    def written(self, start: int, end: int) -> str:
        """A span as its author wrote it, less soft hyphens and other invisible characters."""
        written = self.source[slice(*self.span(start, end))]
        if written.isascii():
            return written
        return "".join(each for each in written if unicodedata.category(each) != "Cf")


def fold(source: str) -> FoldedText:
    if source.isascii():
        return FoldedText(source, source, range(len(source)))
    pieces = [fold_character(character) for character in source]
    origins = [offset for offset, piece in enumerate(pieces) for _ in piece]
    return FoldedText(source, "".join(pieces), origins)
