"""The aligner, and `rules derive` from tables, TextGrids and recordings."""

from itertools import combinations, product

import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from phonograde.tools.alignment import align, column_cost, edits, phones_in
from phonograde.tools.articulation import cost
from phonograde.tools.derivation import derive
from phonograde.tools.marks import Marks
from phonograde_common.phones import PHONES
from phonograde_ern_compiler.rules import parse_rules
from tests.school import refusal, run, run_json, save_lines, save_table
from tests.speech import PROMPT, SAMPLE, WIND, clip

HEADER = "word canonical transcribed"
WORDS = [
    *[("three", "TH R IY1", "F R IY1")] * 4,
    ("three", "TH R IY1", "TH R IY1"),
    *[("north", "N AO1 R TH", "N AO1 TH")] * 4,
    *[("kissed", "K IH1 S T", "K IH1 S T AH0")] * 3,
]


def pronunciations(longest, shortest=0):
    return st.lists(st.sampled_from(PHONES), min_size=shortest, max_size=longest).map(tuple)


def total_cost(*words):
    return sum(column_cost(phones_in(column, words)) for column in align(*words))


def every_cost(words):
    """Of each possible alignment, with no dynamic programming."""
    if not any(words):
        yield 0
    for heads in product(*({word[:1], ()} for word in words)):
        if any(heads):
            pairs = combinations([head[0] if head else None for head in heads], 2)
            first = sum(cost(a, b) for a, b in pairs)
            rest = [word[len(head) :] for word, head in zip(words, heads, strict=True)]
            yield from (first + others for others in every_cost(rest))


def derived(tmp_path, *arguments):
    """Each rule's prior, as the compiler reads the file."""
    run("rules", "derive", *arguments, "--output", tmp_path / "out.rules")
    return {rule.name: rule.prior for rule in parse_rules((tmp_path / "out.rules").read_text())}


def test_gaps_cost_seven_and_substitutions_follow_articulation():
    assert cost("T", None) == cost(None, "AH0") == 7
    assert cost("IY1", "IY0") == 0
    assert 0 < cost("T", "D") < cost("T", "G") < cost("T", "IY")
    assert cost("IY", "IH") < cost("IY", "AE") < cost("IY", "AA")
    assert all(cost(a, b) == cost(b, a) > 0 for a, b in combinations(PHONES, 2))


@given(st.lists(pronunciations(6), min_size=2, max_size=3))
def test_an_alignment_has_every_phone_once_in_order_and_no_empty_column(words):
    columns = align(*words)
    for n, word in enumerate(words):
        assert [c[n] for c in columns if c[n] is not None] == list(range(len(word)))
    assert all(set(column) != {None} for column in columns)


@given(st.tuples(*[pronunciations(4)] * 2) | st.tuples(*[pronunciations(2)] * 3))
def test_no_alignment_is_cheaper(words):
    assert total_cost(*words) == pytest.approx(min(every_cost(words)))


@given(pronunciations(7, 1), pronunciations(7))
def test_the_edits_turn_the_canonical_phones_into_those_said(canonical, said):
    sites = [(), *(site for phone in canonical for site in ((phone,), ()))]
    wrong = edits(canonical, said)
    assert sum((wrong.get(n, right) for n, right in enumerate(sites)), ()) == said


@pytest.mark.parametrize(
    ("canonical", "said", "rules"),
    [
        ("N AO1 R TH", "L AO1 F", {"n -> l / # _ ao", "r -> 0 / ao _ th", "th -> f / r _ #"}),
        ("AE1 K S EH2 S", "AH0 S EH2 S", {"ae -> ax / # _ k", "k -> 0 / ae _ s"}),
        ("D AO1 G Z", "D AO1 S", {"g -> 0 / ao _ z", "z -> s / g _ #"}),
        ("B IH1 G", "B IH1 K AH0", {"g -> k / ih _ #", "0 -> ax / g _ #"}),
        ("R IY1 D", "R IY0 D", set()),
    ],
)
def test_like_sounds_are_paired(canonical, said, rules):
    canonical = tuple(canonical.split())
    found = derive([(canonical, edits(canonical, tuple(said.split())))], min_count=1)
    assert {rule.name for rule in found.rules} == rules


def test_rules_seen_three_times_are_pruned_and_the_rest_generate_the_errors(tmp_path):
    table, rules = save_table(tmp_path / "t.tsv", HEADER, WORDS), tmp_path / "out.rules"
    assert "72.7% of the errors (8 of 11)" in run("rules", "derive", table, "--output", rules)
    assert derived(tmp_path, table) == {"th -> f / # _ r": 0.8, "r -> 0 / ao _ th": 1}
    assert run_json("ern", "throw", "--rules", rules)["variants"] == [
        {"phones": ["TH", "R", "OW"], "rules": []},
        {"phones": ["F", "R", "OW"], "rules": ["th -> f / # _ r"]},
    ]
    assert "0 -> ax / t _ #" in derived(tmp_path, table, "--min-count", 3)


