"""The search inside a word, and the follower between words, on frames made by hand."""

from collections import defaultdict
from itertools import groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from phonograde import RulePack
from phonograde_common.phones import SYMBOLS, phone_id, unstressed
from phonograde_common.prompts import parse_prompt
from phonograde_ern_compiler.compiler import Compiler
from phonograde_recognizer.acoustic import Frames
from phonograde_recognizer.decoder import Decoder
from phonograde_recognizer.features import CHUNK_FRAMES
from phonograde_recognizer.hypotheses import Options
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.search import search
from phonograde_recognizer.transcript import transcribe
from phonograde_recognizer.window import WINDOW_FRAMES, Window

SOUNDS = len(SYMBOLS)
SEEDS = st.integers(0, 2**32 - 1)
WORDS = {
    "black": "B L AE K", "sheep": "SH IY P", "grow": "G R OW", "thick": "TH IH K",
    "voice": "V OY S", "march": "M AA R CH", "judge": "JH AH JH", "young": "Y AH NG",
    "frog": "F R AA G", "wise": "W AY Z", "noun": "N AW N", "desk": "D EH S K",
}  # fmt: skip


@settings(max_examples=25)
@given(SEEDS, st.integers(1, 4), st.integers(1, 5))
def test_the_search_agrees_with_listing_every_path(seed, sites, length):
    rng = np.random.default_rng(seed)
    weights, frames = np.zeros((sites, SOUNDS), "f"), np.zeros((length, SOUNDS), "f")
    weights[:, :3] = rng.uniform(0.05, 1, (sites, 3))
    frames[:, :3] = rng.dirichlet(np.ones(3), length)
    spoken = defaultdict(float)
    for labels in product(range(3), repeat=length):
        phones = tuple(label for label, _ in groupby(labels) if label)
        spoken[phones] += frames[range(length), labels].prod()
    exact = {
        path: weights[range(sites), path].prod() * spoken[tuple(filter(None, path))]
        for path in product(range(3), repeat=sites)
    }

    paths, _, scores, posteriors, _ = search(weights, np.zeros((0, 3)), frames, 81)

    by_phones = defaultdict(float)
    for path, score in exact.items():
        by_phones[tuple(filter(None, path))] += score
    wanted = sorted(by_phones, key=by_phones.get, reverse=True)[:3]
    assert [tuple(filter(None, path)) for path in paths[:3]] == wanted
    assert scores[:3] == pytest.approx([by_phones[phones] for phones in wanted], rel=1e-4)
    for site, sound in product(range(sites), range(3)):
        share = sum(score for path, score in exact.items() if path[site] == sound)
        assert posteriors[site, sound] == pytest.approx(share / sum(exact.values()), abs=1e-4)


def follow(prompt, said, seed=0, **options):
    """Decodes clear frames of the phones `said`. Returns each word's N-best, and the extras."""
    rng, labels = np.random.default_rng(seed), []
    for phone in " ".join(said).split():
        labels += [0] * rng.integers(1, 3) + [phone_id(phone)] * rng.integers(1, 3)
    labels += [0] * (CHUNK_FRAMES + -len(labels) % CHUNK_FRAMES)
    frames = (np.eye(SOUNDS)[labels] + 1e-5).astype("f").reshape(-1, CHUNK_FRAMES, SOUNDS)
    script = Scripts(Compiler()).make(parse_prompt(" ".join(prompt)), RulePack())
    decoder = Decoder(script, Options(**options))
    lines = transcribe(decoder, (Frames(chunk, chunk[:, :2]) for chunk in frames))
    attempts = [line.attempt for line in lines]
    return [attempt and attempt.hypotheses.nbest for attempt in attempts], decoder.extras(attempts)


def best(nbests):
    return [nbest and " ".join(map(unstressed, nbest[0].phones)) for nbest in nbests]


@settings(max_examples=40)
@given(st.permutations(list(WORDS)), st.integers(3, 8), st.integers(1, 3), SEEDS)
def test_skipped_words_are_omitted(prompt, first, count, seed):
    said = [None if first <= n < first + count else WORDS[word] for n, word in enumerate(prompt)]
    nbests, extras = follow(prompt, filter(None, said), seed)
    assert (best(nbests), extras) == (said, [])


