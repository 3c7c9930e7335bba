import contextlib
import time
import unicodedata
from itertools import pairwise, product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonograde_common.errors import InputError
from phonograde_common.phones import PHONES, unstressed
from phonograde_common.prompts import MAX_PROMPT_CHARACTERS, MAX_READINGS, parse_prompt

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=300)


def ways(prompt):
    """Every way to say the whole prompt, the usual one first. Spelled letters are capitals."""
    choices = product(*(token.readings for token in parse_prompt(prompt)))
    return [
        " ".join(word.text if word.phones else word.spelling for part in choice for word in part)
        for choice in choices
    ]


def spans(prompt):
    return [prompt[token.start : token.end] for token in parse_prompt(prompt)]


# A prompt, its usual reading, and others that must be accepted.
READINGS = [
    ("42", "forty two"),
    ("101", "one hundred one", "a hundred and one", "one oh one"),
    ("1,250", "one thousand two hundred fifty", "twelve hundred and fifty"),
    ("2,000,005", "two million five", "two million and five"),
    ("-5 or −7", "minus five or minus seven", "negative five or negative seven"),
    ("3.14", "three point one four"),
    ("0.5", "zero point five", "point five", "nought point five"),
    ("3/4", "three quarters", "three fourths", "three out of four"),
    ("1½ cups", "one and a half cups"),
    ("2 2/3", "two and two thirds"),
    ("1990/91", "nineteen ninety ninety one"),
    ("24/7", "twenty four seven"),
    ("$5", "five dollars"),
    ("$1", "one dollar", "a dollar"),
    ("$1.50", "one dollar and fifty cents", "a dollar fifty", "one fifty"),
    ("£0.99", "ninety nine pence", "ninety nine P"),
    ("€20 or 30€", "twenty euros or thirty euros"),
    ("$1.5 million", "one point five million dollars", "one and a half million dollars"),
    ("$5-10", "five to ten dollars"),
    ("a $5 bill", "a five dollar bill"),
    ("3:05", "three oh five", "five past three"),
    ("3:00", "three o'clock", "three"),
    ("7:45 p.m.", "seven forty five P M", "quarter to eight P M"),
    ("14:30", "fourteen thirty", "half past two"),
    ("9am–5pm", "nine A M to five P M"),
    ("1999", "nineteen ninety nine", "one thousand nine hundred and ninety nine"),
    ("1900", "nineteen hundred"),
    ("2005", "two thousand five", "two thousand and five", "twenty oh five"),
    ("2024", "twenty twenty four", "two thousand and twenty four"),
    ("the 1990s and '80s", "the nineteen nineties and eighties"),
    ("1st, 22nd, 30th", "first twenty second thirtieth"),
    ("the 100th", "the one hundredth", "the hundredth"),
    ("March 3", "march third", "march the third", "march three"),
    ("3 Jan", "the third of january", "three january"),
    ("May 5-7", "may fifth to seventh"),
    ("2024-03-05", "march fifth twenty twenty four", "the fifth of march twenty twenty four"),
    ("3/5/1999", "march fifth nineteen ninety nine", "the third of may nineteen ninety nine"),
    ("10-20%", "ten to twenty percent"),
    ("1914–18", "nineteen fourteen to eighteen"),
    ("in 1999 - 5 years on", "in nineteen ninety nine five years on"),
    ("won 3-0", "won three zero", "won three nil"),
    ("555-0199", "five five five zero one nine nine", "triple five oh one double nine"),
    ("007", "zero zero seven", "double oh seven"),
    ("1" * 16, " ".join(["one"] * 16)),
    ("1 km, 5kg", "one kilometer five kilograms", "one kilometer five kilos"),
    ("-5 °C", "minus five degrees celsius", "minus five degrees"),
    ("5 in a row", "five in a row"),
    ("5'10\"", "five foot ten"),
    ("Mr. and Mrs Smith", "mister and missus smith"),
    ("Dr. Lee, Elm Dr.", "doctor lee elm drive"),
    ("St. John St.", "saint john street"),
    ("e.g. cats vs. dogs etc.", "for example cats versus dogs et cetera",
     "E G cats versus dogs et cetera"),
    ("No. 5? No.", "number five no"),
    ("the U.S. and the BBC's CDs", "the U S and the B B C's C D's"),
    ("an IT job", "an it job", "an I T job"),
    ("Henry VIII", "henry the eighth"),
    ("mp3", "M P three"),
    ("salt & pepper", "salt and pepper"),
    ("2+2=4", "two plus two equals four"),
    ("jo@example.com", "jo at example dot com"),
    ("he/she", "he she", "he or she", "he slash she"),
    ("“Don’t”—well… no", "don't well no"),
    ("get 'em, goin' on", "get 'em goin' on"),
    ("'in the cabin' dogs'", "in the cabin dogs"),
    ("Café naïve ﬁne Æsop Straße", "cafe naive fine aesop strasse"),
    ("\ufeffco\u00adop\u200berate\u00a0now\r\nplease 👩‍👧❤️", "cooperate now please"),
]  # fmt: skip


@pytest.mark.parametrize("row", READINGS, ids=lambda row: row[0])
def test_readings(row):
    prompt, usual, *others = row
    found = ways(prompt)
    assert found[0] == usual
    assert set(others) <= set(found)


