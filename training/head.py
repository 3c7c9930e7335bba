"""The default grader's head in PyTorch. It takes the phones of many words, end to end."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from phonograde_common.phones import SYMBOLS

SOUNDS = len(SYMBOLS)
WIDTH = 96
SUMMARY_WIDTH = 6  # its running mean is what later words know of the speaker
OUTCOMES = 8  # four for the phone, and two for the gap on each side
DROPOUT = 0.15
ACCENT_DROPOUT = 0.2


class Phones(NamedTuple):
    """A row for each phone. Sites have the posteriors of the sounds, then their priors."""

    expected: Tensor
    site: Tensor
    gap_before: Tensor
    gap_after: Tensor
    details: Tensor
    inner: Tensor  # whether a phone of the same word comes before it, and after it


class Judgement(NamedTuple):
    gradations: Tensor
    accuracies: Tensor  # 0 to 1
    marks: Tensor  # 0 to 1, for each phone
    logits: Tensor  # of being mispronounced
    insertions: Tensor  # logits for the gaps before and after each phone
    stresses: Tensor  # logits of a vowel having the main stress, from its sound alone
    sums: Tensor  # after each word: words, phones, summaries


def split_word(expected: Tensor, sites: Tensor, details: Tensor) -> Phones:
    ones = torch.ones_like(details[1:, :1])
    inner = torch.cat([functional.pad(ones, (0, 0, 1, 0)), functional.pad(ones, (0, 0, 0, 1))], 1)
    return Phones(expected, sites[1::2], sites[:-1:2], sites[2::2], details, inner)


def squashed(probabilities: Tensor) -> Tensor:
    return (probabilities + 1e-5).log() / 5


def layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.GELU(), nn.Dropout(DROPOUT))


class Head(nn.Module):
    def __init__(self, detail_width: int) -> None:
        super().__init__()
        self.embed = nn.Embedding(SOUNDS, 16)
        self.blur = nn.Dropout(ACCENT_DROPOUT)
        self.gap = layer(SOUNDS + 2, 8)
        self.phone = layer(16 + SOUNDS + OUTCOMES + 16 + detail_width + 2, WIDTH)
        self.neighbours = layer(3 * WIDTH, WIDTH)
        self.word = layer(2 * WIDTH + 2, WIDTH)
        self.summarise = nn.Linear(WIDTH, SUMMARY_WIDTH)
        self.in_context = layer(WIDTH + SUMMARY_WIDTH + 1, WIDTH)
        self.rate_word = nn.Linear(WIDTH, 2)
        self.rate_phone = nn.Sequential(layer(2 * WIDTH + OUTCOMES, WIDTH), nn.Linear(WIDTH, 4))
        self.rate_stress = nn.Sequential(layer(detail_width - 1, 32), nn.Linear(32, 1))

    def read(self, phones: Phones) -> tuple[Tensor, Tensor, Tensor]:
        """Each phone's state, the log shares of its main outcomes, and its stress logit."""
        # Dividing by the priors leaves what the audio says, whatever the rule pack.
        sites = torch.stack([phones.site, phones.gap_before, phones.gap_after])
        sounds = sites[:, :, 0] / sites[:, :, 1]
        sounds = sounds / sounds.sum(2, keepdim=True).clamp(min=1e-9)
        right = functional.one_hot(phones.expected, SOUNDS).float()
        others = sounds[0] * (1 - right)
        outcomes = sounds[0] * right, others, others[:, :1], phones.site[:, 0] * right
        shares = squashed(torch.stack([outcome.sum(1) for outcome in outcomes], 1))
        added = squashed(torch.stack([sounds[1:, :, 0], sounds[1:, :, 1:].sum(2)], 2))
        shares = torch.cat([shares, added[0], added[1]], 1)
        gaps = self.gap(torch.cat([sounds[1:].sqrt(), added], 2))
        stress, seconds, accent = (
            phones.details[:, :1],
            phones.details[:, 1:2],
            phones.details[:, 2:],
        )
        sound = torch.cat([4 * seconds.clamp(0, 0.6), self.blur(accent)], 1)
        inputs = self.embed(phones.expected), stress, phones.inner, others.sqrt(), shares, sound
        x = self.phone(torch.cat([*inputs, gaps[0], gaps[1]], 1))
        padded = functional.pad(x, (0, 0, 1, 1))
        around = [padded[:-2] * phones.inner[:, :1], x, padded[2:] * phones.inner[:, 1:]]
        return x + self.neighbours(torch.cat(around, 1)), shares, self.rate_stress(sound)[:, 0]

    def forward(
        self, phones: Phones, members: Tensor, rules: Tensor, history: Tensor, earlier: Tensor
    ) -> Judgement:
        """`members` is (words, phones), and `rules` is equation 3 for each word.

        A word's context is `earlier`, plus the words that its row of `history` marks.
        """
        x, shares, stresses = self.read(phones)
        counts = members.sum(1, keepdim=True)
        worst = (members @ (2 * x.clamp(max=10)).exp()).log() / 2
        pooled = [members @ x / counts, worst, counts.log(), rules[:, None] - 1.4]
        word = self.word(torch.cat(pooled, 1))

        own = torch.cat([torch.ones_like(counts), counts, self.summarise(word)], 1)
        sums = earlier + history @ own
        context = [sums[:, 2:] / sums[:, :1], (1 / sums[:, :1]).clamp(min=0.1)]
        word = word + self.in_context(torch.cat([word, *context], 1))
        whole = self.rate_word(word)
        each = self.rate_phone(torch.cat([x, members.T @ word, shares], 1))
        # The constants start each output near its usual value.
        return Judgement(
            gradations=rules + whole[:, 0],
            accuracies=(whole[:, 1] + 2).sigmoid(),
            marks=(each[:, 0] + 2).sigmoid(),
            logits=each[:, 1] - 3,
            insertions=each[:, 2:] - 4 + 2 * (shares[:, 5::2] - shares[:, 4::2]),
            stresses=stresses,
            sums=sums,
        )


class Served(nn.Module):
    """The head on one word, calibrated, as `phonograde_grader.head` calls it."""

    def __init__(self, head: Head, slope: float, intercept: float, threshold: float) -> None:
        super().__init__()
        self.head, self.slope, self.intercept, self.threshold = head, slope, intercept, threshold

    def forward(
        self, expected: Tensor, sites: Tensor, details: Tensor, rules: Tensor, earlier: Tensor
    ) -> tuple[Tensor, ...]:
        phones, members = split_word(expected, sites, details), torch.ones_like(details[None, :, 0])
        judged = self.head(phones, members, rules, torch.ones(1, 1), earlier)
        whole = [self.slope * judged.gradations + self.intercept, 100 * judged.accuracies]
        each = [100 * judged.marks, judged.logits - self.threshold, judged.stresses]
        gaps = [judged.insertions[:, 0], judged.insertions[-1:, 1]]
        return torch.cat(whole), torch.stack(each, 1), torch.cat(gaps), judged.sums[0]
