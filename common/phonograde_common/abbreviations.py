"""The ways to say a run of letters: as a word, spelled out, or as what it is short for."""

import re

from phonograde_common.dates import MONTHS
from phonograde_common.numerals import in_words, ordinal, roman
from phonograde_common.units import unit_names

AS_WRITTEN = "="  # the phrase that stands for the word itself
MAX_SPELLED_LETTERS = 6

LETTER_NAMES = {
    "A": "EY1", "B": "B IY1", "C": "S IY1", "D": "D IY1", "E": "IY1", "F": "EH1 F", "G": "JH IY1",
    "H": "EY1 CH", "I": "AY1", "J": "JH EY1", "K": "K EY1", "L": "EH1 L", "M": "EH1 M",
    "N": "EH1 N", "O": "OW1", "P": "P IY1", "Q": "K Y UW1", "R": "AA1 R", "S": "EH1 S",
    "T": "T IY1", "U": "Y UW1", "V": "V IY1", "W": "D AH1 B AH0 L Y UW0", "X": "EH1 K S",
    "Y": "W AY1", "Z": "Z IY1",
}  # fmt: skip

# Readings are separated by commas. These are abbreviations with or without their full stop.
ABBREVIATIONS = {
    "mr": "mister", "mrs": "missus", "ms": "=", "dr": "doctor, drive", "st": "saint, street",
    "prof": "professor, =", "jr": "junior", "sr": "senior, sister", "mt": "mount", "rd": "road",
    "ave": "avenue, =", "blvd": "boulevard", "ltd": "limited", "dept": "department",
    "govt": "government", "sgt": "sergeant", "capt": "captain", "lt": "lieutenant",
    "approx": "approximately, =", "etc": "et cetera", "vs": "versus, V S", "ft": "feet, fort, foot",
    "e.g": "for example, E G", "eg": "for example, E G", "i.e": "that is, I E",
    "ie": "that is, I E", "ph.d": "P H D", "phd": "P H D", "w/o": "without", "w/": "with",
    "n/a": "N A, not applicable", "c/o": "care of", "pp": "pages, P P", "asap": "A S A P, =",
    "www": "W W W", "feb": "February, =", "aug": "August", "sep": "September", "oct": "October",
    "sept": "September, =", "nov": "November", "apr": "April", "tue": "Tuesday", "tues": "Tuesday",
    "thu": "Thursday", "thur": "Thursday", "thurs": "Thursday", "fri": "Friday",
    **{unit: ", ".join(unit_names(unit, singular=False) + unit_names(unit, singular=True)[:1])
       for unit in ("kg", "km", "cm", "lb", "lbs", "oz", "mph", "km/h", "tsp", "tbsp")},
}  # fmt: skip
# These are also words or names, so they need their full stop.
WITH_FULL_STOP = {
    "gen": "general", "gov": "governor", "sen": "senator", "rep": "representative",
    "rev": "reverend", "col": "colonel", "hon": "honorable", "pres": "president", "co": "company",
    "corp": "corporation", "inc": "incorporated", "bros": "brothers", "univ": "university",
    "est": "established", "min": "minutes, minimum", "max": "maximum", "misc": "miscellaneous",
    "tel": "telephone", "mon": "Monday", "wed": "Wednesday", "sat": "Saturday", "sun": "Sunday",
    "v": "versus", "cf": "compare", **{month[:3].lower(): month for month in MONTHS},
}  # fmt: skip
ALSO_LOWER_CASE = frozenset({"est", "min", "max", "misc", "tel", "v", "cf"})
BEFORE_NUMBER = {
    "no": "number", "nos": "numbers", "p": "page", "vol": "volume", "ch": "chapter",
    "fig": "figure", "apt": "apartment", "ext": "extension", "c": "circa", "ca": "circa",
    "sec": "section", "art": "article",
}  # fmt: skip
MONTH_NAMES = {month[:3]: month for month in MONTHS if len(month) > 3}
INTERJECTION = re.compile(r"h+m+|m{2,}|s+h+|ps+t|[bg]rr+|tsk|zz+", re.IGNORECASE)
NUMBERED = re.compile(r"\b(War|Chapter|Part|Act|Book|Volume|Phase|Type|Level|Stage|Section) $")


