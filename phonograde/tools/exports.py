"""Extended recognition networks in the forms that other toolkits read."""

from collections.abc import Sequence
from pathlib import Path

import pynini

from phonograde.tools.output import note, progress
from phonograde.tools.tables import NOT_UTF8, read_text
from phonograde_common.entries import entry_of
from phonograde_common.errors import InputError
from phonograde_common.packs import resolve
from phonograde_common.phones import SYMBOLS
from phonograde_common.prompts import parse_prompt
from phonograde_ern_compiler.compiler import compile_entry
from phonograde_ern_compiler.networks import as_fst, list_variants
from phonograde_protos.v1.ern_compiler_pb2 import Entry, Ern, RulePack

EPSILON = "<eps>"

Words = dict[tuple[str, tuple[str, ...]], Entry]  # by headword, and any phones that were given


def words_in(prompt: str) -> Words:
    """Every word of every way to read it."""
    spoken = (word for token in parse_prompt(prompt) for words in token.readings for word in words)
    return {("_".join(word.text.upper().split()), word.phones): entry_of(word) for word in spoken}


def read_words(path: Path) -> Words:
    """From a file with a word or a prompt on each line."""
    words: Words = {}
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            if "\ufffd" in line:
                raise InputError(NOT_UTF8)
            words |= words_in(line) if any(map(str.isalnum, line)) else {}
        except InputError as error:
            raise InputError(f"{path}:{number}: {error}") from None
    if not words:
        raise InputError(f"{path}: no words")
    return words


def dictionary(words: Words, rules: RulePack, form: str, limit: int) -> str:
    """HTK's dictionary or Kaldi's lexicon.txt, sorted by word as HTK's tools need it."""
    pack, lines, cut = resolve(rules), [], 0
    for key in progress(sorted(words), "Compiling"):
        variants, truncated = list_variants(compile_entry(pack, words[key]), limit)
        cut += truncated
        lines += [_line(key[0], " ".join(variant.phones), form) for variant in variants]
    if cut:
        note(f"{cut:,} of {len(words):,} words have more than {limit:,} variants: see --limit.")
    return "".join(dict.fromkeys(lines))


def _line(word: str, phones: str, form: str) -> str:
    if form == "kaldi":
        return f"{word} {phones}\n"
    escape = "\\" if word.startswith("'") else ""  # to HTK, that quote would open a string
    return f"{escape}{word}  {phones.lower()}\n"


def _symbol_table(name: str, symbols: Sequence[str]) -> pynini.SymbolTable:
    table = pynini.SymbolTable(name)
    for label, symbol in enumerate([EPSILON, *symbols[1:]]):
        table.add_symbol(symbol.replace(" ", "~"), label)  # OpenFst's text form splits on spaces
    return table


def openfst(ern: Ern) -> bytes:
    """A binary vector FST from rules to phones, with both symbol tables inside."""
    fst, rules = as_fst(ern)
    fst.set_input_symbols(_symbol_table("rules", rules))
    fst.set_output_symbols(_symbol_table("phones", SYMBOLS))
    return bytes(fst.write_to_string())
