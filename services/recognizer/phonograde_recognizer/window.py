"""The latest frames of a stream, in which its words are decoded."""

import numpy as np

from phonograde_recognizer.acoustic import Frames

WINDOW_FRAMES = 750  # how far back a word can still be moved
SPARE_FRAMES = 64  # so that the frames are seldom copied


class Window:
    def __init__(self) -> None:
        self.rows = Frames(*np.zeros((2, 0, 0), np.float32))
        self.first = self.stop = 0  # the frames in `rows`

    def extend(self, frames: Frames) -> None:
        count = len(frames.accents)
        if self.stop + count > self.first + len(self.rows.accents):
            kept = self.between(max(self.stop - WINDOW_FRAMES, self.first), self.stop)
            self.first = self.stop - len(kept.accents)
            size = len(kept.accents) + count + SPARE_FRAMES
            self.rows = Frames(*(np.empty((size, part.shape[1]), np.float32) for part in frames))
            if self.stop:
                self._put(self.first, kept)
        self._put(self.stop, frames)
        self.stop += count

    def between(self, start: int, stop: int) -> Frames:
        rows = slice(start - self.first, stop - self.first)
        return Frames(self.rows.probabilities[rows], self.rows.accents[rows])

    def _put(self, start: int, frames: Frames) -> None:
        rows = slice(start - self.first, start - self.first + len(frames.accents))
        self.rows.probabilities[rows], self.rows.accents[rows] = frames
