import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonograde_common.phones import CONSONANTS, VOWELS, unstressed
from phonograde_ern_compiler.g2p import derived, guess, shipped_model
from phonograde_ern_compiler.lexicon import cmudict


@pytest.mark.parametrize(
    ("word", "stem", "ending"),
    [
        ("cats", "cat", "S"),
        ("dogs", "dog", "Z"),
        ("boxes", "box", "IH0 Z"),
        ("judges", "judge", "IH0 Z"),
        ("babies", "baby", "Z"),
        ("tomatoes", "tomato", "Z"),
        ("hoped", "hope", "T"),
        ("hopped", "hop", "T"),
        ("wanted", "want", "IH0 D"),
        ("carried", "carry", "D"),
        ("hoping", "hope", "IH0 NG"),
        ("singing", "sing", "IH0 NG"),
        ("panicking", "panic", "IH0 NG"),
        ("singin'", "sing", "IH0 N"),
        ("loudness", "loud", "N AH0 S"),
        ("colour", "color", ""),
        ("favourite", "favorite", ""),
        ("realise", "realize", ""),
        ("organisation", "organization", ""),
        ("analysed", "analyzed", ""),
        ("centre", "center", ""),
        ("defence", "defense", ""),
        ("anaemia", "anemia", ""),
        ("travelled", "traveled", ""),
        ("manoeuvre", "maneuver", ""),
        ("neighbourhoods", "neighborhood", "Z"),
    ],
)
def test_a_word_built_on_another_takes_its_sounds(word, stem, ending):
    phones = cmudict()[stem]
    assert derived(word, {stem: phones}) == [f"{phones} {ending}".strip()]


@pytest.mark.parametrize(
    ("word", "stem", "rival"),
    [("hoping", "hope", "hop"), ("singing", "sing", "singe"), ("changed", "change", "chang")],
)
def test_spelling_decides_between_two_stems(word, stem, rival):
    dictionary = {each: cmudict()[each] for each in (stem, rival)}
    assert derived(word, dictionary)[0].startswith(dictionary[stem])


@pytest.mark.parametrize(
    ("word", "expected"),
    [
        ("hazarded", "HH AE1 Z ER0 D IH0 D"),
        ("dora's", "D AO1 R AH0 Z"),
        ("doubtfully", "D AW1 T F AH0 L IY0"),
        ("colourless", "K AH1 L ER0 L AH0 S"),
        ("blick", "B L IH1 K"),
        ("snorp's", "S N AO1 R P S"),
        ("nought", "N AO1 T"),
        ("xkcd", "EH1 K S K EY1 S IY1 D IY1"),
    ],
)
def test_guesses(word, expected):
    assert guess(word)[0] == expected


def test_the_shipped_model_reads_most_words_as_the_dictionary_does():
    def sounds(phones):
        return list(map(unstressed, phones.split()))

    words = [word for word in cmudict() if word.isalpha()][::1200]
    right = sum(sounds(shipped_model().decode(w)[0]) == sounds(cmudict()[w]) for w in words)
    assert right / len(words) > 0.8


@settings(derandomize=True, database=None, deadline=None, max_examples=100)
@given(st.text("abcdefghijklmnopqrstuvwxyz'", min_size=1, max_size=20))
def test_any_spelling_gets_well_formed_guesses(spelling):
    guesses = guess(spelling)
    assert 1 <= len(guesses) <= 3
    for phone in " ".join(guesses).split(" "):
        assert phone in CONSONANTS or (phone[:-1] in VOWELS and re.fullmatch("[012]", phone[-1]))
