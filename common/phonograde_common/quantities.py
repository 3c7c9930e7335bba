"""Finds what digits stand for in their context: a date, a time, money, a measure, a range."""

import re
from collections.abc import Callable
from typing import NamedTuple

from phonograde_common import numerals
from phonograde_common.dates import DAYS, MONTH_PATTERN, clock_time, numeric_date
from phonograde_common.numerals import Phrases, amount, in_words, joined
from phonograde_common.units import CURRENCIES, SCALE_LETTERS, UNIT_PATTERN, unit_names

CONTEXT_CHARACTERS = 16
SIGNS = re.escape("".join(CURRENCIES))
NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3}){1,20}(?!\d)|\d++)(?:\.\d++)?|\.\d++"
WORD_END = r"(?![^\W_])"
SCALE = rf"(?i:[ -](?:thousand|[mb]illion|trillion)|[kmb]| ?[bt]n){WORD_END}"
MERIDIEM = re.compile(r" ?[ap]\.?m\b", re.IGNORECASE)
UNIT = re.compile(rf"([ -]?)({UNIT_PATTERN})(?![^\W\d_]|'[a-z])")
RANGE_DASH = re.compile(rf"( )?-(?(1) )(?=[{SIGNS}]?\d)")
ASIDE = re.compile(r"[12]\d{3} - (?!\d{4})")  # "in 1999 - 5 years later" is not a range
MONTH_BEFORE = re.compile(rf"\b(?:{MONTH_PATTERN})\.? (?:\d\d? ?- ?)?$", re.IGNORECASE)
MONTH_AFTER = re.compile(rf"(?: ?- ?\d\d?)? (?:{MONTH_PATTERN})\b", re.IGNORECASE)


class Said(NamedTuple):
    start: int
    end: int
    phrases: Phrases


def before(text: str, position: int) -> str:
    return text[max(0, position - CONTEXT_CHARACTERS) : position]


def singular_choices(text: str, start: int, end: int, *, is_one: bool) -> list[bool]:
    """Whether a unit's name is singular. It may be in front of a noun, as in "a $5 bill"."""
    if is_one:
        return [True]
    determiner = r"(?i)\b(an?|the|this|that|my|your|his|her|its|our|their|each|every) $"
    if re.search(determiner, before(text, start)) and re.match(r"[ -]\w", text[end : end + 2]):
        return [True, False]
    return [False]


def date(match: re.Match[str]) -> Phrases:
    return numeric_date(*re.findall(r"\d+", match[0]))


def telephone(match: re.Match[str]) -> Phrases:
    phrases = numerals.digit_by_digit(match[0])
    if "800" in re.findall(r"\d+", match[0])[:2]:
        phrases += [phrases[0].replace("eight zero zero", "eight hundred", 1)]
    if re.fullmatch(r"[1-9]\d\d-[1-9]\d\d\d", match[0]):
        low, high = map(numerals.bare_number, match[0].split("-"))
        as_range = joined(low, "to", high)[:4]
        return as_range + phrases if match[0].endswith("00") else phrases + as_range
    return joined("plus", phrases) if match[0][0] == "+" else phrases


def time(match: re.Match[str]) -> Phrases:
    has_meridiem = bool(MERIDIEM.match(match.string, match.end()))
    hour, minute = int(match["hour"]), int(match["minute"])
    if match["second"]:
        counts = {"hour": hour, "minute": minute, "second": int(match["second"])}
        hours, minutes, seconds = (f"{in_words(n)} {u}{'s' * (n != 1)}" for u, n in counts.items())
        clock = f"{in_words(hour)} {numerals.two_digits(minute)}"
        ends = [numerals.two_digits(counts["second"]), f"and {seconds}"]
        return joined(clock, ends) + joined(hours, minutes, ["and", ""], seconds)
    phrases = clock_time(hour, minute, has_meridiem=has_meridiem)
    if match["hour"][0] == "0":
        minutes = numerals.two_digits(minute) if minute else "hundred"
        phrases.insert(2, f"oh {in_words(hour)} {minutes}")
    if ":" in match[0] or has_meridiem:
        return phrases
    follows_at = re.search(r"(?i)\bat $", before(match.string, match.start()))
    return amount(match[0]) + phrases if follows_at else []


