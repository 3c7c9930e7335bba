"""Grades speech that has no prompt: each utterance's words, as found, become a short script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

from phonograde_common.errors import InputError
from phonograde_common.prompts import Token, parse_prompt
from phonograde_protos.v1.assessment_pb2 import READING_READ, Extra, Word
from phonograde_protos.v1.recognizer_pb2 import AssessConfig, AssessResponse
from phonograde_recognizer.acoustic import Frames
from phonograde_recognizer.dictation import TimedWord
from phonograde_recognizer.features import CHUNK_FRAMES, FRAME_SECONDS
from phonograde_recognizer.peers import GraderPeer
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.steps import alone
from phonograde_recognizer.take import Take

MAX_PRONUNCIATIONS = 10_000
SLACK_SECONDS = 0.3  # round the times that Vosk gives


class Unscripted:
    def __init__(self, config: AssessConfig, scripts: Scripts, grader: GraderPeer) -> None:
        if config.text:
            raise InputError("an unscripted call takes no text")
        if len(config.pronunciations) > MAX_PRONUNCIATIONS:
            raise InputError(f"a call may give {MAX_PRONUNCIATIONS:,} pronunciations at most")
        self.config, self.scripts, self.grader = config, scripts, grader
        self.overrides = {
            word.lower(): parse_prompt(f"{word}{{{phones}}}")
            for word, phones in config.pronunciations.items()
        }
        self.pending: list[Frames] = []  # since the last utterance
        self.first_frame = 0
        self.characters = 0
        self.context = b""
        self.words: list[Word] = []
        self.extras: list[Extra] = []

    def utterance(self, found: Sequence[TimedWord]) -> Iterator[AssessResponse]:
        """Grades the pending frames as a reading of the words found in them."""
        chunks, first = self.pending, self.first_frame
        self.pending, self.first_frame = [], first + CHUNK_FRAMES * len(chunks)
        tokens = [token for word in found for token in self._tokens(word)]
        if not tokens:
            return
        early = int(((found[0].start - SLACK_SECONDS) / FRAME_SECONDS - first) // CHUNK_FRAMES)
        early = min(max(early, 0), len(chunks))
        script = self.scripts.make(tokens, self.config.rules)
        take = Take(script, self.config, first + CHUNK_FRAMES * early, self.context)
        responses = alone(chain(*map(take.advance, chunks[early:])), self.grader)
        responses += alone(take.finish(), self.grader)
        finals = {r.hypothesis.index: r for r in responses if r.hypothesis.is_final}
        self.context = take.context
        for word in take.outcome()[0]:
            if word.reading == READING_READ:
                final = finals[word.index]
                word.index = final.hypothesis.index = len(self.words)
                for remark in word.feedback:
                    remark.word_index = word.index
                self.words.append(word)
                yield final
                if not self.config.hypotheses_only:
                    yield AssessResponse(word=word)

    def outcome(self) -> tuple[list[Word], list[Extra]]:
        return self.words, self.extras

    def _tokens(self, word: TimedWord) -> list[Token]:
        """Offsets are into the words found, joined by spaces. What is not English is an extra."""
        start, end = self.characters, self.characters + len(word.text)
        self.characters = end + 1
        try:
            spelled = "" if word.text[0] in "[<" else word.text  # "[unk]" and the like
            tokens = self.overrides.get(word.text.lower()) or parse_prompt(spelled)
        except InputError:
            self.extras.append(Extra(start=word.start, end=word.end, text=word.text))
            return []
        return [
            replace(token, start=start, end=end, readings=token.readings[:1]) for token in tokens
        ]
