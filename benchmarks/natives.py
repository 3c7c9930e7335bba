"""False alarms on native readers, and diagnosis of a prompt word swapped for a minimal pair."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from benchmarks.takes import arguments, assess, load, print_table
from phonograde import Client, Word
from phonograde_common.phones import PHONES, VOWELS, Pronunciation, unstressed
from phonograde_ern_compiler.lexicon import cmudict, pronunciations
from phonograde_grader.syllables import stress_misplaced

BINS = (0, 0.5, 0.7, 0.9, 0.97, 1.001)
SUBSTITUTIONS = 3  # for each take, one at a time


@dataclass(frozen=True)
class Swap:
    kind: str
    spelling: str
    place: int  # of the phone, or of the gap before it
    said: str


def bare(phones: Pronunciation) -> Pronunciation:
    return tuple(map(unstressed, phones))


def swaps(said: Pronunciation, spellings: dict[Pronunciation, str]) -> Iterator[Swap]:
    """Dictionary words one sound from what was said, that cannot be said that way."""
    edits = [
        ("substituted", (*said[:n], other, *said[n + 1 :]), n, phone)
        for n, phone in enumerate(said)
        for other in PHONES
    ]
    edits += [("dropped ending", (*said, other), len(said), "-") for other in ("T", "D", "S", "Z")]
    for n, phone in enumerate(said):
        kind = "added vowel" if phone in VOWELS else "added consonant"
        edits.append((kind, said[:n] + said[n + 1 :], n, phone))
    for kind, phones, place, heard in edits:
        spelling = spellings.get(phones)
        if spelling and said not in map(bare, pronunciations(spelling)):
            yield Swap(kind, spelling, place, heard)


def verdict(word: Word, swap: Swap) -> tuple[str, float] | None:
    """What was heard at the swap's place, with its probability, if it was flagged."""
    if swap.kind.startswith("added"):
        added = [i for i in word.insertions if i.index == swap.place]
        return (added[0].heard, np.nan) if added else None
    flagged = [phone for phone in word.phones[swap.place : swap.place + 1] if phone.mispronounced]
    return (flagged[0].heard, flagged[0].heard_probability) if flagged else None


def with_stress_moved(word: Word) -> str | None:
    """A prompt word that wants the main stress on another syllable."""
    phones = [phone.expected for phone in word.phones]
    marks = [phone[-1] for phone in phones]
    others = [n for n, mark in enumerate(marks) if mark in "02"]
    if marks.count("1") != 1 or not others:
        return None
    for place, mark in ((marks.index("1"), "2"), (others[word.index % len(others)], "1")):
        phones[place] = unstressed(phones[place]) + mark
    return f"WORD{{{' '.join(phones)}}}"


def main() -> None:
    args, client, rng = arguments(__doc__).parse_args(), Client(), np.random.default_rng(0)
    spellings = {
        bare(tuple(phones.split())): word for word, phones in cmudict().items() if word.isalpha()
    }
    words: list[Word] = []
    outcomes, stresses = defaultdict(list), []
    for take in load(args, "librispeech"):
        texts = take.row["text"].split()
        read = assess(client, take.samples, take.row["text"]).words
        words += read
        moved = [with_stress_moved(word) for word in read]
        if any(moved):
            prompt = " ".join(new or word.text for new, word in zip(moved, read, strict=True))
            again = assess(client, take.samples, prompt).words
            trios = zip(moved, read, again, strict=True)
            stresses += [list(map(stress_misplaced, pair)) for new, *pair in trios if new]
        options = defaultdict(list)
        for word in read:
            said = bare(tuple(phone.expected for phone in word.phones))
            for swap in swaps(said, spellings) if len(said) > 2 and not word.guessed else ():
                options[swap.kind].append((word.index, swap))
        drawn = (
            choices[n]
            for kind, choices in options.items()
            for n in rng.permutation(len(choices))[: SUBSTITUTIONS if kind == "substituted" else 1]
        )
        for index, swap in drawn:
            prompt = " ".join([*texts[:index], swap.spelling.upper(), *texts[index + 1 :]])
            outcomes[swap.kind].append(
                (swap, verdict(assess(client, take.samples, prompt).words[index], swap))
            )

    print_table(
        ["words", "phones rejected", "words graded 3 or 4", "words omitted"],
        [[
            len(words),
            f"{np.mean([phone.mispronounced for word in words for phone in word.phones]):.1%}",
            f"{np.mean([word.grade >= 3 for word in words]):.1%}",
            f"{np.mean([not word.grade for word in words]):.1%}",
        ]],
    )  # fmt: skip
    rows = []
    for kind, trials in sorted(outcomes.items(), reverse=True):
        named = [found[0] == swap.said for swap, found in trials if found]
        rows.append([kind, len(trials), f"{len(named) / len(trials):.1%}", f"{np.mean(named):.1%}"])
    print_table(["sound", "trials", "flagged", "named, of those"], rows)
    shares = (f"{share:.1%}" for share in np.mean(stresses, 0))
    header = ["words of several syllables", "stress rejected", "flagged once it is moved"]
    print_table(header, [[len(stresses), *shares]])
    stated = [(f[1], f[0] == swap.said) for swap, f in outcomes["substituted"] if f and f[0] != "?"]
    chances, right = np.array(stated).T
    bins = np.digitize(chances, BINS)
    print_table(
        ["mean `heard_probability`", "right", "phones"],
        (
            [
                f"{chances[bins == n].mean():.2f}",
                f"{right[bins == n].mean():.2f}",
                (bins == n).sum(),
            ]
            for n in np.unique(bins)
        ),
    )


if __name__ == "__main__":
    main()
