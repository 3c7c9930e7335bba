"""The phone inventory: CMUdict's 39 ARPAbet phones, their classes and their IPA spellings."""

from collections.abc import Iterable

IPA = {
    "AA": "ɑ", "AE": "æ", "AH": "ʌ", "AO": "ɔ", "AW": "aʊ", "AY": "aɪ", "B": "b", "CH": "tʃ",
    "D": "d", "DH": "ð", "EH": "ɛ", "ER": "ɝ", "EY": "eɪ", "F": "f", "G": "ɡ", "HH": "h",
    "IH": "ɪ", "IY": "i", "JH": "dʒ", "K": "k", "L": "l", "M": "m", "N": "n", "NG": "ŋ",
    "OW": "oʊ", "OY": "ɔɪ", "P": "p", "R": "r", "S": "s", "SH": "ʃ", "T": "t", "TH": "θ",
    "UH": "ʊ", "UW": "u", "V": "v", "W": "w", "Y": "j", "Z": "z", "ZH": "ʒ",
}  # fmt: skip
PHONES = tuple(IPA)
VOWELS = frozenset(phone for phone in PHONES if phone[0] in "AEIOU")
CONSONANTS = frozenset(PHONES) - VOWELS
SCHWA = "AH0"

# Id 0 is "no phone": the acoustic model's blank, and the sound of a deletion.
NO_PHONE = 0
SYMBOLS = ("-", *PHONES)
PHONE_IDS = {symbol: number for number, symbol in enumerate(SYMBOLS)}

Pronunciation = tuple[str, ...]


def unstressed(phone: str) -> str:
    """The phone without its stress digit."""
    return phone.rstrip("012")


def phone_id(phone: str) -> int:
    return PHONE_IDS[unstressed(phone)]


def ipa(phones: Iterable[str]) -> str:
    weak = {SCHWA: "ə", "ER0": "ɚ"}
    return "".join(weak.get(phone) or IPA[unstressed(phone)] for phone in phones)
