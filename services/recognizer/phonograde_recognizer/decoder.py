"""Frames in, attempts at the prompt's words out."""

from bisect import bisect_left, bisect_right
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import takewhile
from operator import attrgetter

import numpy as np
from numba import njit

from phonograde_protos.v1.assessment_pb2 import Extra, WordHypotheses
from phonograde_recognizer import hypotheses
from phonograde_recognizer.acoustic import Frames
from phonograde_recognizer.features import FRAME_SECONDS, Floats
from phonograde_recognizer.follower import Follower, Span
from phonograde_recognizer.hypotheses import Options
from phonograde_recognizer.script import Script, Slot
from phonograde_recognizer.search import Ids
from phonograde_recognizer.sites import SOUNDS
from phonograde_recognizer.window import WINDOW_FRAMES, Window

MARGIN_FRAMES = 6  # a word's frames reach this far into the silence round it
NEVER = 1 << 30  # as a frame
RESTING_FRAMES = 9  # of silence, after which a word that lacks its last sounds is graded as it is
SETTLING_FRAMES = 14  # after which unclear sounds are taken for the next word
DOUBLED_FRAMES = 4
RECENT_WORDS = 12
PRIOR_RIGHT, PRIOR_PHONES = 3.4, 4  # what is assumed of a reader before the first word
TRACKED_PHONES = 30  # a reader is lost once under half of this many recent phones fit the prompt
EXTRA_GAP_FRAMES = 15  # a longer pause ends an extra
EXTRA_MIN_PHONES = 2
LAG_SECONDS = 0.06  # from the middle of a phone to the frame on which the model names it
START, END = attrgetter("span.start"), attrgetter("span.end")


@dataclass(eq=False)
class Attempt:
    """One saying of one word."""

    slot: Slot
    span: Span
    hypotheses: WordHypotheses
    start: float
    end: float
    phones: int
    right: float  # the expected number of those that were right


@dataclass
class Change:
    """What a chunk did to the end of the decoder's path."""

    withdrawn: list[Attempt] = field(default_factory=list)  # last first
    added: list[Attempt] = field(default_factory=list)


@njit(cache=True, nogil=True)
def _onsets(before: Floats, frames: Floats) -> tuple[Floats, Ids]:
    """The chance that each phone begins on each frame, and the frames on which one clearly does."""
    onsets, totals = np.zeros_like(frames), np.zeros(len(frames))
    for t in range(len(frames)):
        for phone in range(1, len(before)):
            onsets[t, phone] = frames[t, phone] * max(1 - before[phone], 0)
            totals[t] += onsets[t, phone]
        before = frames[t]
    return onsets, np.nonzero(totals > 0.5)[0]


