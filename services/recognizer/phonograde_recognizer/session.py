"""One stream: chunks of audio in, responses out."""

from phonograde_common.packs import resolve
from phonograde_common.prompts import parse_prompt
from phonograde_protos.v1.assessment_pb2 import (
    READING_OMITTED,
    STATUS_NO_SPEECH,
    STATUS_OFF_PROMPT,
    STATUS_OK,
    STATUS_UNUSABLE_AUDIO,
    Result,
    Status,
    Word,
)
from phonograde_protos.v1.grader_pb2 import SummarizeRequest
from phonograde_protos.v1.recognizer_pb2 import AssessConfig
from phonograde_recognizer import metrics, verdict
from phonograde_recognizer.acoustic import Listener
from phonograde_recognizer.dictation import TimedWord, Worker
from phonograde_recognizer.features import Floats
from phonograde_recognizer.hypotheses import Options
from phonograde_recognizer.peers import GraderPeer
from phonograde_recognizer.rates import RateProbe
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.steps import STAGE_END, Work
from phonograde_recognizer.take import Take
from phonograde_recognizer.unscripted import Unscripted

LONGEST_UTTERANCE_CHUNKS = 100  # Vosk is made to decide by then


class Session:
    def __init__(
        self, config: AssessConfig, scripts: Scripts, grader: GraderPeer, vosk: Worker | None
    ) -> None:
        self.config, self.grader, self.vosk = config, grader, vosk
        self.pack = resolve(config.rules)
        Options.of(config)
        if config.grader not in ("", "default", "rules"):
            grader.summarize(SummarizeRequest(grader=config.grader))  # refuses an unknown name now
        self.speech: Take | Unscripted
        if config.unscripted:
            self.speech = Unscripted(config, scripts, grader)
        else:
            with metrics.COMPILE.time():
                self.speech = Take(scripts.make(parse_prompt(config.text), config.rules), config)
        self.listener = Listener()
        self.clipping = verdict.ClippingMeter()
        self.probe = RateProbe()
        self.found: list[TimedWord] = []

    def hear(self, chunk: Floats) -> Work:
        self.clipping.add(chunk)
        self.probe.add(chunk)
        self.listener.describe(chunk)
        yield STAGE_END
        frames = self.listener.listen()
        yield STAGE_END
        found = self.vosk.hear(chunk) if self.vosk else None
        if isinstance(self.speech, Take):
            yield from self.speech.advance(frames)
        else:
            self.speech.pending.append(frames)
            if self.vosk and found is None and len(self.speech.pending) > LONGEST_UTTERANCE_CHUNKS:
                found = self.vosk.flush()
            if found is not None:
                yield from self.speech.utterance(found)
        self.found += found or []

    def finish(self) -> Work:
        found = self.vosk.flush() if self.vosk else []
        self.found += found
        if isinstance(self.speech, Take):
            yield from self.speech.finish()
        else:
            yield from self.speech.utterance(found)

    def result(self, seconds: float) -> Result:
        """For a session that has finished."""
        words, extras = self.speech.outcome()
        for extra in extras:
            inside = (
                w.text for w in self.found if extra.start <= (w.start + w.end) / 2 <= extra.end
            )
            extra.text = " ".join(inside)

        status, message = self._verdict()
        if status != STATUS_OK:
            words = [_ungraded(word) for word in words]
        result = Result(status=status, message=message, words=words, extras=extras)
        result.audio_seconds, result.text = seconds, " ".join(word.text for word in self.found)
        result.versions.model, result.versions.rules = (
            self.listener.model.version,
            self.pack.version,
        )
        if not self.config.hypotheses_only:
            summary = self.grader.summarize(
                SummarizeRequest(
                    grader=self.config.grader,
                    words=words,
                    extras=extras,
                    context=self.speech.context,
                )
            )
            result.versions.grader = summary.version
            result.feedback.extend(summary.feedback)
            if summary.HasField("scores"):
                result.scores.CopyFrom(summary.scores)
                result.pace.CopyFrom(summary.pace)
        return result

    def _verdict(self) -> tuple[Status.ValueType, str]:
        if isinstance(self.speech, Unscripted):
            if not self.speech.words:
                return STATUS_NO_SPEECH, verdict.NO_WORDS
            return (
                (STATUS_UNUSABLE_AUDIO, verdict.CLIPPED)
                if self.clipping.clipped
                else (STATUS_OK, "")
            )
        fit = self.speech.fit
        if fit.speech and self.clipping.clipped:
            return STATUS_UNUSABLE_AUDIO, verdict.CLIPPED
        script, share = self.speech.decoder.script, fit.share if fit.on_prompt else 0.0
        if fit.doubtful and (factor := self.probe.factor(script, share)):
            direction = "slow" if factor > 1 else "fast"
            advice = verdict.WRONG_RATE.format(factor=max(factor, 1 / factor), direction=direction)
            return STATUS_UNUSABLE_AUDIO, advice
        if not fit.speech:
            return STATUS_NO_SPEECH, verdict.NO_SPEECH
        return (STATUS_OK, "") if fit.on_prompt else (STATUS_OFF_PROMPT, verdict.OFF_PROMPT)


def _ungraded(word: Word) -> Word:
    return Word(
        index=word.index,
        text=word.text,
        text_start=word.text_start,
        text_end=word.text_end,
        guessed=word.guessed,
        reading=READING_OMITTED,
    )