@pytest.mark.parametrize(
    ("context", "rules"),
    [
        ("classes", {"th -> f / # _ C": 0.8, "r -> 0 / V _ C": 1}),
        ("none", {"th -> f": 0.444, "r -> 0": 0.444}),
    ],
)
def test_a_prior_counts_every_place_that_fits_the_context(tmp_path, context, rules):
    table = save_table(tmp_path / "t.tsv", HEADER, WORDS)
    assert derived(tmp_path, table, "--context", context) == rules


@pytest.mark.parametrize("phones", [("dh ax", "d ax"), ("ð ə", "d ə"), ("/DH AH0/", "[D AH0]")])
def test_phones_may_be_in_either_case_or_in_ipa(tmp_path, phones):
    table = save_table(tmp_path / "t.csv", HEADER, [("the", *phones)])
    assert derived(tmp_path, table, "--min-count", 1) == {"dh -> d / # _ ax": 1}


@pytest.mark.parametrize(
    ("row", "message"),
    [
        (("three", "TH R IY", "F RR IY"), "t.tsv:2: 'RR' is not an ARPAbet phone"),
        (("three", "", "F R IY"), "t.tsv:2: the canonical phones are missing"),
        (("three", "TH R IY", ""), "t.tsv:2: the 'transcribed' column is empty"),
    ],
)
def test_a_bad_transcription_is_named_and_nothing_is_written(tmp_path, row, message):
    table = save_table(tmp_path / "t.tsv", HEADER, [row])
    assert message in refusal("rules", "derive", table, "-o", tmp_path / "out.rules")
    assert list(tmp_path.iterdir()) == [table]


def save_textgrid(path, form, **phone_tiers):
    """The word "think", then a pause, with each tier's labels spread over the word."""
    grid = textgrid.Textgrid()
    grid.addTier(textgrid.IntervalTier("words", [(0, 1, "Think"), (1, 2, "sp")], 0, 2))
    for name, text in phone_tiers.items():
        labels = text.split()
        spread = [(n / len(labels), (n + 1) / len(labels), s) for n, s in enumerate(labels)]
        grid.addTier(textgrid.IntervalTier(name, [*spread, (1, 2, "sil")], 0, 2))
    grid.save(str(path), form, includeBlankSpaces=True)


@pytest.mark.parametrize(
    ("form", "encoding"), [("long_textgrid", "utf-16"), ("short_textgrid", "utf-8-sig")]
)
@pytest.mark.parametrize(
    "tiers",
    [
        {"canonical": "TH IH1 NG K", "transcribed": "S IH1 NG"},
        {"phones": "TH,S,s IH1 NG K,sil,d"},
        {"Phones": "s ih ng"},
    ],
)
def test_each_layout_of_textgrid_gives_the_same_rules(tmp_path, tiers, form, encoding):
    save_textgrid(path := tmp_path / "take.TextGrid", form, **tiers)
    path.write_text(path.read_text(), encoding)
    rules = derived(tmp_path, tmp_path, "--min-count", 1)
    assert rules == {"th -> s / # _ ih": 1, "k -> 0 / ng _ #": 1}


@pytest.mark.parametrize("share", [0, 0.2, 0.7, 0.9])
def test_a_textgrid_that_was_cut_short_is_refused(tmp_path, share):
    save_textgrid(path := tmp_path / "take.TextGrid", "long_textgrid", phones="S IH1 NG")
    path.write_text((text := path.read_text())[: int(share * len(text))])
    assert "take.TextGrid: " in refusal("rules", "derive", path, "-o", tmp_path / "out.rules")


def test_marks_follow_the_phones_into_another_pronunciation():
    word = {
        "phones": ["N", "AO0", "TH"],
        "phone_scores": [[2, 2, 0], [1, 2, 0], [0, 2, 1]],
        "insertions": [[[3, "AH"]], [[3, "AH"], [0, "S"]], []],
    }
    assert Marks.of(word, "").wrong_in(("N", "AO1", "R", "TH")) == {7, 8}


def test_rules_come_from_audio_and_prompts_alone(tmp_path, capsys):
    prompt = WIND[0].replace("sun", "fun")
    takes = [{"audio": str(clip("wind1")), "text": prompt}] * 4
    manifest = save_lines(tmp_path / "m.jsonl", [*takes, {"audio": "lost.wav", "text": "hello"}])
    assert derived(tmp_path, manifest)["f -> s / # _ ah"] == 1
    assert "Model-derived" in (tmp_path / "out.rules").read_text()
    assert "Left out 1 of 5 takes" in capsys.readouterr().err


def test_where_experts_marked_a_take_only_their_errors_count(tmp_path):
    words = [{"phones": ["AH"], "phone_scores": [[2]]} for _ in PROMPT.split()]
    words[1] = {"phones": ["K", "R", "IY1"], "phone_scores": [[0, 2, 2]]}
    take = {"audio": str(SAMPLE), "text": PROMPT.replace("three", "Cree"), "words": words}
    (rule,) = derived(tmp_path, save_lines(tmp_path / "m.jsonl", [take]), "--min-count", 1)
    assert rule.startswith("k -> ")
