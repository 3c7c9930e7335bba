"""From the words of a prompt to what the ERN compiler is asked for."""

from collections.abc import Iterable

from phonograde_common.prompts import SpokenWord, Token
from phonograde_protos.v1.ern_compiler_pb2 import Entry


def entry_of(word: SpokenWord) -> Entry:
    return Entry(phones=word.phones) if word.phones else Entry(spelling=word.spelling)


def distinct_entries(tokens: Iterable[Token]) -> dict[SpokenWord, Entry]:
    words = dict.fromkeys(word for token in tokens for words in token.readings for word in words)
    return {word: entry_of(word) for word in words}