@settings(max_examples=40)
@given(st.permutations(list(WORDS)), st.integers(3, 11), st.integers(1, 3), SEEDS)
def test_a_restart_is_an_extra(prompt, place, back, seed):
    said = [WORDS[word] for word in prompt]
    nbests, extras = follow(prompt, said[:place] + said[place - back :], seed)
    assert (best(nbests), len(extras)) == (said, 1)


def test_a_reader_is_found_again_beyond_the_band():
    rng = np.random.default_rng(0)
    prompt = [*rng.choice(list(WORDS)[:6], 300), *rng.choice(list(WORDS)[6:], 100)]
    nbests, _ = follow(prompt, [WORDS[word] for word in prompt[:10] + prompt[300:]])
    assert sum(map(bool, nbests[10:300])) < 10
    assert best(nbests[310:]) == [WORDS[word] for word in prompt[310:]]


@pytest.mark.parametrize(
    ("said", "rule"),
    [
        ("F IH K", "th -> f"),
        ("TH IH", "k -> 0 / _ #"),
        ("TH IH K AH", "0 -> ax / C _ #"),
        ("TH UW K", "ih -> uw / th _ k"),  # no pack lists it
    ],
)
def test_the_best_hypothesis_names_the_rule(said, rule):
    [nbest], _ = follow(["thick"], [said], nbest=3)
    assert (best([nbest]), list(nbest[0].rules), len(nbest)) == ([said], [rule], 3)
    assert sum(hypothesis.probability for hypothesis in nbest) == pytest.approx(1)


def live_words(prompt, labels):
    """The words decoded before the audio ends. A label is a frame; lower case is unclear."""
    clear = np.eye(SOUNDS, dtype="f")
    frames = [
        (0.6 * clear[phone_id(x.upper())] + 0.4 * clear[0]) if x.islower() else clear[phone_id(x)]
        for x in labels.split()
    ]
    frames = np.array(frames + [clear[0]] * (2 * CHUNK_FRAMES + -len(frames) % CHUNK_FRAMES))
    decoder = Decoder(Scripts(Compiler()).make(parse_prompt(prompt), RulePack()), Options())
    for chunk in (frames + np.float32(1e-5)).reshape(-1, CHUNK_FRAMES, SOUNDS):
        decoder.advance(Frames(chunk, chunk[:, :2]))
    return [attempt.hypotheses for attempt in decoder.path]


def test_an_unclear_last_word_is_graded_in_the_silence_after_it():
    words = live_words("her foot", "HH ER - - f - - - uw - - - t")
    assert [word.expected[0] for word in words] == ["HH", "F"]


@pytest.mark.parametrize("lead", range(CHUNK_FRAMES))
def test_a_long_first_sound_is_not_added_to_the_word_before(lead):
    grow, _ = live_words("grow lice", "- " * lead + "G - R - OW - l - - L - AY - S")
    assert sum(h.probability for h in grow.nbest if "L" in h.phones) < 0.001


@settings(max_examples=25)
@given(st.lists(st.integers(1, 400), min_size=1, max_size=12))
def test_the_window_keeps_the_latest_frames_and_no_more(sizes):
    window, numbers = Window(), np.arange(sum(sizes), dtype="f")[:, None]
    for stop, size in zip(np.cumsum(sizes), sizes, strict=True):
        window.extend(Frames(numbers[stop - size : stop], -numbers[stop - size : stop]))
        start = max(stop - size - WINDOW_FRAMES, 0)
        assert np.array_equal(
            window.between(start, stop), [numbers[start:stop], -numbers[start:stop]]
        )
        assert len(window.rows.accents) < 2 * WINDOW_FRAMES


def test_a_closed_network_misses_an_unlisted_error():
    [nbest], _ = follow(["thick"], ["TH UW K"], closed=True)
    assert not any("UW" in hypothesis.phones for hypothesis in nbest)
