"""The ways to say a number in English.

Each function returns phrases, the most usual first. A phrase is words between spaces, in which a
capital letter on its own stands for the letter's name.
"""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby, product

Phrases = Sequence[str]

SMALL = (
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven",
    "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen",
)  # fmt: skip
TENS = ("", "", "twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
SCALES = ("", "thousand", "million", "billion", "trillion")
MAX_CARDINAL_DIGITS = 3 * len(SCALES)
IRREGULAR_ORDINALS = {
    "one": "first", "two": "second", "three": "third", "five": "fifth", "eight": "eighth",
    "nine": "ninth", "twelve": "twelfth",
}  # fmt: skip
YEARS = range(1100, 2100)


def distinct(phrases: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(" ".join(phrase.split()) for phrase in phrases))


def joined(*parts: str | Phrases) -> list[str]:
    """Every choice of one phrase from each part, those nearest the usual choices first."""
    ranked = [list(enumerate([part] if isinstance(part, str) else part)) for part in parts]
    choices = sorted(product(*ranked), key=lambda choice: sum(rank for rank, _ in choice))
    return distinct(" ".join(phrase for _, phrase in choice) for choice in choices)


def in_words(number: int, conjunction: str = "") -> str:
    """A number below 10 ** MAX_CARDINAL_DIGITS. The British conjunction is "and "."""
    if number < 20:
        return SMALL[number]
    if number < 100:
        return f"{TENS[number // 10]} {SMALL[number % 10]}".removesuffix(" zero")
    power = (len(str(number)) - 1) // 3
    count, rest = divmod(number, 1000**power if power else 100)
    words = f"{in_words(count, conjunction)} {SCALES[power] or 'hundred'}"
    if not rest:
        return words
    return f"{words} {conjunction if rest < 100 else ''}{in_words(rest, conjunction)}"


def cardinal(number: int) -> list[str]:
    """With and without "and", with "a" for a leading "one", and in hundreds up to 9,900."""
    if number < 100:
        return [in_words(number)]
    phrases = [in_words(number), in_words(number, "and ")]
    phrases += [f"a {phrase[4:]}" for phrase in reversed(phrases) if phrase.startswith("one ")]
    hundreds, rest = divmod(number, 100)
    if 10 < hundreds < 100 and hundreds % 10:
        tails = [f"and {in_words(rest)}", in_words(rest)] if rest else [""]
        phrases += joined(in_words(hundreds), "hundred", tails)
    return distinct(phrases)


def two_digits(number: int) -> str:
    """The end of a year or a time: "oh five", "thirty"."""
    return f"oh {SMALL[number]}" if number < 10 else in_words(number)


def paired(number: int) -> list[str]:
    """Three or four digits as a year or a room is said: "nineteen oh five", "one twenty"."""
    hundreds, rest = divmod(number, 100)
    if not rest and hundreds % 10 == 0:
        return []
    return [f"{in_words(hundreds)} {two_digits(rest) if rest else 'hundred'}"]


def year(number: int) -> list[str]:
    if number % 1000 < 10:
        return distinct(cardinal(number) + paired(number))
    return distinct(paired(number) + cardinal(number))


def digit_by_digit(digits: str) -> list[str]:
    """With "zero" or "oh", and with "double" and "triple" inside each group of digits."""
    groups = re.findall(r"\d+", digits)
    plain = " ".join(SMALL[int(digit)] for digit in "".join(groups))
    runs = [(SMALL[int(d)], len(list(run))) for group in groups for d, run in groupby(group)]
    doubled = " ".join(
        {2: "double ", 3: "triple "}.get(length, f"{word} " * (length - 1)) + word
        for word, length in runs
    )
    return distinct([plain, plain.replace("zero", "oh"), doubled.replace("zero", "oh"), doubled])


def amount(written: str) -> list[str]:
    """A count or a measure, such as "1,200" or "0.25"."""
    whole, _, decimals = written.replace(",", "").partition(".")
    if len(whole) > MAX_CARDINAL_DIGITS or (len(whole) > 1 and whole[0] == "0"):
        wholes = digit_by_digit(whole)
    else:
        wholes = cardinal(int(whole or 0))
    if not decimals:
        return wholes
    if whole in ("", "0"):
        wholes = ["zero", "", "nought", "oh"] if whole else ["", "zero", "nought"]
    tails = [tail for tail in digit_by_digit(decimals) if not re.search("double|triple", tail)]
    if len(decimals) == 2 and decimals[0] != "0":
        tails.append(in_words(int(decimals)))
    phrases = joined(wholes, "point", tails)
    if decimals == "5" and whole.strip("0"):
        phrases += joined(wholes, "and a half")
    return phrases


def bare_number(written: str) -> list[str]:
    """Digits with nothing to say what they are: an amount, a year, a room or a code."""
    if not written.isdigit() or len(written) > MAX_CARDINAL_DIGITS:
        return amount(written)
    number = int(written)
    if written == "0":
        return ["zero", "oh", "nought"]
    if written[0] == "0":
        return digit_by_digit(written) + (cardinal(number) if len(written) == 2 else [])
    if len(written) < 3:
        return cardinal(number)
    if len(written) > 4:
        counted, spelled = cardinal(number), digit_by_digit(written)
        return spelled + counted if len(written) > 6 and number % 1000 else counted + spelled
    phrases = year(number) if number in YEARS or number == 1066 else cardinal(number)
    spelled = digit_by_digit(written)
    return distinct(phrases[:4] + paired(number) + spelled[:1] + phrases[4:] + spelled[1:])


def ordinal(number: int) -> list[str]:
    phrases = []
    for phrase in cardinal(number):
        head, _, last = phrase.rpartition(" ")
        last = IRREGULAR_ORDINALS.get(last) or re.sub("y$", "ie", last) + "th"
        phrases.append(f"{head} {last}")
    # "The 100th" is "the hundredth".
    return distinct(phrases + [phrase[2:] for phrase in phrases if phrase.startswith("a ")])


def plural(phrase: str) -> str:
    """As in "the nineties" and "sixes"."""
    return re.sub("y$", "ie", phrase) + ("es" if phrase.endswith("x") else "s")


def fraction(numerator: int, denominator: int) -> list[str]:
    """A proper fraction, by its name."""
    names = {2: ["half"], 4: ["quarter", "fourth"]}.get(denominator)
    names = names or [ordinal(denominator)[0].removeprefix("one ")]
    if numerator > 1:
        return joined(in_words(numerator), [f"{name}s" for name in names])
    article = "an" if names[0].startswith("e") else "a"
    return joined(["one", article], names) + (["half", "half a"] if denominator == 2 else [])


def roman(numeral: str) -> int | None:
    """The value of a Roman numeral from I to XXXIX."""
    units = ("", "I", "II", "III", "IV", "V", "VI", "VII", "VIII", "IX")
    rest = numeral.lstrip("X")
    tens = len(numeral) - len(rest)
    return 10 * tens + units.index(rest) if rest in units and tens <= 3 else None
