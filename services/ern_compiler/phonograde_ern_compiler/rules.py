"""Reads rule files. The format is described in docs/rules.md."""

import re
import unicodedata
from dataclasses import dataclass

from phonograde_common.errors import InputError
from phonograde_common.notation import BOUNDARY, NOTHING, symbol, write_rule
from phonograde_common.phones import CONSONANTS, PHONES, SCHWA, VOWELS, unstressed

DEFAULT_PRIOR = 0.2
MAX_RULES = 20_000  # counting a rule on a class once for each phone of the class
MAX_OUTPUT_PHONES = 2

Symbols = frozenset[str]


def _with_stress(phones: str) -> Symbols:
    return frozenset(
        phone + stress
        for phone in phones.split()
        for stress in (("", "0", "1", "2") if phone in VOWELS else ("",))
    )


ALPHABET = _with_stress(" ".join(PHONES)) | {BOUNDARY}
PHONE_NAMES = (
    {phone.lower(): frozenset({phone}) for phone in ALPHABET - {BOUNDARY}}
    | {phone.lower(): _with_stress(phone) for phone in VOWELS}
    | {"ax": frozenset({SCHWA})}
)
CLASSES = {
    name: _with_stress(phones)
    for name, phones in {
        "consonant": " ".join(CONSONANTS),
        "vowel": " ".join(VOWELS),
        "stop": "P B T D K G",
        "fricative": "F V TH DH S Z SH ZH HH",
        "affricate": "CH JH",
        "sibilant": "S Z SH ZH CH JH",
        "obstruent": "P B T D K G F V TH DH S Z SH ZH CH JH",
        "nasal": "M N NG",
        "liquid": "L R",
        "glide": "W Y",
        "voiced": "B D G V DH Z ZH JH M N NG L R W Y",
        "voiceless": "P T K F TH S SH CH HH",
        "labial": "P B F V M W",
        "alveolar": "T D S Z N L",
        "velar": "K G NG",
    }.items()
}
CLASSES["c"] = CLASSES["consonant"]

ARROW = re.compile(r"[-–—−=]{1,3} ?>|[→⟶⇒]")
SLASHED_PHONE = re.compile(r"/([^\W_]+)/")
NOTHING_SIGNS = (NOTHING, "∅", "ø", "ε", "ɛ")


@dataclass(frozen=True)
class Rule:
    """`focus` becomes `output` between `left` and `right`. An insertion has an empty focus."""

    name: str
    focus: Symbols
    output: tuple[str, ...]
    left: Symbols
    right: Symbols
    prior: float


def parse_rules(text: str, source: str = "rules") -> list[Rule]:
    """Raises InputError with the source, the line and the cause."""
    if "\0" in text:
        raise InputError(f"{source}:1: not UTF-8 text; save the file as UTF-8")
    classes = dict(CLASSES)
    rules: list[Rule] = []
    for number, raw in enumerate(text.splitlines(), 1):
        line = unicodedata.normalize("NFKC", re.split(";|//", raw)[0])
        line = " ".join("".join(c for c in line if unicodedata.category(c) != "Cf").split())
        if not line or line.startswith("#"):
            continue
        try:
            if ARROW.search(line) or "=" not in line:
                rules += _rules(line, classes)
            else:
                classes |= _definition(line, classes)
            if len(rules) > MAX_RULES:
                raise InputError(f"a pack may have {MAX_RULES:,} rules at most")
        except InputError as error:
            raise InputError(f"{source}:{number}: {error}") from None
    return rules


def _definition(line: str, classes: dict[str, Symbols]) -> dict[str, Symbols]:
    name, _, members = (part.strip().lower() for part in line.partition("="))
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,30}", name) or name in PHONE_NAMES:
        raise InputError(f"{name[:40]!r} cannot name a class: use a word that is not a phone")
    sets = [_symbols(member, classes) for member in members.replace(",", " ").split()]
    if not sets:
        raise InputError(f"the class {name!r} has no phones")
    return {name: frozenset().union(*sets)}


def _rules(line: str, classes: dict[str, Symbols]) -> list[Rule]:
    # Between slashes, V is the phone wherever it stands.
    line = SLASHED_PHONE.sub(lambda match: f" {match[1].lower()} ", line)
    line, colon, prior = line.partition(":")
    sides = ARROW.split(line)
    if len(sides) != 2:
        raise InputError("a rule needs one arrow, as in 'th -> f / # _'")
    output_text, slash, context = sides[1].partition("/")
    contexts = re.split("_+", context) if slash else ["", ""]
    if len(contexts) != 2 or "_" in output_text:
        raise InputError("a context needs one '/' and one '_', as in 'th -> f / # _'")
    (left_name, left), (right_name, right) = (_context(side, classes) for side in contexts)
    output = _output(output_text)
    weight = _prior(prior) if colon else DEFAULT_PRIOR
    said = " ".join(map(symbol, output)) or NOTHING
    focuses = _focuses(sides[0], classes)
    if not output and NOTHING in focuses:
        raise InputError("the rule changes nothing into nothing")
    return [
        Rule(write_rule(name, said, left_name, right_name), focus, output, left, right, weight)
        for name, focus in focuses.items()
    ]


def _symbols(name: str, classes: dict[str, Symbols]) -> Symbols:
    found = PHONE_NAMES.get(name) or classes.get(name)
    if not found:
        raise InputError(f"{name[:40]!r} is neither an ARPAbet phone nor a class")
    return found


def _focuses(text: str, classes: dict[str, Symbols]) -> dict[str, Symbols]:
    """What the left of the arrow names. A class stands for each of its phones in turn."""
    if len(text.split()) != 1:
        raise InputError("the left of the arrow needs one phone, one class or 0")
    name = text.strip().lower()
    if name in NOTHING_SIGNS:
        return {NOTHING: frozenset()}
    members = _symbols(name, classes)
    if name in PHONE_NAMES:
        return {name: members}
    phones = sorted(set(map(unstressed, members)))
    return {phone.lower(): members & _with_stress(phone) for phone in phones}


def _output(text: str) -> tuple[str, ...]:
    names = text.lower().split()
    if len(names) == 1 and names[0] in NOTHING_SIGNS:
        return ()
    for name in names:
        if name not in PHONE_NAMES:
            hint = "; a comment after a rule starts with ';'" if name[0] == "#" else ""
            raise InputError(f"{name[:40]!r} is not an ARPAbet phone{hint}")
    if not 1 <= len(names) <= MAX_OUTPUT_PHONES:
        raise InputError("the right of the arrow needs one or two phones, or 0")
    return tuple(min(PHONE_NAMES[name], key=len) for name in names)


def _context(text: str, classes: dict[str, Symbols]) -> tuple[str, Symbols]:
    if len(text.split()) > 1:
        raise InputError(
            f"a context is one phone, one class or #, not {text.strip()[:40]!r}"
            "; a comment after a rule starts with ';'"
        )
    name = text.strip()
    if not name:
        return "", ALPHABET
    if name == BOUNDARY:
        return name, frozenset({BOUNDARY})
    if name == "V":
        return name, CLASSES["vowel"]
    name = name.lower()
    return "C" if name == "c" else name, _symbols(name, classes)


def _prior(text: str) -> float:
    number = text.strip().replace(",", ".")
    if not re.fullmatch(r"(\d+(\.\d*)?|\.\d+)([eE]-?\d+)?", number) or not 0 < float(number) <= 1:
        raise InputError(f"a prior is a number above 0 and up to 1, not {text.strip()[:40]!r}")
    return float(number)
