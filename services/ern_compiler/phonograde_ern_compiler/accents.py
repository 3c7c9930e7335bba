"""Native ways of saying a word that CMUdict leaves out. They are canonical, never errors."""

import re

from phonograde_common.phones import Pronunciation

VOWEL = r"[AEIOU][A-Z]\d"
NO_VOWEL_NEXT = r"(?! [AEIOU])"

WEAK_FORMS = {
    "am": ["AH0 M"], "and": ["AH0 N", "AE1 N"], "at": ["AH0 T"], "be": ["B IH0"],
    "but": ["B AH0 T"], "could": ["K AH0 D"], "do": ["D AH0"], "from": ["F ER0 M"],
    "had": ["HH AH0 D"], "have": ["HH AH0 V"], "of": ["AA1 V"], "shall": ["SH AH0 L"],
    "should": ["SH AH0 D"], "would": ["W AH0 D"], "you": ["Y AH0"], "your": ["Y ER0"],
}  # fmt: skip

# The BATH set, whose stressed AE is AA in southern Britain.
BATH = re.compile(
    r"(after\w*|answer|ask|aunt|banana|basket\w*|bath\w*|blast|branch|\w*cast|calf|can't|castle"
    r"|chanc|chant|class(room|mate)?|command|craft|danc|demand|disaster|draft|example|fast|fasten"
    r"|france|glanc|glass|grant|graph|grass|half|last|laugh|laughter|mask|master|nasty|pass|past"
    r"|path|plant|rather|sample|staff|task|vast|advanc|advantage)(e?[sd]?|er|ers|est|ing|ly|'s)"
)


def flapped(phones: str) -> str:
    """American T between a vowel and a weak vowel, as in "water"."""
    return re.sub(r"(\d(?: R)?) T(?= [A-Z]{2}0)(?! AH0 N)", r"\1 D", phones)


def merged(phones: str) -> str:
    """The American merger of "caught" with "cot"."""
    return re.sub(r"AO(\d)(?! R)", r"AA\1", phones)


def syllabic(phones: str) -> str:
    """L and N as syllables of their own, as in "little" and "listen"."""
    return re.sub(r"\b([PBTDKGFVSZ]|SH|ZH) AH0 ([LN])\b" + NO_VOWEL_NEXT, r"\1 \2", phones)


def british(word: str, phones: str) -> str:
    """Southern British: the LOT and BATH vowels, Y in "new", and R only before a vowel."""
    if re.search(r"o|wa|qua", word) and not re.search(r"(?<![wu])a", word):
        phones = re.sub(r"AA(\d)(?! R" + NO_VOWEL_NEXT + ")", r"AO\1", phones)
    if BATH.fullmatch(word):
        phones = re.sub(r"AE(\d)(?!.*AE)", r"AA\1", phones)
    if re.search(r"[tdn](ew|eu|u)", word):
        phones = re.sub(r"\b([TDN]) UW", r"\1 Y UW", phones)
    phones = re.sub(r"((?:IH|IY|EH|UH|AY|AW)\d) R" + NO_VOWEL_NEXT, r"\1 AH0", phones)
    phones = re.sub(f"({VOWEL}) R" + NO_VOWEL_NEXT, r"\1", phones)
    return re.sub("ER0" + NO_VOWEL_NEXT, "AH0", phones).replace("ER0", "AH0 R")


def native_variants(word: str, listed: list[str]) -> list[Pronunciation]:
    """The dictionary's pronunciations first, then their variants. May repeat itself."""
    listed = listed + WEAK_FORMS.get(word, [])
    variants = list(listed)
    for phones in listed:
        variants += [flapped(phones), merged(flapped(phones)), british(word, phones)]
    variants += [syllabic(phones) for phones in variants]
    return [tuple(phones.split()) for phones in variants]
