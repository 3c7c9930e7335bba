"""The experts' marks in a manifest's `words`, as in speechocean762."""

from collections import Counter
from dataclasses import dataclass
from statistics import fmean
from typing import Any, Self

from phonograde.tools.alignment import counterparts
from phonograde.tools.articulation import UNKNOWN
from phonograde.tools.transcriptions import Transcription, transcription
from phonograde_common.phones import Pronunciation

MISPRONOUNCED_BELOW = 1.0  # the mean mark: 2 is right, 1 a heavy accent, 0 wrong or missing
LOWEST_ACCURACIES = (10, 7, 4, 0)  # of each grade


def grade_of_accuracy(accuracy: float) -> int:
    if not 0 <= accuracy <= LOWEST_ACCURACIES[0]:
        raise ValueError(f"an accuracy is from 0 to 10, not {accuracy}")
    return 1 + sum(accuracy < lowest for lowest in LOWEST_ACCURACIES)


@dataclass(frozen=True, slots=True)
class Marks:
    """Where a word was wrong, but not how. Phone i is site 2i + 1, and site 2i the gap before."""

    canonical: Pronunciation
    wrong: frozenset[int]

    @classmethod
    def of(cls, word: dict[str, Any], where: str) -> Self:
        """A sound counts as added if most of the experts heard one there."""
        canonical = transcription(" ".join(word["phones"]), "", where).canonical
        by_phone = zip(canonical, *word["phone_scores"], strict=True)
        means = (fmean(marks) for _, *marks in by_phone)
        wrong = {2 * n + 1 for n, mean in enumerate(means) if mean < MISPRONOUNCED_BELOW}
        experts = word.get("insertions", [])
        votes = Counter(gap for added in experts for gap in {int(gap) for gap, _ in added})
        wrong |= {2 * gap for gap, count in votes.items() if 2 * count > len(experts)}
        return cls(canonical, frozenset(wrong))

    def as_transcription(self) -> Transcription:
        said = [
            UNKNOWN if site in self.wrong else self.canonical[site // 2]
            for site in range(2 * len(self.canonical) + 1)
            if site % 2 or site in self.wrong
        ]
        return Transcription(self.canonical, tuple(said))

    def wrong_in(self, phones: Pronunciation) -> set[int]:
        """The same sites in another pronunciation of the word."""
        theirs = {2 * len(phones): 2 * len(self.canonical)}
        for ours, n in enumerate(counterparts(phones, self.canonical)):
            if n is not None:
                theirs |= {2 * ours: 2 * n, 2 * ours + 1: 2 * n + 1}
        return {site for site, their_site in theirs.items() if their_site in self.wrong}
