"""Equations 3 and 4 of the gradation paper: a word's gradation from the rules in its N-best.

A rule's score is the sum of four: for its kind, its focus, its edit, and the rule in its context.
So a rule that training never saw, such as one from a user's own pack, still has a sensible score.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import repeat

import numpy as np
from numpy.typing import ArrayLike

from phonograde_common.notation import NOTHING, edit_of
from phonograde_protos.v1.assessment_pb2 import Hypothesis

# Ridge penalties for the four levels: the more particular a score, the more data it needs.
PENALTIES = (0.01, 3.0, 4.0, 10.0)


@lru_cache(maxsize=65_536)
def rule_features(rule: str) -> tuple[str, str, str, str]:
    focus, output = edit_of(rule)
    kind = "insertion" if focus == NOTHING else "deletion" if output == NOTHING else "substitution"
    return kind, f"{focus} -> *", f"{focus} -> {output} / *", rule


def rule_probabilities(nbest: Iterable[Hypothesis]) -> dict[str, float]:
    """One row of equation 4's P·M: the probability that each rule applied."""
    row: defaultdict[str, float] = defaultdict(float)
    for hypothesis in nbest:
        for rule in dict.fromkeys(hypothesis.rules[:]):
            row[rule] += hypothesis.probability
    return row


@dataclass(frozen=True)
class Equation:
    offset: float
    scores: Mapping[str, float]  # by feature

    def rule_score(self, rule: str) -> float:
        return sum(map(self.scores.get, rule_features(rule), repeat(0.0)))

    def gradation(self, nbest: Iterable[Hypothesis]) -> float:
        """Equation 3. It may stray outside 1 to 4."""
        row = rule_probabilities(nbest)
        return self.offset + sum(share * self.rule_score(rule) for rule, share in row.items())


def fit(rows: Sequence[Mapping[str, float]], gradations: ArrayLike) -> Equation:
    """Solves equation 4 by sparse least squares. Rows are from `rule_probabilities`."""
    from scipy.sparse import coo_array  # training only, and slow to import
    from scipy.sparse.linalg import lsqr

    columns = {"": (0, 100.0)}  # each feature's place and scale; this one is the offset
    cells = [(word, 0, columns[""][1]) for word in range(len(rows))]
    for word, row in enumerate(rows):
        for rule, share in row.items():
            for feature, penalty in zip(rule_features(rule), PENALTIES, strict=True):
                column, scale = columns.setdefault(feature, (len(columns), penalty**-0.5))
                cells.append((word, column, share * scale))
    words, places, values = zip(*cells, strict=True)
    matrix = coo_array((values, (words, places)), shape=(len(rows), len(columns))).tocsr()
    solution = lsqr(matrix, np.asarray(gradations, float), damp=1.0, atol=1e-9, btol=1e-9)[0]
    scores = {name: round(float(solution[n] * scale), 4) for name, (n, scale) in columns.items()}
    offset = scores.pop("")
    return Equation(offset, {name: score for name, score in scores.items() if abs(score) >= 0.002})
