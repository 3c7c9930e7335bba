"""A word's errors as advice."""

from collections.abc import Iterator

from phonograde_common.notation import rule_at
from phonograde_common.phones import NO_PHONE, SCHWA, SYMBOLS, ipa, unstressed
from phonograde_grader import tips
from phonograde_grader.diagnosis import UNSURE
from phonograde_grader.equation import Equation
from phonograde_grader.syllables import stress_misplaced
from phonograde_protos.v1.assessment_pb2 import Feedback, Insertion, Phone, Word

ADVISE_FROM = 1.5  # a word of grade 2 or worse gets a remark, even with no one wrong sound

Remark = tuple[str, str, str]  # the message, the tip and the rule


def feedback(word: Word, equation: Equation) -> list[Feedback]:
    """Worst phone first, then the added sounds, then the stress."""
    return [
        Feedback(
            word_index=word.index,
            severity=word.gradation,
            message=f"{word.text}: {message}",
            tip=tip,
            rule=rule,
            rule_score=round(equation.rule_score(rule), 3) if rule else 0.0,
        )
        for message, tip, rule in _remarks(word)
    ]


def _remarks(word: Word) -> Iterator[Remark]:
    if not word.phones:
        return
    expected = [phone.expected for phone in word.phones]
    ranked = sorted(enumerate(word.phones), key=lambda pair: pair[1].score)
    wrong = [_wrong(expected, n, phone) for n, phone in ranked if phone.mispronounced]
    yield from wrong
    yield from (_added(expected, insertion) for insertion in word.insertions)
    if stress_misplaced(word):
        yield _misplaced_stress(word, expected)
    elif not wrong and not word.insertions and word.gradation >= ADVISE_FROM:
        weakest = ranked[0][1].expected
        yield f"/{ipa([weakest])}/ could be clearer", _tip(weakest), ""


def _tip(phone: str) -> str:
    return tips.SCHWA_TIP if phone == SCHWA else tips.PHONE_TIPS[unstressed(phone)]


def _wrong(expected: list[str], index: int, phone: Phone) -> Remark:
    sound, tip = ipa([phone.expected]), _tip(phone.expected)
    if phone.heard == UNSURE:
        return f"/{sound}/ was not clear", tip, ""
    if phone.heard == SYMBOLS[NO_PHONE]:
        rule = rule_at(expected, 2 * index + 1, [])
        return f"you left out /{sound}/", f"{tips.DROPPED_TIP} {tip}", rule
    rule = rule_at(expected, 2 * index + 1, [phone.heard])
    return f"you said /{ipa([phone.heard])}/ for /{sound}/", tip, rule


def _misplaced_stress(word: Word, expected: list[str]) -> Remark:
    heard = next(syllable for syllable in word.syllables if syllable.stress_heard)
    right = next(syllable for syllable in word.syllables if syllable.stress_expected)
    said, wanted = (ipa(expected[s.first_phone :][: s.phone_count]) for s in (heard, right))
    return f"you stressed /{said}/ instead of /{wanted}/", tips.STRESS_TIP, ""


def _added(expected: list[str], insertion: Insertion) -> Remark:
    index, heard = insertion.index, SCHWA if insertion.heard == "AH" else insertion.heard
    if index == 0:
        place, tip = "at the start", tips.ADDED_AT_START_TIP
    elif index == len(expected):
        place, tip = "at the end", tips.ADDED_AT_END_TIP
    else:
        place, tip = f"after /{ipa([expected[index - 1]])}/", tips.ADDED_TIP
    if heard == UNSURE:
        return f"you added a sound {place}", tip, ""
    return f"you added /{ipa([heard])}/ {place}", tip, rule_at(expected, 2 * index, [heard])
