"""Turns a prompt as written into the words that are said."""

import re
from dataclasses import dataclass

from phonograde_common.errors import InputError
from phonograde_common.phones import Pronunciation

MAX_PROMPT_CHARACTERS = 20_000


@dataclass(frozen=True)
class SpokenWord:
    text: str
    spelling: str
    phones: Pronunciation = ()


@dataclass(frozen=True)
class Token:
    start: int
    end: int
    readings: tuple[tuple[SpokenWord, ...], ...]


def parse_prompt(text: str) -> list[Token]:
    """The prompt's tokens, in order. Raises InputError if it is empty or too long."""
    if len(text) > MAX_PROMPT_CHARACTERS:
        raise InputError(f"the prompt is longer than {MAX_PROMPT_CHARACTERS} characters")
    tokens = [
        Token(*word.span(), ((SpokenWord(word[0], word[0].lower()),),))
        for word in re.finditer(r"[A-Za-z]+(?:'[A-Za-z]+)*", text)
    ]
    if not tokens:
        raise InputError("the prompt has no words")
    return tokens
