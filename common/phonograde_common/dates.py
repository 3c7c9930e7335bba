"""The ways to say a date or a time of day."""

from itertools import chain, zip_longest

from phonograde_common.numerals import distinct, in_words, joined, ordinal, two_digits, year

MONTHS = (
    "January", "February", "March", "April", "May", "June", "July", "August", "September",
    "October", "November", "December",
)  # fmt: skip
MONTH_PATTERN = "|".join([*MONTHS, "Sept", *(month[:3] for month in MONTHS)])
DAYS = range(1, 32)


def numeric_date(first: str, second: str, third: str) -> list[str]:
    """Year first, or else month first and day first in turn. Nothing if it is not a date.

    The third part is empty where the year is left out.
    """
    if len(first) == 4:
        written_year, orders = first, [(int(second), int(third))]
    else:
        written_year, orders = third, [(int(first), int(second)), (int(second), int(first))]
    years = [""]
    if written_year:
        number = int(written_year)
        years = year(number)[:3] if len(written_year) == 4 else [two_digits(number)]
    readings = []
    for month, day in orders:
        if 1 <= month <= len(MONTHS) and day in DAYS:
            name, nth = MONTHS[month - 1], ordinal(day)[0]
            forms = [f"{name} {nth}", f"the {nth} of {name}", f"{name} the {nth}"]
            readings.append(joined(forms, years)[:5])
    if readings and len(first) < 4:
        readings.append([f"{in_words(int(first))} {in_words(int(second))} {years[0]}"])
    return distinct(filter(None, chain(*zip_longest(*readings))))


def clock_time(hour: int, minute: int, *, has_meridiem: bool) -> list[str]:
    """As the digits stand, on the 12-hour clock, and with "past" or "to"."""
    written, dial = in_words(hour), in_words(hour % 12 or 12)
    if not minute:
        if has_meridiem:
            return [written, f"{written} o'clock"]
        named = {0: ["midnight"], 12: ["noon"], 24: ["midnight"]}.get(hour, [])
        if 12 < hour < 24:
            named = [f"{dial} P M", f"{written} hundred", f"{written} o'clock"]
        return distinct([f"{dial} o'clock", dial, *named, f"{written} oh oh"])
    phrases = joined([written, dial], two_digits(minute))
    if minute < 10:
        phrases.append(f"{written} zero {in_words(minute)}")
    if minute == 30:
        return [*phrases, f"half past {dial}"]
    distance = min(minute, 60 - minute)
    lengths = ["quarter", "a quarter"] if distance == 15 else []
    if distance % 5 == 0:
        lengths.append(in_words(distance))
    lengths.append(f"{in_words(distance)} minute{'s' * (distance > 1)}")
    if minute < 30:
        return phrases + joined(lengths, ["past", "after"], dial)
    return phrases + joined(lengths, "to", in_words(hour % 12 + 1))
