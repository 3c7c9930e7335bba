"""Which sounds of a word were wrong, and what was said instead."""

from phonograde_common.phones import NO_PHONE, SYMBOLS
from phonograde_grader.evidence import Floats
from phonograde_grader.head import Opinion, chance
from phonograde_protos.v1.assessment_pb2 import Word

UNSURE = "?"
SURE_FROM = 0.5
STRICTNESS_LOGITS = 6.0  # how far the threshold moves from strictness 0 to 1
INSERTION_LOGIT = -1.4  # a chance of one in five: the experts mark few of the sounds that are added
DROPPED_ODDS = 0.4  # the acoustic model misses sounds that were said; this calibrates for it


def likeliest_error(posteriors: Floats, right: int) -> tuple[int, float]:
    """What was said at a site, and its probability, given that it was not the `right` sound."""
    others = posteriors.copy()
    others[NO_PHONE] *= DROPPED_ODDS
    others[right] = 0
    sound = int(others.argmax())
    return sound, float(others[sound] / (others.sum() + 1e-30))


def _named(sound: int, probability: float) -> str:
    return SYMBOLS[sound] if probability >= SURE_FROM else UNSURE


def diagnose(word: Word, opinion: Opinion, strictness: float) -> None:
    """Fills in the word's phones and insertions."""
    threshold = (0.5 - strictness) * STRICTNESS_LOGITS
    phones, expected, times, posteriors, _ = opinion.heard
    add = word.phones.add
    for n, right in enumerate(expected):
        wrong = opinion.phone_logits[n] > threshold
        if wrong:
            sound, probability = likeliest_error(posteriors[2 * n + 1], right)
        else:
            sound, probability = right, posteriors.item(2 * n + 1, right)
        add(
            expected=phones[n],
            score=opinion.phone_scores[n],
            mispronounced=wrong,
            heard=_named(sound, probability) if wrong else phones[n],
            heard_probability=round(probability, 3),
            start=times[n],
            end=times[n + 1],
        )
    for n, logit in enumerate(opinion.insertion_logits):
        if logit > threshold + INSERTION_LOGIT:
            heard = _named(*likeliest_error(posteriors[2 * n], NO_PHONE))
            word.insertions.add(index=n, heard=heard, probability=round(chance(logit), 3))