def money(match: re.Match[str], sign: str = "") -> Phrases:
    """An amount that has a currency's sign, or takes it from the start of its range."""
    currency = CURRENCIES[match["sign"] or sign]
    written, scale = match["amount"], (match["scale"] or "").strip(" -").lower()
    whole, _, cents = written.partition(".")
    is_one = whole == "1" and not cents.strip("0") and not scale
    choices = singular_choices(match.string, *match.span(), is_one=is_one)
    names = [currency.one if singular else currency.many for singular in choices]
    if scale:
        phrases = joined(amount(written), SCALE_LETTERS.get(scale, scale), names)
        return phrases + (joined(amount(written), "K") if scale == "k" else [])
    wholes = ["one", "a"] if whole == "1" else amount(whole or "0")
    if cents in ("", "00"):
        return joined(wholes, names)
    if len(cents) != 2 or not currency.hundredths:
        return joined(amount(written), names)
    count = in_words(int(cents))
    change = f"{count} {currency.one_hundredth if cents == '01' else currency.hundredths}"
    if not whole.strip("0"):
        return [change, f"{count} P"] if currency.one == "pound" else [change]
    forms = [f"and {change}", count, change]
    forms = joined(currency.one if whole == "1" else currency.many, forms)
    phrases = joined(wholes, forms)
    phrases.insert(2, f"{wholes[0]} {numerals.two_digits(int(cents))}")
    return phrases


def fraction(match: re.Match[str]) -> Phrases:
    top, bottom = int(match["top"]), int(match["bottom"])
    named = numerals.fraction(top, bottom) if 0 < top < bottom else []
    if match["whole"]:
        named.sort(key=lambda phrase: not phrase.startswith("a"))
        return joined(amount(match["whole"]), "and", [each for each in named if each[0] != "h"])
    links = ["", "out of", "over", "slash"] if top > bottom else ["out of", "over", "", "slash"]
    phrases = joined(numerals.bare_number(match["top"])[0], links, amount(match["bottom"])[0])
    if match[0] == "9/11":
        return ["nine eleven", *named]
    dates = numeric_date(match["top"], match["bottom"], "")[:2] if len(match["top"]) < 3 else []
    return named + phrases[:2] + dates + phrases[2:]


def day_of_month(match: re.Match[str], day: int) -> list[str]:
    """The readings that a month's name next to the number allows, if there is one."""
    if day not in DAYS:
        return []
    nth, preceding = numerals.ordinal(day)[0], before(match.string, match.start())
    if (month := MONTH_BEFORE.search(preceding)) and month[0][0].isupper():
        return [nth, f"the {nth}"]
    if (month := MONTH_AFTER.match(match.string, match.end())) and not month[0].islower():
        articles = [""] if preceding.lower().endswith("the ") else ["the", ""]
        return joined(articles, nth, ["" if "-" in month[0] else "of", ""])
    return []


def nth(match: re.Match[str]) -> Phrases:
    number = int(match["number"].replace(",", ""))
    return numerals.ordinal(number) + day_of_month(match, number)


def decade(match: re.Match[str]) -> Phrases:
    number = int(match["number"])
    phrases = numerals.year(number)[:1] if number > 1000 else numerals.cardinal(number)[:1]
    phrases = [numerals.plural(phrase.removeprefix("one ")) for phrase in phrases]
    preceding = before(match.string, match.start())
    if number > 1000 or re.search(r"(?i)('|\b(the|my|your|his|her|their) )$", preceding):
        return phrases
    return phrases + joined(amount(match["number"]), "seconds")


def height(match: re.Match[str]) -> Phrases:
    feet, inches = in_words(int(match["feet"])), in_words(int(match["inches"]))
    unit = "inch" if inches == "one" else "inches"
    return joined(feet, ["foot", "feet"], inches, ["", unit]) + joined(feet, inches)


def dotted(match: re.Match[str]) -> Phrases:
    """A version or an address, such as 3.11.2."""
    parts = [amount(part)[0] for part in match[0].split(".")]
    return [link.join(parts) for link in (" point ", " dot ", " ")]


def pair(match: re.Match[str]) -> Phrases:
    """Two small numbers: a range, a score, a ratio or a subtraction."""
    low, high = int(match["low"]), int(match["high"])
    text, preceding = match.string, before(match.string, match.start())
    if MONTH_BEFORE.search(preceding) or MONTH_AFTER.match(text, match.end()):
        return []
    links = ["to", "", "through", "minus"] if low < high else ["", "to", "minus"]
    if ":" in match[0]:
        links = ["to", ""]
    elif text[match.end() : match.end() + 2].strip().startswith("="):
        links = ["minus"]
    elif preceding.lower().endswith("between "):
        links = ["and", "to"]
    ends = [[in_words(n)] if n else ["zero", "nil", "nothing"] for n in (low, high)]
    return joined(ends[0], links, ends[1])


def number(match: re.Match[str]) -> Phrases:
    written = match[0]
    if unit_after(match.string, match.end()):
        return amount(written)
    days = day_of_month(match, int(written)) if len(written) <= 2 and written.isdigit() else []
    return days + numerals.bare_number(written)


