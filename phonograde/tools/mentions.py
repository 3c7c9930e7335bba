"""How a table or a TextGrid points at a word of an utterance."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import lru_cache

from phonograde.tools.tables import Record, folded
from phonograde_common.prompts import MAX_PROMPT_CHARACTERS


@dataclass(frozen=True, slots=True)
class Mention:
    """Two mentions are equal if they mean the same word."""

    utterance: str
    spelling: str
    position: int  # among the prompt's words, from 1. 0 if it was not given
    occurrence: int  # without a position: how many like it came before
    text: str = field(compare=False)
    where: str = field(compare=False)


@lru_cache(maxsize=1 << 16)
def spelling(text: str) -> str:
    """A word less its case, its punctuation and any pronunciation in braces."""
    return re.sub(r"\{.*|[\W_]", "", folded(text)) or text


class Mentions:
    """Reads the `utterance`, `word` and `position` columns of one table."""

    def __init__(self) -> None:
        self.seen: Counter[tuple[str, str, str]] = Counter()

    def read(self, record: Record, author: str = "") -> Mention:
        utterance, text = record.need("utterance"), record.need("word")
        if record.get("position"):
            position = record.whole_number("position", 1, MAX_PROMPT_CHARACTERS)
            return Mention(utterance, spelling(text), position, 0, text, record.where)
        return self.following(utterance, text, record.where, author)

    def following(self, utterance: str, text: str, where: str, author: str = "") -> Mention:
        """The next time that this author names this word is the next time that it occurs."""
        key = author, utterance, spelling(text)
        self.seen[key] += 1
        return Mention(utterance, key[2], 0, self.seen[key] - 1, text, where)
