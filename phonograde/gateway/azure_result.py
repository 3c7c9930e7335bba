"""A result in the form of Azure's, as its parameters ask."""

from collections import defaultdict
from difflib import SequenceMatcher
from typing import Any, Literal

from pydantic import BaseModel, Field, model_validator

from phonograde_common.phones import SCHWA, ipa, unstressed
from phonograde_protos.v1.assessment_pb2 import (
    READING_READ,
    STATUS_NO_SPEECH,
    STATUS_OFF_PROMPT,
    STATUS_OK,
    STATUS_UNUSABLE_AUDIO,
    Extra,
    Result,
    Word,
)

Json = dict[str, Any]

TICKS_PER_SECOND = 10_000_000
MISPRONOUNCED_FROM = 3  # the grade "moderate"
STATUSES = {
    STATUS_OK: "Success",
    STATUS_NO_SPEECH: "InitialSilenceTimeout",
    STATUS_OFF_PROMPT: "NoMatch",
    STATUS_UNUSABLE_AUDIO: "BabbleTimeout",
}
SAPI = {"HH": "h", SCHWA: "ax"}  # the others are ARPAbet in lower case
AZURE_IPA = {"R": "ɹ", "G": "g"}


class Parameters(BaseModel):
    """The Pronunciation-Assessment header, with Azure's defaults."""

    text: str = Field(alias="ReferenceText")
    grading: Literal["fivepoint", "hundredmark"] = Field("fivepoint", alias="GradingSystem")
    granularity: Literal["phoneme", "word", "fulltext"] = Field("phoneme", alias="Granularity")
    dimension: Literal["basic", "comprehensive"] = Field("basic", alias="Dimension")
    miscue: bool = Field(False, alias="EnableMiscue")
    prosody: bool = Field(False, alias="EnableProsodyAssessment")
    alphabet: Literal["sapi", "ipa"] = Field("sapi", alias="PhonemeAlphabet")
    nbest: int = Field(0, ge=0, le=40, alias="NBestPhonemeCount")

    @model_validator(mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        """Microsoft's own examples have both `ReferenceText` and `referenceText`."""
        if not isinstance(given, dict):
            return given
        folded = {name.lower(): value for name, value in given.items()}
        return {
            alias: value.lower() if isinstance(value, str) and name != "text" else value
            for name, field in cls.model_fields.items()
            if (value := folded.get((alias := field.alias or name).lower())) is not None
        }

    def score(self, hundredths: float) -> float:
        return round(hundredths / (20 if self.grading == "fivepoint" else 1), 1)

    def name(self, phone: str) -> str:
        if self.alphabet == "ipa":
            return AZURE_IPA.get(phone) or ipa([phone])
        return SAPI.get(phone) or unstressed(phone).lower()


def azure_result(result: Result, asked: Parameters) -> Json:
    answer: Json = {"RecognitionStatus": STATUSES[result.status]}
    read = [word for word in result.words if word.reading == READING_READ]
    if result.status != STATUS_OK or not read:
        return answer | _span(0, result.audio_seconds)
    display = asked.text or result.text
    lexical = " ".join(word.text.lower() for word in read)
    scores = {"AccuracyScore": result.scores.accuracy}
    if asked.dimension == "comprehensive":
        scores["FluencyScore"] = result.scores.fluency
        scores["CompletenessScore"] = result.scores.completeness
        scores["PronScore"] = result.scores.total
    if asked.prosody:
        scores["ProsodyScore"] = result.scores.prosody
    best: Json = {
        "Confidence": round(sum(map(_confidence, read)) / len(read), 3),
        **dict.fromkeys(("Lexical", "ITN", "MaskedITN"), lexical),
        "Display": display,
        **{name: asked.score(score) for name, score in scores.items()},
    }
    if asked.granularity != "fulltext":
        best["Words"] = _words(result, asked)
    span = _span(min(word.start for word in read), max(word.end for word in read))
    return answer | span | {"DisplayText": display, "NBest": [best]}


def _span(start: float, end: float) -> Json:
    offset = round(start * TICKS_PER_SECOND)
    return {"Offset": offset, "Duration": round(end * TICKS_PER_SECOND) - offset}


def _confidence(word: Word) -> float:
    """That each sound is the one reported as heard."""
    chances = [phone.heard_probability for phone in word.phones]
    return round(sum(chances) / len(chances), 3) if chances else 0.0


def _words(result: Result, asked: Parameters) -> list[Json]:
    """The prompt's words in order. Miscues put the omitted ones and the extras among them."""
    extras = sorted(result.extras, key=lambda extra: extra.start) if asked.miscue else []
    words = []
    for word in result.words:
        if word.reading == READING_READ:
            while extras and extras[0].start < word.start:
                words.append(_miscue(extras.pop(0), "Insertion", asked))
            words.append(_word(word, asked))
        elif asked.miscue:
            words.append(_miscue(word, "Omission", asked))
    return words + [_miscue(extra, "Insertion", asked) for extra in extras]


def _miscue(speech: Word | Extra, kind: str, asked: Parameters) -> Json:
    parts: Json = {"Syllables": [], "Phonemes": []} if asked.granularity == "phoneme" else {}
    return {
        "Word": speech.text.lower(),
        **_span(speech.start, speech.end),
        "Confidence": 0.0,
        "AccuracyScore": 0.0,
        "ErrorType": kind,
        **parts,
    }


def _word(word: Word, asked: Parameters) -> Json:
    entry: Json = {
        "Word": word.text.lower(),
        **_span(word.start, word.end),
        "Confidence": _confidence(word),
        "AccuracyScore": asked.score(word.accuracy),
    }
    if asked.dimension == "comprehensive" or asked.miscue:
        entry["ErrorType"] = "Mispronunciation" if word.grade >= MISPRONOUNCED_FROM else "None"
    if asked.granularity != "phoneme":
        return entry
    names = [asked.name(phone.expected) for phone in word.phones]
    entry["Syllables"] = [
        {
            "Syllable": "".join(names[syllable.first_phone :][: syllable.phone_count]),
            **_span(syllable.start, syllable.end),
            "AccuracyScore": asked.score(syllable.score),
        }
        for syllable in word.syllables
    ]
    entry["Phonemes"] = [
        {
            "Phoneme": name,
            **_span(phone.start, phone.end),
            "AccuracyScore": asked.score(phone.score),
        }
        for name, phone in zip(names, word.phones, strict=True)
    ]
    if asked.nbest:
        for phoneme, chances in zip(entry["Phonemes"], _spoken(word, asked), strict=True):
            ranked = sorted(chances, key=lambda name: -chances[name])[: asked.nbest]
            phoneme["NBestPhonemes"] = [
                {"Phoneme": name, "Score": asked.score(100 * chances[name])} for name in ranked
            ]
    return entry


def _spoken(word: Word, asked: Parameters) -> list[dict[str, float]]:
    """For each expected phone, the probability of what the word's N-best have in its place."""
    expected = [asked.name(phone.expected) for phone in word.phones]
    places: list[dict[str, float]] = [defaultdict(float, {name: 0.0}) for name in expected]
    for hypothesis in word.nbest:
        said = [asked.name(phone) for phone in hypothesis.phones]
        for _, start, end, first, last in SequenceMatcher(None, expected, said).get_opcodes():
            for place, name in zip(places[start:end], said[first:last], strict=False):
                place[name] += hypothesis.probability
    return places
