"""Trains the grapheme-to-phoneme model on CMUdict, and measures it on held-out words."""

import argparse
import re
import time
import zlib
from collections import Counter, defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from phonograde_common.phones import unstressed
from phonograde_ern_compiler import g2p
from phonograde_ern_compiler.g2p import BOUNDARY, STEPS_PER_NAT, JointSequenceModel
from phonograde_ern_compiler.lexicon import cmudict

MODEL = Path(g2p.__file__).parent / "data/g2p.npz"
HELD_OUT_ONE_IN = 40
ALIGNMENT_ROUNDS = 6
MIN_GRAPHONE_COUNT = 4  # rarer ones come from abbreviations and mistakes
MIN_COUNTS = (1, 1, 1, 1, 1, 1, 2, 2)  # for an n-gram of each order to be stored
LETTERS = "'abcdefghijklmnopqrstuvwxyz"

Integers = NDArray[np.int64]
Floats = NDArray[np.float64]
Graphone = tuple[str, str]


def headword(key: str) -> str:
    return key.partition("(")[0]


def is_held_out(word: str) -> bool:
    return zlib.crc32(word.encode()) % HELD_OUT_ONE_IN == 0 and word.isalpha()


def forward(weights: Floats, combine: np.ufunc) -> Floats:
    """The weight of spelling j phones with i letters, as [i, j, word].

    `weights[size, i, j, word]` is for letter i spelling `size` phones from phone j on.
    """
    _, letters, positions, words = weights.shape
    table = np.zeros((letters + 1, positions, words))
    table[0, 0] = 1
    for i in range(letters):
        for size in range(3):
            arrivals = (table[i] * weights[size, i])[: positions - size]
            combine(table[i + 1, size:], arrivals, out=table[i + 1, size:])
    return table


def posteriors(weights: Floats) -> Floats:
    """The probability that a word's alignment uses each of the weights."""
    before = forward(weights, np.add)
    _, letters, positions, _ = weights.shape
    used = np.zeros_like(weights)
    after = np.zeros_like(before[0])
    after[-1] = 1 / before[-1, -1]
    for i in reversed(range(letters)):
        for size in range(3):
            used[size, i, : positions - size] = weights[size, i, : positions - size] * after[size:]
        after = used[:, i].sum(0)
        used[:, i] *= before[i]
    return used


def align(entries: list[tuple[str, list[str]]]) -> list[list[Graphone]]:
    """Each entry as graphones, by expectation-maximization over words batched by their lengths."""
    batches = defaultdict(list)
    for word, phones in entries:
        if len(phones) <= 2 * len(word):
            batches[len(word), len(phones)].append((word, phones))
    inventory = sorted({unstressed(phone) for _, phones in entries for phone in phones})
    phone_ids = {phone: number for number, phone in enumerate(inventory, 1)}
    base = len(inventory) + 1
    lattices = []
    for batch in batches.values():
        letters = np.array([[LETTERS.index(letter) for letter in word] for word, _ in batch]).T
        ids = np.array([[phone_ids[unstressed(p)] for p in ps] + [0, 0] for _, ps in batch]).T
        sounds = np.stack([0 * ids[:-1], ids[:-1], ids[:-1] * base + ids[1:]])
        lattices.append((letters[:, None] * base**2 + sounds[:, None]).astype(np.int32))

    weights = np.tile(np.where(np.arange(base**2) < base, 1, 0.01), len(LETTERS))
    for _ in range(ALIGNMENT_ROUNDS):
        counts = np.full(len(weights), 1e-6)
        for lattice in lattices:
            used = posteriors(weights[lattice])
            counts += np.bincount(lattice.ravel(), used.ravel(), len(counts))
        weights = counts / counts.sum()

    aligned = []
    for batch, lattice in zip(batches.values(), lattices, strict=True):
        steps = weights[lattice]
        # Of two letters that spell one sound, as in "ball", the second is the silent one.
        steps[0] *= 1 + 1e-6 * np.arange(lattice.shape[1])[:, None, None]
        best = forward(steps, np.maximum)
        words = np.arange(len(batch))
        cuts = [np.full(len(batch), lattice.shape[2] - 1)]
        for i in reversed(range(lattice.shape[1])):
            starts = cuts[0] - np.arange(3)[:, None]
            scores = best[i, starts, words] * steps[np.arange(3)[:, None], i, starts, words]
            cuts.insert(0, cuts[0] - np.where(starts < 0, -1, scores).argmax(0))
        for (word, phones), cut in zip(batch, np.array(cuts).T.tolist(), strict=True):
            aligned.append([(c, " ".join(phones[cut[i] : cut[i + 1]])) for i, c in enumerate(word)])
    return aligned


def discounts(counts: Integers) -> Floats:
    """Modified Kneser-Ney's discount for each count."""
    n = np.bincount(counts, minlength=5)[1:5] + 1
    by_count = np.arange(1, 4) - np.arange(2, 5) * n[0] / (n[0] + 2 * n[1]) * n[1:] / n[:-1]
    return np.asarray(by_count.clip(0.1)[counts.clip(1, 3) - 1], np.float64)


def quantized(probabilities: Floats) -> NDArray[np.uint8]:
    return np.asarray(np.rint(-STEPS_PER_NAT * np.log(probabilities)).clip(0, 255), np.uint8)