@pytest.mark.parametrize(
    ("prompt", "only"),
    [("IT IS US", "it is us"), ("I SAID NO.", "i said no"), ("$5 each", "five dollars each")],
)
def test_no_other_reading_is_accepted(prompt, only):
    assert ways(prompt) == [only]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ('"Well-known," he said.', ["Well", "known", "he", "said"]),
        ("(It's $1.5 million!)", ["It's", "$1.5 million"]),
        ("😀 ﬁne cafe\u0301, 5 kg", ["ﬁne", "cafe\u0301", "5", "kg"]),
        ("I read{R EH1 D} /θ/", ["I", "read", "θ"]),
    ],
)
def test_offsets(prompt, expected):
    assert spans(prompt) == expected


def test_text_is_as_written_or_as_spoken():
    words = [word for token in parse_prompt("Zoë’s $5") for word in token.readings[0]]
    assert [word.text for word in words] == ["Zoë’s", "five", "dollars"]


@pytest.mark.parametrize(
    ("prompt", "expected"),
    [
        ("read{R EH1 D}", ["R EH1 D"]),
        ("read{r eh d}", ["R EH D"]),
        ("read{ɹɛd}", ["R EH D"]),
        ("read{/rɛd/}", ["R EH D"]),
        ("read{R EH1 D|riːd}", ["R EH1 D", "R IY D"]),
        ("about{əˈbaʊt}", ["AH0 B AW1 T"]),
        ("church{ˈt͡ʃɜːrtʃ}", ["CH ER1 CH"]),
        ("하나{HH AA N AA}", ["HH AA N AA"]),
        ("/θ/", ["TH"]),
        ("/ð/", ["DH"]),
        ("/TH/", ["TH"]),
        ("/iː/", ["IY"]),
        ("Z.Z.", ["Z IY1", "Z EH1 D"]),
    ],
)
def test_given_pronunciations(prompt, expected):
    (token,) = parse_prompt(prompt)
    assert [" ".join(reading[0].phones) for reading in token.readings] == expected


@pytest.mark.parametrize(
    ("prompt", "message"),
    [
        ("", "no words"),
        (" … 😀\n", "no words"),
        ("a " * MAX_PROMPT_CHARACTERS, "limit is 20,000"),
        ("say 하나 now", "'하나'"),
        ("say Привет", "'Привет'"),
        ("caf\ufffd", "'caf\ufffd'"),
        ("z" * 65, "more than 64"),
        ("9" * 5000, "more than 64"),
        ("read{R XX D}", "'read': 'XX' is not"),
        ("read{}", "'read': it has no sounds"),
        ("read{R EH1 D", "closing brace"),
        ("read {R EH1 D}", "no space"),
        ("/ʁ/", "'ʁ' is not an English sound"),
    ],
    ids=lambda value: value[:20],
)
def test_refusals(prompt, message):
    with pytest.raises(InputError, match=message):
        parse_prompt(prompt)


FRAGMENTS = [
    *"0123456789  .,:-/'$£%&+{}|#½²°℃é\u0301\u200bθ하\n", "00", "12", "2024", "000", " - ", "st",
    "s", "am", "kg", "m", "May ", "No.", "U.S", "IT", "a", "II", " million", "read", "TH", "x",
]  # fmt: skip
PROMPTS = st.text() | st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join)


@seeded
@given(PROMPTS)
def test_any_text_is_parsed_soundly_or_refused_in_one_line(prompt):
    try:
        tokens = parse_prompt(prompt)
    except InputError as error:
        assert len(str(error).splitlines()) == 1
        return
    assert all(first.end <= second.start for first, second in pairwise(tokens))
    for token in tokens:
        assert 0 <= token.start < token.end <= len(prompt)
        assert 1 <= len(token.readings) <= MAX_READINGS
        assert all(token.readings)
        for word in sum(token.readings, ()):
            assert word.text
            assert word.phones or word.spelling.replace("'", "").isalpha()
            assert word.spelling.isascii() and word.spelling == word.spelling.lower()
            assert all(unstressed(phone) in PHONES for phone in word.phones)


@seeded
@given(st.lists(st.from_regex(r"[A-Z]{1,6}('S)?", fullmatch=True), min_size=1, max_size=5))
def test_words_in_capitals_are_first_of_all_themselves(words):
    firsts = [token.readings[0] for token in parse_prompt(" ".join(words))]
    assert [[word.spelling for word in first] for first in firsts] == [[w.lower()] for w in words]


def test_composed_and_decomposed_accents_agree():
    prompt = "Renée’s piñata, Dvořák"
    decomposed = unicodedata.normalize("NFD", prompt)
    assert ways(decomposed) == ways(prompt)
    assert [unicodedata.normalize("NFC", span) for span in spans(decomposed)] == spans(prompt)


@pytest.mark.parametrize("unit", ["a.", "/a", "{ ", "1-", "1,", "'", "a\u0301"])
def test_repetitive_prompts_take_no_longer_than_others(unit):
    started = time.process_time()
    with contextlib.suppress(InputError):
        parse_prompt(unit * (MAX_PROMPT_CHARACTERS // len(unit)))
    assert time.process_time() - started < 2