class Decoder:
    def __init__(self, script: Script, options: Options, first_frame: int = 0) -> None:
        self.script = script
        self.options = options
        self.first_frame = first_frame
        self.follower = Follower(script.graph)
        self.path: list[Attempt] = []
        self.onsets: list[int] = []  # the frames on which a phone clearly began
        self.followed = 0  # how many of those there were when the reader was last on track
        self.window = Window()
        self.last_frame = np.zeros(SOUNDS, np.float32)

    def seconds(self, frame: float) -> float:
        return round(max((self.first_frame + frame) * FRAME_SECONDS - LAG_SECONDS, 0.0), 3)

    @property
    def quiet_frames(self) -> int:
        return self.follower.frame - (self.onsets[-1] + 1 if self.onsets else 0)

    def advance(self, frames: Frames) -> Change:
        onsets, clear = _onsets(self.last_frame, frames.probabilities)
        self.last_frame = frames.probabilities[-1]
        self.window.extend(frames)
        self.onsets += [self.follower.frame + frame for frame in clear.tolist()]
        if self._on_track():
            self.followed = len(self.onsets)
        right, phones = PRIOR_RIGHT, PRIOR_PHONES
        for attempt in self.path[-RECENT_WORDS:]:
            right, phones = right + attempt.right, phones + attempt.phones
        self.follower.advance(onsets, len(self.onsets) - self.followed, right / phones)
        if self.quiet_frames >= RESTING_FRAMES:
            self.follower.rest()
        if self.onsets and self.quiet_frames >= SETTLING_FRAMES:
            self.follower.settle(self.onsets[-1])
        return self._update(ended=False)

    def finish(self) -> Change:
        self.follower.finish()
        return self._update(ended=True)

    def interim(self) -> tuple[Slot, WordHypotheses] | None:
        """The N-best of the word being said."""
        if not (unfinished := self.follower.unfinished()):
            return None
        span, passed = unfinished
        slot, sites = self.script.chains[span.chain]
        frames = self.window.between(max(span.start, span.end - WINDOW_FRAMES), span.end + 1)
        return slot, hypotheses.interim(sites, passed, frames.probabilities, self.options)

    def extras(self, counted: Container[Attempt | None]) -> list[Extra]:
        """The stretches of speech that belong to none of the attempts that count."""
        spans = [attempt.span for attempt in self.path if attempt in counted]
        repeated = {attempt.span.start for attempt in self.path if attempt not in counted}
        starts, runs, previous = [span.start for span in spans], list[list[int]](), -1
        for frame in sorted(repeated.union(self.onsets)):
            words_before = bisect_right(starts, frame)
            if words_before and frame <= spans[words_before - 1].end:
                continue
            if words_before != previous or frame - runs[-1][-1] > EXTRA_GAP_FRAMES:
                runs.append([])
            runs[-1].append(frame)
            previous = words_before
        return [
            Extra(start=self.seconds(run[0] - 1), end=self.seconds(run[-1] + 1))
            for run in runs
            if len(run) >= EXTRA_MIN_PHONES or repeated.intersection(run)
        ]

    def _on_track(self) -> bool:
        if len(self.onsets) < TRACKED_PHONES:
            return True
        since = self.onsets[-TRACKED_PHONES]
        recent = takewhile(lambda attempt: attempt.span.end >= since, reversed(self.path))
        return sum(attempt.right for attempt in recent) >= TRACKED_PHONES / 2

    def _update(self, ended: bool) -> Change:
        """Makes the path agree with the follower's best token, as far back as the window goes."""
        horizon = self.follower.frame - WINDOW_FRAMES + MARGIN_FRAMES
        fixed = bisect_left(self.path, horizon, key=START)
        floor = max(horizon, self.path[fixed - 1].span.end + 1 if fixed else 0)
        kept, spans = fixed, []
        for span in self.follower.words():
            place = bisect_left(self.path, span.end, key=END)
            if place < len(self.path) and self.path[place].span == span:
                kept = max(place + 1, fixed)
                break
            if span.start < floor:
                break
            spans.append(span)
        change = Change(withdrawn=self.path[kept:][::-1])
        del self.path[kept:]
        unfinished = self.follower.unfinished() if spans else None
        starts = [unfinished[0].start if unfinished else None, *(span.start for span in spans)]
        for span, following in reversed(list(zip(spans, starts, strict=False))):
            stop = self._stop(span, following)
            if stop > self.follower.frame and not ended:
                break
            self.path.append(self._attempt(span, min(stop, self.follower.frame)))
        change.added = self.path[kept:]
        return change

    def _stop(self, span: Span, following: int | None) -> int:
        """Where a word's frames end. `following` is the start of the next word, if that is known.

        One stray phone is kept, as a possible insertion, if it is nearer than what comes after it.
        """
        later = bisect_right(self.onsets, span.end)
        first, second, *_ = *self.onsets[later : later + 2], NEVER, NEVER
        if first >= span.end + MARGIN_FRAMES:
            return span.end + MARGIN_FRAMES
        clear = 2 * first - span.end + 1
        if min(second, following or NEVER) < clear or self._one_sound(first, second):
            return first
        may_come_again = second == NEVER and self.follower.frame <= first + DOUBLED_FRAMES
        return NEVER if may_come_again else clear

    def _begin(self, span: Span) -> int:
        """Where a word's frames begin, with one stray phone on the same terms."""
        earliest, start = max(span.start - MARGIN_FRAMES + 1, 0), span.start
        count = bisect_left(self.onsets, start)
        *_, second, first = -NEVER, -NEVER, *self.onsets[max(count - 2, 0) : count]
        free = first > (self.path[-1].span.end if self.path else -1)
        nearer = first >= earliest and start - first <= first - second
        if free and nearer and not self._one_sound(first, start):
            start = first
        blanks = self.window.between(earliest, start).probabilities[:, 0].tolist()
        while blanks and blanks[-1] >= 0.5:
            blanks.pop()
        return earliest + len(blanks)

    def _one_sound(self, onset: int, later: int) -> bool:
        """Whether the model has named one long sound twice."""
        if later - onset > DOUBLED_FRAMES:
            return False
        phones = self.window.between(onset, later + 1).probabilities[:, 1:].argmax(1)
        return bool(phones[0] == phones[-1])

    def _attempt(self, span: Span, stop: int) -> Attempt:
        slot, _ = self.script.chains[span.chain]
        begin = self._begin(span)
        start = max(
            self.seconds((begin - 1 + span.start) / 2), self.path[-1].end if self.path else 0
        )
        end = max(self.seconds((span.end + stop) / 2), start + FRAME_SECONDS)
        frames = self.window.between(begin, stop)
        if stop < min(span.end + MARGIN_FRAMES, self.follower.frame):
            longer = self.window.between(begin, stop + 1)
            frames = longer if hypotheses.runs_on(slot.networks, longer.probabilities) else frames
        word, right = hypotheses.final(
            slot.networks, frames, self.seconds(begin), (start, end), self.options
        )
        return Attempt(slot, span, word, start, end, len(word.expected), right)
