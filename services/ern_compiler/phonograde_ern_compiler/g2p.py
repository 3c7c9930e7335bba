"""Grapheme-to-phoneme: pronunciations for words that CMUdict lacks.

A word built on a dictionary word takes that word's sounds. Any other is decoded with a
joint-sequence n-gram over graphones: a letter paired with the phones, none to two, that it spells.
"""

import re
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.resources import files
from typing import IO

import numpy as np

from phonograde_common.phones import unstressed
from phonograde_ern_compiler.lexicon import cmudict

MAX_GUESSES = 3
BEAM = 32
RIVAL_NATS = 1.5  # a later guess is kept if it costs at most this much more than the best
STRESS_NATS = 6.0  # the cost of each primary stress more or fewer than one
STEPS_PER_NAT = 10  # costs are stored in one byte
BOUNDARY = 0  # the graphone at both ends of a word

SIBILANTS = ("S", "Z", "SH", "ZH", "CH", "JH")
VOICELESS = ("P", "T", "K", "F", "TH", "S", "SH", "CH")
SUFFIXES = {
    "ing": "IH0 NG", "in'": "IH0 N", "ness": "N AH0 S", "less": "L AH0 S", "ment": "M AH0 N T",
    "ful": "F AH0 L", "est": "AH0 S T", "ly": "L IY0", "er": "ER0",
}  # fmt: skip
DROPS_E = re.compile(r"((^|[^aeiou]|qu)[aeiouy][^aeiouwxy]|[aeiu]|[^aeioulr]l|[^s]s|[hr]ang)$")
AMERICAN_SPELLINGS = (
    (r"oeuvre?", "euver"),
    (r"([aeiou][a-z]{1,3})our", r"\1or"),
    (r"(?<=[a-z]{3})([iy])s(?=e[sdr]?$|ers$|ing|ation|abl)", r"\1z"),
    (r"(?<=[a-z]{2}[btg])re(?=s?$)", "er"),
    (r"(?<=[a-z]{2}[btg])r(?=ed$|ing$)", "er"),
    (r"(?<=[a-z]{3})ence(?=s?$|less)", "ense"),
    (r"(?<=[a-z]{3})ogue(?=s?$)", "og"),
    (r"(?<=[a-z]{2}am)me(?=s?$)", ""),
    (r"ae(?=[a-z]{3})|^oe(?=[ds])|oe(?=a$|t[au]|lia)", "e"),
    (r"(?<=[a-z]{2}[aei])ll(?=ed|ing|[eo]r|ous|ist|est)", "l"),
    (r"(?<=[a-z]{2}[aio])l(?=s?$|ment|ful)", "ll"),
    (r"(?<=m)oul(?=[dt])", "ol"),
    (r"plough", "plow"),
    (r"draught", "draft"),
    (r"sceptic", "skeptic"),
    (r"cheque", "check"),
    (r"^cos(?=y|ie|il|in)", "coz"),
    (r"^pyjama", "pajama"),
    (r"^practis", "practic"),
    (r"^jewell?ery", "jewelry"),
)


class JointSequenceModel:
    """A back-off n-gram that reads a word from its end, where English stress is decided.

    The n-grams form a trie, stored breadth first. Node 0 is the root, and node i + 1 has the key
    `keys[i]`: its parent's number times the number of graphones, plus its own graphone.
    """

    def __init__(self, file: IO[bytes]) -> None:
        with np.load(file) as arrays:
            self.order = int(arrays["order"])
            self.letters = arrays["letters"]
            self.phones: list[str] = arrays["phones"].tolist()
            self.costs = arrays["costs"]
            self.backoffs = arrays["backoffs"]
            parents = np.repeat(np.arange(len(self.costs), dtype=np.int32), arrays["children"])
            self.keys = parents * len(self.phones) + arrays["graphones"]
        self.primaries = np.array([phones.count("1") for phones in self.phones])

    def decode(self, spelling: str) -> list[str]:
        """The likeliest pronunciations that differ in more than stress. Silent ones are dropped."""
        steps = [np.flatnonzero(self.letters == letter) for letter in reversed(spelling)]
        steps = [graphones for graphones in steps if len(graphones)] + [np.array([BOUNDARY])]
        # A path's node for each length of history, shortest first; -1 where the trie has none.
        histories = np.array([[0, BOUNDARY + 1] + [-1] * (self.order - 2)], np.int32)
        paths = np.zeros((1, 0), np.int64)
        totals = np.zeros(1)
        for graphones in steps:
            keys = histories[:, None] * len(self.phones) + graphones[:, None].astype(np.int32)
            found = np.searchsorted(self.keys, keys).clip(max=len(self.keys) - 1)
            nodes = np.where(self.keys[found] == keys, found + 1, -1).astype(np.int32)
            backoffs = np.where(histories < 0, 0.0, self.backoffs[histories])
            costs = np.zeros(keys.shape[:2])
            for length in range(self.order):
                node = nodes[:, :, length]
                costs = np.where(node < 0, costs + backoffs[:, length, None], self.costs[node])
            costs = totals[:, None] + costs / STEPS_PER_NAT

            primaries = self.primaries[paths].sum(1)[:, None] + self.primaries[graphones]
            wrong = abs(primaries - 1) if graphones is steps[-1] else (primaries - 1).clip(0)
            ranks = costs + STRESS_NATS * wrong
            path, choice = np.unravel_index(np.argsort(ranks, axis=None)[:BEAM], ranks.shape)
            totals = costs[path, choice]
            paths = np.column_stack([graphones[choice], paths[path]])
            histories = np.column_stack([histories[path, 0], nodes[path, choice, :-1]])

        distinct: dict[str, str] = {}
        for best in paths[ranks[path, choice] <= ranks.min() + RIVAL_NATS]:
            if phones := " ".join(self.phones[graphone] for graphone in best).split():
                distinct.setdefault(" ".join(map(unstressed, phones)), " ".join(phones))
        return list(distinct.values())


