"""Reads a pronunciation that an author wrote in ARPAbet or IPA."""

import re
import unicodedata

from phonograde_common.errors import InputError
from phonograde_common.phones import IPA, VOWELS, Pronunciation, unstressed

# Beyond the inventory's own spellings: those of British dictionaries and of narrow transcription.
FROM_IPA = {symbol: phone for phone, symbol in IPA.items()} | {
    "ə": "AH0", "ɐ": "AH", "ɚ": "ER0", "ər": "ER0", "əɹ": "ER0", "ə˞": "ER0", "ɜ": "ER",
    "ɜr": "ER", "ɜɹ": "ER", "ɜːr": "ER", "ɜːɹ": "ER", "ɜ˞": "ER", "a": "AE", "aː": "AA",
    "ɒ": "AA", "e": "EH", "eː": "EY", "o": "OW", "əʊ": "OW", "ᵻ": "IH0", "ɨ": "IH0", "ɹ": "R",
    "ɻ": "R", "g": "G", "ɫ": "L", "ɾ": "D", "ʔ": "T", "ʍ": "W", "ʧ": "CH", "ʤ": "JH",
    "l̩": "AH0 L", "m̩": "AH0 M", "n̩": "AH0 N",
}  # fmt: skip
STRESS_MARKS = {"ˈ": "1", "'": "1", "’": "1", "ˌ": "2"}
UNSOUNDED = frozenset(" .-ː:ˑʰ‿()")
TIE_BARS = re.compile("[\u035c\u0361]")
IPA_SYMBOL = re.compile("|".join([*sorted(FROM_IPA, key=len, reverse=True), "."]), re.DOTALL)


def is_arpabet(symbol: str) -> bool:
    return symbol in IPA or (symbol[:-1] in VOWELS and symbol[-1] in "012")


def from_ipa(transcription: str) -> Pronunciation:
    """Vowels get stress digits if any stress is marked. Schwa always gets its 0."""
    phones: list[str] = []
    weak = "0" if STRESS_MARKS.keys() & set(transcription) else ""
    stress = weak
    for symbol in IPA_SYMBOL.findall(TIE_BARS.sub("", unicodedata.normalize("NFD", transcription))):
        if symbol in STRESS_MARKS:
            stress = STRESS_MARKS[symbol]
        elif symbol in FROM_IPA:
            for phone in FROM_IPA[symbol].split():
                if unstressed(phone) in VOWELS:
                    phone, stress = unstressed(phone) + stress if stress else phone, weak
                phones.append(phone)
        elif symbol not in UNSOUNDED and not unicodedata.combining(symbol):
            raise InputError(f"{symbol!r} is not an English sound in IPA")
    return tuple(phones)


def parse_transcription(transcription: str) -> Pronunciation:
    """ARPAbet phones between spaces, in either case, or IPA. Slashes around them are optional.

    What could be either, such as "th", is ARPAbet. Raises InputError naming the unknown symbol.
    """
    transcription = transcription.strip().strip("/[]")
    symbols = transcription.upper().split()
    unknown = [symbol for symbol in symbols if not is_arpabet(symbol)]
    if unknown and re.search("[A-Z0-9]", transcription):
        raise InputError(f"{unknown[0]!r} is not an ARPAbet phone")
    phones = from_ipa(transcription) if unknown else tuple(symbols)
    if not phones:
        raise InputError("it has no sounds")
    return phones
