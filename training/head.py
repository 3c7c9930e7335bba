"""The default grader's head in PyTorch. It takes the phones of many words, end to end."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from phonograde_grader.evidence import SHARES

WIDTH = 96
SUMMARY_WIDTH = 6  # its running mean is what later words know of the speaker
DROPOUT = 0.25
ACCENT_DROPOUT = 0.5


class Phones(NamedTuple):
    """As `phonograde_grader.evidence.Inputs`."""

    shares: Tensor
    phones: Tensor
    sound: Tensor
    neighbours: Tensor


class Judgement(NamedTuple):
    words: Tensor  # gradation, and the logit of accuracy
    phones: Tensor  # logits of: a full mark, being mispronounced, a sound added before, and after
    stresses: Tensor  # logits of a vowel having the main stress, from its sound alone
    sums: Tensor  # after each word: words, phones, summaries


def layer(inputs: int, outputs: int) -> nn.Module:
    return nn.Sequential(nn.Linear(inputs, outputs), nn.GELU(), nn.Dropout(DROPOUT))


class Head(nn.Module):
    def __init__(self, example: Phones) -> None:
        super().__init__()
        shares, phones, sound = (part.shape[1] for part in example[:3])
        self.blur = nn.Dropout(ACCENT_DROPOUT)
        self.phone = layer(shares + phones + sound, WIDTH)
        self.neighbours = layer(3 * WIDTH, WIDTH)
        self.word = layer(2 * WIDTH + 2, WIDTH)
        self.summarise = nn.Linear(WIDTH, SUMMARY_WIDTH)
        self.in_context = layer(WIDTH + SUMMARY_WIDTH + 2, WIDTH)
        self.rate_word = nn.Linear(WIDTH + 1, 2)
        self.with_word = layer(2 * WIDTH + shares, WIDTH)
        self.rate_phone = nn.Linear(WIDTH + shares, 4)
        self.rate_stress = nn.Sequential(layer(sound, 32), nn.Linear(32, 1))
        # Each output starts near its usual value: equation 3, and a gap's own odds of a sound.
        with torch.no_grad():
            self.rate_word.weight[0, -1] = 1
            self.rate_word.bias += torch.tensor([0, 2])
            self.rate_phone.bias += torch.tensor([2, -3, -4, -4])
            for output, column in ((2, WIDTH), (3, WIDTH + 2 * SHARES)):
                self.rate_phone.weight[output, column : column + 2] = torch.tensor([-2, 2])

    def forward(
        self, phones: Phones, members: Tensor, rules: Tensor, history: Tensor, earlier: Tensor
    ) -> Judgement:
        """`members` is (words, phones), and `rules` is a column of equation 3.

        A word's context is `earlier`, plus the words that its row of `history` marks.
        """
        sound = self.blur(phones.sound)
        x = self.phone(torch.cat([phones.shares, phones.phones, sound], 1))
        x = x + self.neighbours(x[phones.neighbours].flatten(1))
        counts = members.sum(1, keepdim=True)
        worst = (members @ (2 * x.clamp(max=10)).exp()).log() / 2
        word = self.word(torch.cat([members @ x / counts, worst, counts.log(), rules], 1))

        sums = earlier + history @ torch.cat([counts / counts, counts, self.summarise(word)], 1)
        words, summaries = sums[:, :1], sums[:, 2:]
        context = [summaries / words, words.reciprocal().clamp(min=0.1), rules]
        word = word + self.in_context(torch.cat([word, *context], 1))
        x = self.with_word(torch.cat([x, members.T @ word, phones.shares], 1))
        return Judgement(
            self.rate_word(torch.cat([word, rules], 1)),
            self.rate_phone(torch.cat([x, phones.shares], 1)),
            self.rate_stress(sound),
            sums,
        )


class Served(nn.Module):
    """The head on one word, as `phonograde_grader.head` calls it."""

    def __init__(self, head: Head) -> None:
        super().__init__()
        self.head = head

    def forward(self, *inputs: Tensor) -> tuple[Tensor, ...]:
        *phones, members, rules, earlier = inputs
        return tuple(self.head(Phones(*phones), members, rules, torch.ones(1, 1), earlier))
