"""One reading of one prompt: frames in; hypotheses and graded words out."""

from collections.abc import Generator
from time import perf_counter

from phonograde_protos.v1.assessment_pb2 import (
    READING_OMITTED,
    READING_READ,
    Extra,
    Word,
    WordHypotheses,
)
from phonograde_protos.v1.grader_pb2 import GradeRequest
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessResponse, EndOfSpeech
from phonograde_recognizer import metrics
from phonograde_recognizer.acoustic import Frames, acoustic_model
from phonograde_recognizer.decoder import Attempt, Change, Decoder
from phonograde_recognizer.hypotheses import Options
from phonograde_recognizer.script import Script
from phonograde_recognizer.steps import Grading, Work
from phonograde_recognizer.transcript import Line, Transcript
from phonograde_recognizer.verdict import Fit

END_OF_SPEECH_FRAMES = 12


class Take:
    def __init__(
        self, script: Script, config: AssessConfig, first_frame: int = 0, context: bytes = b""
    ) -> None:
        """A take that goes on from another starts at a later frame, with that one's context."""
        self.first_context = context
        self.config = config
        self.decoder = Decoder(script, Options.of(config), first_frame)
        self.transcript = Transcript(script)
        self.graded: dict[Attempt, tuple[Word, bytes]] = {}  # with the grader's context after it
        self.end_wanted = config.end_of_speech

    def advance(self, frames: Frames) -> Work:
        started = perf_counter()
        change = self.decoder.advance(frames)
        unfinished = self.decoder.interim()
        metrics.SEARCH.observe(perf_counter() - started)
        if change.added or change.withdrawn:
            yield from self._announce(change)
        if unfinished:
            slot, word = unfinished
            word.index, word.text = self.transcript.index(slot), slot.word.text
            yield AssessResponse(hypothesis=word)
        elif (
            self.end_wanted
            and self.decoder.quiet_frames >= END_OF_SPEECH_FRAMES
            and self.transcript.complete
        ):
            self.end_wanted = False
            yield AssessResponse(end_of_speech=EndOfSpeech())

    def finish(self) -> Work:
        return self._announce(self.decoder.finish())

    @property
    def context(self) -> bytes:
        """The grader's, after the last word."""
        return self._context_after(len(self.decoder.path))

    def _context_after(self, words: int) -> bytes:
        return self.graded[self.decoder.path[words - 1]][1] if words else self.first_context

    @property
    def fit(self) -> Fit:
        lines = self.transcript.lines()
        attempts = [line.attempt for line in lines if line.attempt]
        return Fit(
            heard=len(self.decoder.onsets),
            prompted=sum(len(line.slot.networks.variants[0].canonical) for line in lines),
            attempted=sum(attempt.phones for attempt in attempts),
            right=sum(attempt.right for attempt in attempts),
            repeated=sum(a.right for a in self.decoder.path) - sum(a.right for a in attempts),
            seconds=sum(attempt.end - attempt.start for attempt in attempts),
        )

    def outcome(self) -> tuple[list[Word], list[Extra]]:
        lines = self.transcript.lines()
        return list(map(self._word, lines)), self.decoder.extras({line.attempt for line in lines})

    def _announce(self, change: Change) -> Work:
        news = self.transcript.apply(change)
        for attempt in change.withdrawn:
            del self.graded[attempt]
        context = self._context_after(len(self.decoder.path) - len(change.added))
        sources = list(map(self._source, change.added))
        grades = yield from self._grade(sources, context)
        self.graded.update(zip(change.added, grades, strict=True))
        counted = {line.attempt for line in news}
        for attempt, source in zip(change.added, sources, strict=True):
            if not self.config.hypotheses_only:
                source.ClearField("evidence")
            if attempt in counted:
                yield AssessResponse(hypothesis=source)
        if not self.config.hypotheses_only:
            yield from (AssessResponse(word=self._word(line)) for line in news)

    def _source(self, attempt: Attempt) -> WordHypotheses:
        """Takes it from the attempt: nothing reads the evidence again, and it is large."""
        source, attempt.hypotheses = attempt.hypotheses, WordHypotheses()
        source.index, source.text = self.transcript.index(attempt.slot), attempt.slot.word.text
        source.evidence.model = acoustic_model().version
        return source

    def _grade(
        self, sources: list[WordHypotheses], context: bytes
    ) -> Generator[Grading, None, list[tuple[Word, bytes]]]:
        if self.config.hypotheses_only or not sources:
            return [(_timed(source), b"") for source in sources]
        config = self.config
        strictness = config.strictness if config.HasField("strictness") else None
        requests = [
            GradeRequest(grader=config.grader, word=source, strictness=strictness, follows=n > 0)
            for n, source in enumerate(sources)
        ]
        requests[0].context = context
        grading, started = Grading(requests), perf_counter()
        yield grading
        for _ in sources:
            metrics.GRADING.observe(perf_counter() - started)
        return [(response.word, response.context) for response in grading.responses]

    def _word(self, line: Line) -> Word:
        slot, word = line.slot, Word(reading=READING_OMITTED)
        if line.attempt:
            word.CopyFrom(self.graded[line.attempt][0])
        token = self.decoder.script.tokens[slot.token]
        word.index, word.text, word.guessed = line.number, slot.word.text, slot.networks.guessed
        word.text_start, word.text_end = token.start, token.end
        for remark in word.feedback:
            remark.word_index = line.number
        return word


def _timed(source: WordHypotheses) -> Word:
    times = source.evidence.times
    return Word(reading=READING_READ, start=times[0], end=times[-1], nbest=source.nbest)