def spelled(letters: str) -> str:
    """The phrase that spells a word out. A plural or possessive S stays on the last letter."""
    stem = re.sub(r"(?<=[A-Z])s$|'[sS]$", "", letters)
    return " ".join(re.findall("[A-Z]", stem.upper())) + "'s" * (stem != letters)


def expansions(word: str, before: str, after: str) -> list[str]:
    """The readings of an abbreviation, or nothing."""
    key = word.lower()
    if key in ABBREVIATIONS:
        phrases = ABBREVIATIONS[key].split(", ")
        follows_name = re.search(r"\b[A-Z0-9]\w* $", before) and not re.match(r"\.? [A-Z]", after)
        return phrases[::-1] if key in ("dr", "st") and follows_name else phrases
    if key in BEFORE_NUMBER and re.match(r"\. ?\d", after):
        return [BEFORE_NUMBER[key], AS_WRITTEN]
    if word in MONTH_NAMES and (re.match(r"\.? \d", after) or re.search(r"\d\w{0,2} $", before)):
        return [MONTH_NAMES[word], AS_WRITTEN]
    is_short = word[0].isupper() or key in ALSO_LOWER_CASE
    if key in WITH_FULL_STOP and after[:1] == "." and is_short and key != "may":
        return [AS_WRITTEN, *WITH_FULL_STOP[key].split(", ")]
    if key == "x" and re.search(r"\d ?$", before) and not re.match(r"[^\W\d]", after):
        return ["times", "by", "X"]
    return []


def numeral(word: str, before: str) -> list[str]:
    """The readings of a Roman numeral, as in "Henry VIII" and "World War I", or nothing."""
    value = roman(word)
    if not value:
        return []
    count, rank = in_words(value), f"the {ordinal(value)[0]}"
    if NUMBERED.search(before):
        return [count, AS_WRITTEN] if len(word) == 1 else [count]
    follows_name = re.search(r"\b[A-Z][a-z]+ $", before)
    if len(word) == 1:
        is_ruler = follows_name and re.search(r"\b(King|Queen|Pope|Emperor) \w+ $", before)
        return [rank, AS_WRITTEN] if is_ruler else []
    return [rank, count, spelled(word)] if follows_name else [count, rank, spelled(word)]


def word_phrases(word: str, before: str, after: str, *, all_capitals: bool) -> list[str]:
    """The readings of ASCII letters, given the text around them.

    In a prompt that is all capitals, a word without full stops is first of all itself.
    """
    phrases = expansions(word, before, after)
    if "." in word or "/" in word:
        return phrases or [spelled(word)]
    stem = re.sub(r"(?<=[A-Z])s$|'[sS]$", "", word)
    can_be_spelled = len(stem) <= MAX_SPELLED_LETTERS and stem.isalpha()
    has_vowel = re.search("[aeiouyAEIOUY]", stem) or INTERJECTION.fullmatch(stem)
    if not phrases and len(word) <= 3 and (before[-1:].isdigit() or after[:1].isdigit()):
        return [AS_WRITTEN, spelled(word)] if has_vowel and len(word) > 1 else [spelled(word)]
    if not stem.isupper():
        return phrases or [AS_WRITTEN]
    if all_capitals:
        phrases += numeral(word, before)
        if can_be_spelled and len(stem) > 1 and not has_vowel:
            phrases.append(spelled(word))
        is_title = len(word) > 1 and word.lower() in ABBREVIATIONS and after[:1] == "."
        return phrases if is_title else [AS_WRITTEN, *phrases]
    if counted := numeral(word, before):
        return counted
    if len(stem) == 1 or not can_be_spelled or word in ("As", "Is", "Us"):
        return phrases or [AS_WRITTEN]
    return [AS_WRITTEN, spelled(word), *phrases] if has_vowel else [spelled(word), *phrases]
