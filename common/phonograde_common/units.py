"""The names of units and currencies."""

import re
from typing import NamedTuple


class Currency(NamedTuple):
    one: str
    many: str
    one_hundredth: str = ""
    hundredths: str = ""


CURRENCIES = {
    "$": Currency("dollar", "dollars", "cent", "cents"),
    "£": Currency("pound", "pounds", "penny", "pence"),
    "€": Currency("euro", "euros", "cent", "cents"),
    "¥": Currency("yen", "yen"),
    "₩": Currency("won", "won"),
    "₹": Currency("rupee", "rupees"),
}
SCALE_LETTERS = {"k": "thousand", "m": "million", "b": "billion", "bn": "billion", "tn": "trillion"}

# Readings are separated by commas. "*" is the plural's S, and "foot/feet" an irregular plural.
# A symbol of one letter keeps its case; longer ones match in any case.
UNITS = {
    "%": "percent", "¢": "cent*", "p": "P, penny/pence", "°": "degree*",
    "°c": "degree* Celsius, degree*, degree* centigrade, degree* C",
    "°f": "degree* Fahrenheit, degree*, degree* F",
    "km": "kilometer*, K M, K", "m": "meter*, million, mile*, minute*, M", "cm": "centimeter*, C M",
    "mm": "millimeter*, M M", "μm": "micrometer*, micron*", "nm": "nanometer*", "mi": "mile*",
    "ft": "foot/feet, foot", "yd": "yard*", "yds": "yard*", "in": "inch/inches",
    "m²": "square meter*, meter* squared", "km²": "square kilometer*, kilometer* squared",
    "cm²": "square centimeter*", "ft²": "square foot/feet", "sq ft": "square foot/feet",
    "m³": "cubic meter*, meter* cubed", "cm³": "cubic centimeter*",
    "kg": "kilogram*, kilo*, K G", "kgs": "kilogram*, kilo*", "g": "gram*, G",
    "mg": "milligram*, M G", "μg": "microgram*", "lb": "pound*", "lbs": "pound*", "oz": "ounce*",
    "fl oz": "fluid ounce*", "l": "liter*", "L": "liter*, L", "ml": "milliliter*, M L, mil*",
    "gal": "gallon*", "tsp": "teaspoon*", "tbsp": "tablespoon*", "kcal": "kilocalorie*, calorie*",
    "mph": "mile* per hour, mile* an hour, M P H", "m/s": "meter* per second, meter* a second",
    "km/h": "kilometer* per hour, kilometer* an hour", "mpg": "mile* per gallon, M P G",
    "kph": "kilometer* per hour, kilometer* an hour, K P H", "rpm": "R P M, revolution* per minute",
    "h": "hour*, H", "hr": "hour*", "hrs": "hour*", "min": "minute*", "mins": "minute*",
    "s": "second*", "sec": "second*", "secs": "second*", "ms": "millisecond*, M S",
    "yr": "year*", "yrs": "year*", "kb": "kilobyte*, K B, K", "mb": "megabyte*, M B, meg*",
    "gb": "gigabyte*, G B, gig*", "tb": "terabyte*, T B", "hz": "hertz", "khz": "kilohertz",
    "mhz": "megahertz", "ghz": "gigahertz", "W": "watt*, W", "kw": "kilowatt*", "V": "volt*, V",
    "kwh": "kilowatt hour*", "db": "decibel*, D B", "k": "K, thousand", "K": "K, thousand, kelvin",
    "M": "million, M", "bn": "billion", "usd": "U S dollar*, dollar*, U S D",
    "gbp": "pound*, G B P", "eur": "euro*", "am": "A M", "a.m": "A M", "pm": "P M", "p.m": "P M",
    **{sign: f"{names.one}/{names.many}" for sign, names in CURRENCIES.items()},
}  # fmt: skip
UNIT_PATTERN = "|".join(
    f"(?i:{re.escape(symbol)})" if len(symbol) > 1 else re.escape(symbol)
    for symbol in sorted(UNITS, key=len, reverse=True)
)


def unit_names(symbol: str, *, singular: bool) -> list[str]:
    names = UNITS[symbol.lower() if len(symbol) > 1 else symbol]
    names = re.sub(r"(\w+)/(\w+)", r"\1" if singular else r"\2", names)
    return names.replace("*", "" if singular else "s").split(", ")
