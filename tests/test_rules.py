import re
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from phonograde import InputError, RulePack
from phonograde_common.phones import VOWELS
from phonograde_ern_compiler.compiler import Compiler
from phonograde_ern_compiler.rules import parse_rules
from phonograde_protos.v1.ern_compiler_pb2 import CompileRequest, ListVariantsRequest

FIGURE_2 = "ae -> aa / # _ k\nae -> ax / # _ k\neh -> iy / s _ s\n"


def variants(word, text=None, l1=None):
    pack = RulePack(l1=l1) if text is None else RulePack(text=text, name="mine.rules")
    listed = Compiler().list_variants(ListVariantsRequest(word=word, rules=pack)).variants
    return {" ".join(variant.phones): list(variant.rules) for variant in listed}


def test_figure_2_has_six_variants_of_access():
    assert variants("access", FIGURE_2) == {
        "AE K S EH S": [],
        "AA K S EH S": ["ae -> aa / # _ k"],
        "AH K S EH S": ["ae -> ax / # _ k"],
        "AE K S IY S": ["eh -> iy / s _ s"],
        "AA K S IY S": ["ae -> aa / # _ k", "eh -> iy / s _ s"],
        "AH K S IY S": ["ae -> ax / # _ k", "eh -> iy / s _ s"],
    }


def test_contexts_see_canonical_phones():
    assert "AH S EH S" in variants("access", "ae -> ax / # _ k\nk -> 0 / ae _ s")


def test_context_stops_the_implausible_variants_of_did():
    assert set(variants("did", "d -> 0")) == {"D IH D", "IH D", "D IH", "IH"}
    assert set(variants("did", "d -> 0 / _ #\nd -> 0 / C _")) == {"D IH D", "D IH"}


@pytest.mark.parametrize("pack", ["cantonese", "default"])
@pytest.mark.parametrize(
    ("word", "said"),
    [
        ("had", "HH EH D"), ("her", "HH AH"), ("her", "HH AA"), ("cab", "K AE P"),
        ("bad", "B AE T"), ("bag", "B AE K"), ("chin", "T S IH N"), ("gin", "D Z IH N"),
        ("three", "F R IY"), ("there", "D EH R"), ("vine", "F AY N"), ("seize", "S IY S"),
        ("show", "S OW"), ("measure", "M EH S ER"), ("rate", "W EY T"), ("rate", "L EY T"),
        ("north", "L AO TH"), ("professor", "P OW F EH S AA"), ("did", "D IH"),
        ("kissed", "K IH S T AH"), ("blue", "B AH L UW"),
    ],
)  # fmt: skip
def test_cantonese_confusions(pack, word, said):
    assert said in variants(word, l1=pack)


@pytest.mark.parametrize("pack", ["mandarin", "default"])
@pytest.mark.parametrize(
    ("word", "said"), [("three", "S R IY"), ("ship", "SH IY P"), ("sun", "S AH NG")]
)
def test_mandarin_confusions(pack, word, said):
    assert said in variants(word, l1=pack)


def test_cantonese_speakers_keep_a_voiced_stop_that_opens_a_syllable():
    assert not any(said.startswith("P") for said in variants("bee", l1="cantonese"))


@pytest.mark.parametrize(
    "typed",
    ["TH -> F / # _", "th→f/#_", "/th/ → /f/ / # __", "\ufeff th\t=> f / # _ ; three\r\n\r\n"],
)
def test_a_rule_as_people_type_it(typed):
    assert parse_rules(typed) == parse_rules("th -> f / # _")


def test_classes_and_the_phone_v():
    assert set(variants("have{HH AE V}", "V -> 0 / _ #")) == {"HH AE V", "HH AE"}
    assert set(variants("seven{S EH V N}", "n -> m / V _")) == {"S EH V N"}
    assert "S EH V M" in variants("seven{S EH V N}", "n -> m / v _")
    assert "B AE" in variants("bat", "hard = p t k\nhard -> ∅ / V _ #")


def test_ax_is_only_the_unstressed_vowel():
    assert set(variants("above", "ax -> ey")) == {"AH B AH V", "EY B AH V"}


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("th f", "needs one arrow"),
        ("th -> q", "'q' is not an ARPAbet phone"),
        ("qq -> f", "'qq' is neither an ARPAbet phone nor a class"),
        ("th -> f / #", "needs one '/' and one '_'"),
        ("0 -> 0", "nothing into nothing"),
        ("th -> f : 3", "a prior is a number"),
        ("th -> f # three", "a comment after a rule starts with ';'"),
        ("th = f s", "cannot name a class"),
    ],
)
def test_a_bad_rule_gets_its_file_line_and_cause(line, cause):
    with pytest.raises(InputError, match=rf"^mine\.rules:3: .*{re.escape(cause)}"):
        variants("three", f"# mine\nr -> l\n{line}")


def test_an_oversized_pack_is_refused():
    with pytest.raises(InputError, match="20,000 rules at most"):
        variants("three", "C -> 0\n" * 1000)
    with pytest.raises(InputError, match="500,000 characters at most"):
        variants("three", " " * 500_001)


def test_unknown_words_are_marked_as_guessed():
    erns = Compiler().compile(CompileRequest(text="Zorblatt reads")).erns
    assert [ern.guessed for ern in erns] == [True, False]


@given(st.lists(st.sampled_from([*"#_/:;=0CV \n", "->", "th", "ax", "stop", "0.5"])).map("".join))
def test_any_text_is_rules_or_a_located_error(text):
    try:
        assert all(0 < rule.prior <= 1 for rule in parse_rules(text, "f"))
    except InputError as error:
        assert re.match(r"f:\d+: ", str(error))


SOME = ["t", "s", "iy", "ow"]
CONTEXTS = st.sampled_from(["", "#", "C", "V", *SOME])
RULES = st.tuples(st.sampled_from(["0", *SOME]), st.sampled_from(["0", *SOME]), CONTEXTS, CONTEXTS)


def fits(context, phone):
    kind = "#" if phone == "#" else "V" if phone.upper() in VOWELS else "C"
    return context in ("", kind, phone)


@given(st.lists(st.sampled_from(SOME), min_size=1, max_size=3), st.lists(RULES, max_size=4))
def test_the_transducer_agrees_with_applying_rules_by_hand(phones, rules):
    rules = [rule for rule in rules if rule[:2] != ("0", "0")]
    padded = ["#", *phones, "#"]
    sites = [("0", padded[0], padded[1])]
    for before, phone, after in zip(padded, phones, padded[2:], strict=False):
        sites += [(phone, before, after), ("0", phone, after)]
    choices = [
        {here} | {b for a, b, x, y in rules if a == here and fits(x, before) and fits(y, after)}
        for here, before, after in sites
    ]
    wanted = {" ".join(p.upper() for p in path if p != "0") for path in product(*choices)} - {""}
    text = "\n".join(f"{a} -> {b} / {x} _ {y}" for a, b, x, y in rules)
    assert set(variants(f"word{{{' '.join(phones).upper()}}}", text)) == wanted