MONEY = re.compile(rf"(?P<sign>[{SIGNS}])? ?(?P<amount>{NUMBER})(?P<scale>{SCALE})?")
# The first of these that matches and has something to say wins. Only a plus sign can fail them all.
FORMS: tuple[tuple[re.Pattern[str], Callable[[re.Match[str]], Phrases]], ...] = tuple(
    (re.compile(pattern), say)
    for pattern, say in (
        (rf"(?=[{SIGNS}]){MONEY.pattern}", money),
        (r"[12]\d{3}([-/.])\d\d?\1\d\d?(?!\d)", date),
        (r"\d\d?([-/.])\d\d?\1[12]\d{3}(?!\d)|\d\d?/\d\d?/\d\d(?!\d)", date),
        (r"\+\d{1,3}(?:[ -]{1,2}\(?\d{2,6}+\)?){2,5}(?<=\d)|\+\d{7,}", telephone),
        (r"(?:1-)?(?:\d{3}(?:\) ?|[-. ]))?\d{3}-\d{4}(?![\d-])|\d{3}\.\d{3}\.\d{4}\b", telephone),
        (r"\d++(?:-\d++){2,8}|0\d{2,4}(?:[ -]\d{3,6}+){1,3}", telephone),
        (r"\d{1,4}(?:\.\d{1,4}+){2,5}", dotted),
        (r"(?P<hour>[01]?\d|2[0-4])[:.](?P<minute>[0-5]\d)(?::(?P<second>[0-5]\d))?(?!\d)", time),
        (r"(?P<whole>\d{1,3}) {1,2}(?P<top>\d\d?)/(?P<bottom>\d\d?)(?![\d/])", fraction),
        (r"(?P<whole>)(?P<top>\d{1,4})/(?P<bottom>\d{1,4})(?!\d)(?:ths?\b|rds?\b)?", fraction),
        (rf"(?P<number>\d{{1,3}}(?:,?\d{{3}}){{0,3}})(?i:st|nd|rd|th){WORD_END}", nth),
        (rf"(?P<number>[1-9]\d{{0,2}}0|\d(?='))'?[sS]{WORD_END}", decade),
        (r"(?P<feet>\d)' ?(?P<inches>1[01]|\d)(?![\d/])", height),
        (r"(?P<low>[1-9]?\d)(?: - |-|:)(?P<high>[1-9]?\d)(?![.,:/]?\d|st|nd|rd|th|s\b)", pair),
        (NUMBER, number),
    )
)
QUANTITY_START = rf"\d|(?<![\w.])\.\d|[{SIGNS}] ?\.?\d(?!/\d)|(?<!\w)\+\d{{1,3}}[ -]?\(?\d{{2}}"


def unit_after(text: str, position: int) -> re.Match[str] | None:
    """The unit that follows a number, unless it is more likely a word, as in "5 in a row"."""
    unit = UNIT.match(text, position)
    if not unit or unit[2] == "Ms":
        return None
    following = text[unit.end() : unit.end() + 2]
    if unit[2].lower() == "in" and unit[1] and following[:1] != ".":
        return None
    return None if following[:1].isdigit() and unit[2] not in "%°" else unit


def with_unit(text: str, said: Said) -> list[Said]:
    """A unit that touches its number is part of its token."""
    unit = unit_after(text, said.end)
    if not unit:
        return [said]
    is_one = said.phrases[0] == "one"
    choices = singular_choices(text, said.start, unit.end(), is_one=is_one)
    if unit[1] == "-" or re.fullmatch(r"\d/\d", text[said.start : said.end]):
        choices = [True, False]
    names = [name for singular in choices for name in unit_names(unit[2], singular=singular)]
    if unit[2].lower() == "in" and unit[1]:
        names.append("in")
    if unit[1]:
        return [said, Said(*unit.span(2), names)]
    return [Said(said.start, unit.end(), joined(said.phrases, names))]


def first_form(text: str, start: int) -> Said:
    for pattern, say in FORMS:
        if (match := pattern.match(text, start)) and (phrases := say(match)):
            return Said(start, match.end(), phrases)
    return Said(start, start + 1, ["plus"])


def read_quantity(text: str, start: int) -> list[Said]:
    """What is said for the quantity, or range of two, at a match of QUANTITY_START."""
    low = with_unit(text, first_form(text, start))
    dash = RANGE_DASH.match(text, low[-1].end)
    if not dash or ASIDE.match(text, start):
        return low
    links = ["to", "through", "minus"] if dash[1] else ["to", "through"]
    if before(text, start).lower().endswith("between "):
        links = ["and", "to"]
    position = text.index("-", dash.start())
    link = Said(position, position + 1, links)
    if text[start] in CURRENCIES:
        first, second = MONEY.match(text, start), MONEY.match(text, dash.end())
        if first and second and first.end() == dash.start():
            # "$5-10" is "five to ten dollars".
            bare = [] if first["scale"] else amount(first["amount"])[:3]
            high = Said(*second.span(), money(second, text[start]))
            return [Said(start, first.end(), [*bare, *low[0].phrases]), link, high]
    return [*low, link, *with_unit(text, first_form(text, dash.end()))]