@cache
def shipped_model() -> JointSequenceModel:
    with files(__package__).joinpath("data/g2p.npz").open("rb") as file:
        return JointSequenceModel(file)


def entries(word: str, dictionary: Mapping[str, str]) -> list[str]:
    listed = (dictionary.get(word + number) for number in ("", "(2)", "(3)"))
    return [entry.partition(" #")[0] for entry in listed if entry]


def respelled(word: str, dictionary: Mapping[str, str]) -> list[str]:
    """The dictionary's entries for the word as it is, or else in its American spelling."""
    cumulative = word
    if listed := entries(word, dictionary):
        return listed
    for british, american in AMERICAN_SPELLINGS:
        cumulative = re.sub(british, american, cumulative)
        for spelling in (re.sub(british, american, word), cumulative):
            if spelling in dictionary:
                return entries(spelling, dictionary)
    return []


def analyses(word: str) -> Iterator[tuple[str, str]]:
    """Each way to read the word as a stem and a regular suffix, likeliest first."""
    if re.search(r"(ss|sh|ch|x|zz)es$", word):
        yield word[:-2], "s"
    if word.endswith("ies"):
        yield word[:-3] + "y", "s"
    if re.search(r"[^s]s$", word):
        yield word[:-1], "s"
    if re.search(r"[szo]es$", word):
        yield word[:-2], "s"
    for suffix in ("ed", *SUFFIXES):
        stem = word.removesuffix(suffix)
        if stem == word:
            continue
        if stem.endswith("i") and suffix[0] != "i":
            yield stem[:-1] + "y", suffix
        if suffix[0] not in "ei":
            yield stem, suffix
            continue
        # "hoping" is from "hope", as "hop" would double its P; "singing" is from "sing".
        if re.search(r"([bdgmnprt])\1$", stem):
            yield stem[:-1], suffix
        for ending in ("e", "") if DROPS_E.search(stem) else ("", "e"):
            yield stem + ending, suffix
        if stem.endswith(("ll", "zz", "ick")):
            yield stem[:-1], suffix


def suffixed(phones: str, suffix: str) -> str:
    last = phones.rpartition(" ")[2]
    if suffix == "s":
        ending = "IH0 Z" if last in SIBILANTS else "S" if last in VOICELESS else "Z"
    elif suffix == "ed":
        ending = "IH0 D" if last in ("T", "D") else "T" if last in VOICELESS else "D"
    else:
        ending = SUFFIXES[suffix]
    if suffix in ("ly", "ful"):  # "happily", "pitiful"
        phones = re.sub("IY0$", "AH0", phones)
    if suffix == "ly":  # "basically", "fully"
        phones = re.sub("(?<=IH0 K) AH0 L$| L$", "", phones)
    return f"{phones} {ending}"


def derived(word: str, dictionary: Mapping[str, str], suffixes: int = 2) -> list[str]:
    """The pronunciations of a dictionary word with up to so many suffixes; none if it is not."""
    if listed := respelled(word, dictionary):
        return listed
    for inner in range(suffixes):
        for stem, suffix in analyses(word):
            if len(stem) >= 3 + inner and (stems := derived(stem, dictionary, inner)):
                return [suffixed(phones, suffix) for phones in stems]
    return []


def guess_with(
    spelling: str, dictionary: Mapping[str, str], model: JointSequenceModel
) -> list[str]:
    """`guess`, from a given dictionary and model, so that words can be held out of both."""
    word = spelling if spelling.endswith("in'") else spelling.strip("'")
    if word.endswith("'s"):
        return [suffixed(phones, "s") for phones in guess_with(word[:-2], dictionary, model)]
    if guesses := derived(word, dictionary):
        return guesses
    if re.search("[aeiouy]", word) and (guesses := model.decode(word)):
        return guesses[:MAX_GUESSES]
    names = [dictionary[f"{letter}."] for letter in re.findall("[a-z]", word)]
    return [" ".join(names) or "AH0"]


def guess(spelling: str) -> list[str]:
    """One to three pronunciations of a lower-case word, best first, written as in CMUdict.

    A word with no vowel letter is spelled out.
    """
    return guess_with(spelling, cmudict(), shipped_model())