def estimate(stream: Integers, size: int) -> dict[str, NDArray[np.generic]]:
    """The trie of an interpolated Kneser-Ney model of words that each follow a boundary."""
    # For each order: its n-grams' keys, their counts, and the same n-grams less their first item.
    keys, counts, shorter = [np.arange(size)], [np.bincount(stream)], [np.zeros(size, np.int64)]
    ends = stream.copy()  # the n-gram that ends at each position, or -1
    for order in range(1, len(MIN_COUNTS)):
        at = 1 + np.flatnonzero((ends[:-1] >= 0) & ((stream[:-1] != BOUNDARY) | (order == 1)))
        unique, first, inverse, count = np.unique(
            ends[at - 1] * size + stream[at], return_index=True, return_inverse=True,
            return_counts=True,
        )  # fmt: skip
        keys.append(unique)
        counts.append(count)
        shorter.append(ends[at[first]])
        ends = np.full(len(stream), -1)
        ends[at] = inverse

    costs, backoffs, children, graphones = [np.zeros(1, np.uint8)], [], [], []
    lower, kept_parents = np.array([1 / size]), np.array([True])
    for order, key in enumerate(keys):
        count = counts[order]
        kept = count >= MIN_COUNTS[order]
        if order + 1 < len(keys):
            contexts = np.bincount(shorter[order + 1], minlength=len(key))
            count = np.where(contexts > 0, contexts, count)
        parents = key // size
        totals = np.bincount(parents, count, len(lower)).clip(1)
        own = kept * (count - discounts(count)) / totals[parents]
        left = 1 - np.bincount(parents, own, len(lower)).astype(np.float64)
        backoffs.append(quantized(left[kept_parents]))
        children.append(np.bincount(parents[kept], minlength=len(lower))[kept_parents])
        lower, kept_parents = own + left[parents] * lower[shorter[order]], kept
        costs.append(quantized(lower[kept]))
        graphones.append(key[kept] % size)
    leaves = np.zeros(kept_parents.sum(), np.uint8)
    return {
        "order": np.array(len(MIN_COUNTS)),
        "costs": np.concatenate(costs),
        "backoffs": np.concatenate([*backoffs, leaves]),
        "children": np.concatenate([*children, leaves]).astype(np.uint16),
        "graphones": np.concatenate(graphones).astype(np.uint16),
    }


def train(dictionary: dict[str, str], path: Path) -> None:
    aligned = align(
        [
            (headword(key), entry.partition(" #")[0].split())
            for key, entry in dictionary.items()
            if re.fullmatch(f"[{LETTERS}]+", headword(key))
        ]
    )
    seen = Counter(graphone for word in aligned for graphone in word)
    aligned = [word for word in aligned if min(map(seen.__getitem__, word)) >= MIN_GRAPHONE_COUNT]
    graphones = [("", ""), *sorted({graphone for word in aligned for graphone in word})]
    ids = {graphone: number for number, graphone in enumerate(graphones)}
    stream = [BOUNDARY]
    for word in aligned:
        stream += [*(ids[graphone] for graphone in reversed(word)), BOUNDARY]
    letters, phones = np.array(graphones).T
    trie = estimate(np.array(stream), len(graphones))
    np.savez_compressed(path, allow_pickle=False, letters=letters, phones=phones, **trie)


def edit_distance(first: list[str], second: list[str]) -> int:
    row = list(range(len(second) + 1))
    for i, phone in enumerate(first, 1):
        previous, row = row, [i]
        for j, other in enumerate(second):
            row.append(min(previous[j] + (phone != other), previous[j + 1] + 1, row[j] + 1))
    return row[-1]


def measure(name: str, guess: Callable[[str], list[str]], words: list[str]) -> None:
    """Prints error rates against the nearest of each word's entries, ignoring stress."""
    wrong = missed = edits = length = offered = 0
    started = time.process_time()
    for word in words:
        truths = [list(map(unstressed, e.split())) for e in g2p.entries(word, cmudict())]
        guesses = [list(map(unstressed, g.split())) for g in guess(word)[: g2p.MAX_GUESSES] or [""]]
        distance, phones = min((edit_distance(guesses[0], truth), len(truth)) for truth in truths)
        wrong += distance > 0
        missed += not any(truth in guesses for truth in truths)
        edits += distance
        length += phones
        offered += len(guesses)
    print(
        f"{name}: {len(words)} words, word errors {wrong / len(words):.1%}, "
        f"phone errors {edits / length:.1%}, no guess right {missed / len(words):.1%}, "
        f"{offered / len(words):.2f} guesses and "
        f"{1000 * (time.process_time() - started) / len(words):.1f} ms a word"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, default=MODEL)
    parser.add_argument("--measure-only", action="store_true", help="do not train the model first")
    arguments = parser.parse_args()
    known = {key: entry for key, entry in cmudict().items() if not is_held_out(headword(key))}
    if not arguments.measure_only:
        train(known, arguments.model)
    with arguments.model.open("rb") as file:
        model = JointSequenceModel(file)
    held_out = [key for key in cmudict() if is_held_out(key)]
    measure("n-gram alone", model.decode, held_out)
    measure("with stems", lambda word: g2p.guess_with(word, known, model), held_out)


if __name__ == "__main__":
    main()
