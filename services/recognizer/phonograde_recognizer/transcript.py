"""Which attempt counts for each word of the prompt."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from phonograde_recognizer.acoustic import Frames
from phonograde_recognizer.decoder import Attempt, Change, Decoder
from phonograde_recognizer.script import Script, Slot

# A later attempt replaces an earlier one unless it fits this much worse: it may be other talk.
REPLACEMENT_FIT = 0.6


class Line(NamedTuple):
    """A word of the prompt as spoken. It was omitted if it has no attempt."""

    number: int
    slot: Slot
    attempt: Attempt | None


class Transcript:
    def __init__(self, script: Script) -> None:
        self.script = script
        self.attempts: defaultdict[int, list[Attempt]] = defaultdict(list)  # by token
        self.lengths = [len(readings[0]) for readings in script.readings]
        self.reached = 0  # the furthest token ever attempted
        self.announced: dict[int, Line] = {}

    def index(self, slot: Slot) -> int:
        return sum(self.lengths[: slot.token]) + slot.position

    def apply(self, change: Change) -> list[Line]:
        """Returns the lines that are news: words read, read again, passed over or withdrawn."""
        for attempt in change.withdrawn:
            self.attempts[attempt.slot.token].pop()
        for attempt in change.added:
            self.attempts[attempt.slot.token].append(attempt)
        touched = {attempt.slot.token for attempt in change.withdrawn + change.added}
        if not touched:
            return []
        touched.update(range(self.reached, max(touched)))
        self.reached = max(self.reached, *touched)
        for token in sorted(touched):
            if (length := len(self._counted(token))) != self.lengths[token]:
                self.lengths[token] = length
                touched.update(range(token, self.reached + 1))
        news = []
        for token in sorted(touched):
            for line in self._lines(token):
                due = line.attempt or token < self.reached or line.number in self.announced
                if due and self.announced.get(line.number) != line:
                    self.announced[line.number] = line
                    news.append(line)
        return news

    def lines(self) -> list[Line]:
        counted = (pair for token in range(len(self.lengths)) for pair in self._counted(token))
        return [Line(index, *pair) for index, pair in enumerate(counted)]

    @property
    def complete(self) -> bool:
        """Whether the prompt's last word has been read."""
        return self._counted(len(self.lengths) - 1)[-1][1] is not None

    def _lines(self, token: int) -> list[Line]:
        counted = self._counted(token)
        return [Line(index, *pair) for index, pair in enumerate(counted, self.index(counted[0][0]))]

    def _counted(self, token: int) -> list[tuple[Slot, Attempt | None]]:
        """The words of the reading that the learner came nearest to."""
        chosen: dict[Slot, Attempt] = {}
        for attempt in self.attempts.get(token, ()):
            earlier = chosen.setdefault(attempt.slot, attempt)
            if attempt.right / attempt.phones >= REPLACEMENT_FIT * earlier.right / earlier.phones:
                chosen[attempt.slot] = attempt
        readings = self.script.readings[token]
        best = (
            readings[0]
            if len(readings) == 1
            else max(
                readings, key=lambda slots: sum(chosen[s].right + 0.1 for s in slots if s in chosen)
            )
        )
        return [(slot, chosen.get(slot)) for slot in best]


def transcribe(decoder: Decoder, chunks: Iterable[Frames]) -> list[Line]:
    """Decodes a whole take at once, with no grading."""
    transcript = Transcript(decoder.script)
    for frames in chunks:
        transcript.apply(decoder.advance(frames))
    transcript.apply(decoder.finish())
    return transcript.lines()
