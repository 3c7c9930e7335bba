"""What was really said for a word, as a phonetician wrote it in a table."""

import re
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from phonograde.tools.articulation import UNKNOWN
from phonograde.tools.mentions import Mention, Mentions
from phonograde.tools.output import note
from phonograde.tools.tables import read_table
from phonograde_common.errors import InputError
from phonograde_common.phones import SCHWA, Pronunciation
from phonograde_common.transcription import from_ipa, is_arpabet

MAX_PHONES = 40  # three-way alignment takes time cubic in this
COLUMNS = ("word", "canonical", "transcribed")
NOWHERE = Mention("", "", 0, 0, "", "")
SILENT = frozenset({"-", "–", "—", "0", "∅", "SIL", "SP"})
# Symbols of TIMIT and L2-ARCTIC that CMUdict lacks.
ALIASES = {"AX": SCHWA, "AX0": SCHWA, "AXR": "ER0", "IX": "IH0", "UX": "UW", "DX": "D"}
ALIASES |= dict.fromkeys((UNKNOWN, "ERR", "SPN"), UNKNOWN)


@dataclass(frozen=True, slots=True)
class Transcription:
    canonical: Pronunciation
    said: Pronunciation  # may hold UNKNOWN


@lru_cache(maxsize=1 << 16)
def parse_phones(text: str) -> Pronunciation:
    """ARPAbet in either case, or IPA, between spaces. A starred phone was a deviant one."""
    phones: list[str] = []
    for symbol in re.findall(r"[^\s,/\[\]]+", text):
        name = symbol.upper()
        if is_arpabet(name) or name in ALIASES:
            phones.append(ALIASES.get(name, name))
        elif name.endswith("*"):
            phones.append(UNKNOWN)
        elif name in SILENT:
            continue
        elif text.isascii() or re.search("[A-Z0-9]", symbol):
            raise InputError(f"{symbol[:40]!r} is not an ARPAbet phone")
        else:
            phones += from_ipa(symbol)
    return tuple(phones)


def transcription(canonical: str, said: str, where: str) -> Transcription:
    try:
        found = Transcription(parse_phones(canonical), parse_phones(said))
    except InputError as error:
        raise InputError(f"{where}: {error}") from None
    if not found.canonical or UNKNOWN in found.canonical:
        raise InputError(f"{where}: the canonical phones are missing or unknown")
    if max(len(found.canonical), len(found.said)) > MAX_PHONES:
        raise InputError(f"{where}: a word may have {MAX_PHONES} phones at most")
    return found


def read_transcriptions(path: Path, placed: bool) -> list[tuple[Mention, Transcription]]:
    """Mentions are read only if the words have to be `placed` in utterances.

    A word with nothing in `transcribed` had all its phones dropped.
    """
    mentions, found, blank = Mentions(), [], []
    required, optional = (("utterance", *COLUMNS), ["position"]) if placed else (COLUMNS, [])
    for record in read_table(path, required, optional):
        mention = mentions.read(record) if placed else NOWHERE
        phones = record.get("canonical"), record.get("transcribed")
        found.append((mention, transcription(*phones, record.where)))
        if not phones[1]:
            blank.append(record.where)
    if blank and len(blank) == len(found):
        raise InputError(f"{blank[0]}: the 'transcribed' column is empty in every row")
    if blank:
        note(f"{blank[0]}: took an empty transcription for a dropped word ({len(blank):,} in all).")
    return found
