"""Turns a prompt as written into the words that may be said for it. See docs/prompts.md."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from phonograde_common.abbreviations import AS_WRITTEN, LETTER_NAMES, word_phrases
from phonograde_common.characters import FoldedText, fold
from phonograde_common.errors import InputError
from phonograde_common.numerals import Phrases, joined
from phonograde_common.phones import Pronunciation
from phonograde_common.quantities import QUANTITY_START, SIGNS, Said, read_quantity
from phonograde_common.transcription import is_arpabet, parse_transcription
from phonograde_common.units import CURRENCIES

MAX_PROMPT_CHARACTERS = 20_000
MAX_WORD_CHARACTERS = 64  # letters or digits in a row
MAX_READINGS = 8
CONTEXT_CHARACTERS = 24

SYMBOLS = {
    "&": ["and"], "+": ["plus", "and"], "=": ["equals", "is", "is equal to"], "@": ["at"],
    "%": ["percent"], "°": ["degrees"], "×": ["times", "by"], "÷": ["divided by"],
    "±": ["plus or minus"], "≤": ["is less than or equal to"], "≠": ["is not equal to"],
    "≥": ["is greater than or equal to"], "≈": ["is approximately", "about"], "§": ["section"],
    "²": ["squared"], "³": ["cubed"], "¢": ["cents"],
    "°C": ["degrees Celsius", "Celsius"], "°F": ["degrees Fahrenheit", "Fahrenheit"],
    **{sign: [names.many, names.one] for sign, names in CURRENCIES.items()},
}  # fmt: skip
# These are said only where the `operator` pattern finds them. Elsewhere they are punctuation.
OPERATORS = {
    "<": ["is less than", "less than"], ">": ["is greater than", "greater than", "more than"],
    "*": ["times"], "/": ["divided by", "over"], ".": ["dot"], "~": ["about", "approximately"],
    "#": ["number", "hashtag", "hash"],
}  # fmt: skip
ELISIONS = frozenset({"'em", "'tis", "'til", "'cause", "'bout", "'n"})
OPEN_QUOTE = re.compile(rf"(?<!\w)(?!(?i:{'|'.join(sorted(ELISIONS))})\b)'\w[^']*$")
LETTER = r"(?:[^\W\d_²³]|\ufffd)"
PIECE = re.compile(
    rf"""
    (?P<overridden>(?<!\w)[^\W_][\w']{{0,{MAX_WORD_CHARACTERS}}}+[+\#]{{0,2}})\.?
        \{{(?P<override>[^{{}}]{{0,400}}+)(?P<closed>\}})?
    | (?P<word>
        (?i:ph\.d|km/h|w/o|n/a|c/o)(?!\w) | w/(?=\s)
        | [A-Za-z](?:\.[A-Za-z](?!{LETTER})){{1,7}}(?:\.?'s\b)?
        | {LETTER}++(?:'{LETTER}++)*+)
    | (?<![\w/:])/(?P<sound>[^/\s][^/\n]{{0,80}}+)(?<!\s)/(?![\w/])
    | \{{(?P<detached>[^{{}}]{{1,400}}+)\}}
    | (?P<minus>(?<![^\s(\[=:,"'])-(?=[{SIGNS}]?\.?\d))?(?P<quantity>{QUANTITY_START})
    | (?P<operator>
        (?<=\s)[<>](?=\ ?\d) | (?<=\d)[<>*](?=\d) | (?<=\d\ )[*/](?=\ \d) | [~\#](?=\d)
        | (?<=\w)\.(?=(?:com|org|net|edu|gov|io|co|uk)\b) | (?<=www)\.(?=\w))
    | (?P<symbol>°[CF]\b|[{re.escape("".join(SYMBOLS))}]|[^\x00-\x7f])
    """,
    re.VERBOSE,
)
PROSE = re.compile(r"[A-Z]?[a-z\d ,.'-]{3,}|\d+")
TOO_LONG = re.compile(rf"(?<![^\W_])[^\W_](?:'?[^\W_]){{{MAX_WORD_CHARACTERS}}}")


@dataclass(frozen=True)
class SpokenWord:
    """One word as it is said."""

    text: str  # as its author wrote it, less punctuation, or a word of an expansion ("dollars")
    spelling: str  # the lower-case ASCII key for the dictionary; may be empty if there are phones
    phones: Pronunciation = ()  # the author's own pronunciation, or a letter's name


Reading = tuple[SpokenWord, ...]


@dataclass(frozen=True)
class Token:
    """A stretch of the prompt, and every usual way to say it, the most usual first."""

    start: int  # in code points of the prompt as sent, without the punctuation around it
    end: int
    readings: tuple[Reading, ...]


@cache
def spoken_word(word: str, *, british: bool = False) -> SpokenWord:
    """A word of a phrase. Phrases come from tables, so the cache is bounded."""
    letter = word.removesuffix("'s")
    if letter not in LETTER_NAMES:
        return SpokenWord(word, word.lower())
    name = "Z EH1 D" if british and letter == "Z" else LETTER_NAMES[letter]
    if letter != word:
        name += " IH0 Z" if letter in "HSX" else " S" if letter == "F" else " Z"
    return SpokenWord(word, word.lower(), tuple(name.split()))


def token(prompt: FoldedText, said: Said, itself: SpokenWord | None = None) -> Token:
    readings: list[Reading] = []
    for phrase in list(dict.fromkeys(said.phrases))[:MAX_READINGS]:
        words = phrase.split()
        readings.append(
            tuple(itself if itself and word == AS_WRITTEN else spoken_word(word) for word in words)
        )
        if "Z" in words or "Z's" in words:
            readings.append(tuple(spoken_word(word, british=True) for word in words))
    return Token(*prompt.span(said.start, said.end), tuple(readings[:MAX_READINGS]))


def transcribed_token(prompt: FoldedText, match: re.Match[str], word: str, sounds: str) -> Token:
    """The token for the match's group `word`, said as its group `sounds` tells."""
    text, spelling = prompt.written(*match.span(word)), match[word].lower()
    if word == sounds or not re.fullmatch("[a-z']+", spelling):
        spelling = ""
    try:
        if word != sounds and not match["closed"]:
            raise InputError("its closing brace is missing")
        start, end = match.span(sounds)
        choices = prompt.source[prompt.origins[start - 1] + 1 : prompt.origins[end]].split("|")
        said = dict.fromkeys(map(parse_transcription, choices))
    except InputError as error:
        raise InputError(f"cannot read the pronunciation of {text!r}: {error}") from None
    readings = tuple((SpokenWord(text, spelling, phones),) for phones in said)
    return Token(*prompt.span(*match.span(word)), readings[:MAX_READINGS])


def unreadable(written: str) -> InputError:
    return InputError(
        f"cannot read {written!r} as English: respell it, or give its sounds as in read{{R EH1 D}}"
    )


def word_token(prompt: FoldedText, start: int, end: int, *, all_capitals: bool) -> Token:
    text = prompt.text
    word, written = text[start:end], prompt.written(start, end)
    if not word.isascii():
        raise unreadable(written)
    before = text[max(0, start - CONTEXT_CHARACTERS) : start]
    after = text[end : end + CONTEXT_CHARACTERS]
    spelling = word.lower()
    # An apostrophe at a word's edge is a quotation mark, except in "'em" and "goin'".
    if before.endswith("'") and f"'{spelling}" in ELISIONS and not before[-2:-1].isalpha():
        spelling = f"'{spelling}"
    elif after[:1] == "'" and re.search(r"[aeiouy].*in$", spelling):
        is_quoted = OPEN_QUOTE.search(text[max(0, start - 200) : end])
        spelling += "" if is_quoted else "'"
    phrases: Phrases = word_phrases(word, before, after, all_capitals=all_capitals)
    if before[-1:] == "/" and before[-2:-1].isalnum():
        link = "per" if before[-2].isdigit() else "" if spelling == "or" else "or"
        phrases = joined(["", link, "slash"], phrases)
    return token(prompt, Said(start, end, phrases), SpokenWord(written, spelling))


def tokens(prompt: FoldedText) -> Iterator[Token]:
    text = prompt.text
    all_capitals = re.sub(r"\{[^{}]*+\}|/[^/\s]*+/", "", text).isupper()
    position = 0
    while match := PIECE.search(text, position):
        start, position = match.span()
        if match["word"]:
            yield word_token(prompt, start, position, all_capitals=all_capitals)
        elif match["overridden"]:
            yield transcribed_token(prompt, match, "overridden", "override")
        elif match["quantity"]:
            first, *rest = read_quantity(text, match.start("quantity"))
            if match["minus"]:
                first = Said(start, first.end, joined(["minus", "negative"], first.phrases))
            for said in (first, *rest):
                yield token(prompt, said)
                position = said.end
        elif match["sound"]:
            try:
                yield transcribed_token(prompt, match, "sound", "sound")
            except InputError:
                if not PROSE.fullmatch(prompt.written(*match.span("sound"))):
                    raise
                position = start + 1  # ordinary words that happen to lie between slashes
        elif match["detached"]:
            if " " in match["detached"].strip() and all(map(is_arpabet, match["detached"].split())):
                raise InputError(f"{match[0]!r} must follow its word with no space between")
            position = start + 1
        elif phrases := (OPERATORS if match["operator"] else SYMBOLS).get(match[0]):
            yield token(prompt, Said(start, position, phrases))
        else:
            raise unreadable(match[0])


def parse_prompt(text: str) -> list[Token]:
    """The prompt's tokens, in order.

    Raises InputError if the prompt has no words or is too long, or naming the first word that
    cannot be read as English.
    """
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise InputError(
            f"the prompt has {len(text):,} characters, and the limit is {MAX_PROMPT_CHARACTERS:,}"
        )
    prompt = fold(text)
    if run := TOO_LONG.search(prompt.text):
        raise InputError(
            f"cannot read the word that starts {run[0][:20]!r} as English: "
            f"it has more than {MAX_WORD_CHARACTERS} characters"
        )
    if parsed := list(tokens(prompt)):
        return parsed
    raise InputError("the prompt has no words to read")
