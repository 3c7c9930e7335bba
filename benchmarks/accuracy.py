"""Agreement with the experts of speechocean762, from plain text through the streaming code.

An omitted word, or one in a refused take, counts as gradation 4 and score 0, except in the rows
marked "graded only".
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.takes import arguments, assess, load, print_table, stream
from phonograde import AssessConfig, Client, Result, Word
from phonograde.tools.agreement import pcc, weighted_kappa
from phonograde.tools.evaluation import ADULT_AGE
from phonograde.tools.marks import MISPRONOUNCED_BELOW
from phonograde_grader.grader import grade_of
from phonograde_grader.syllables import stress_misplaced
from phonograde_protos.v1.assessment_pb2 import STATUS_OK
from training.corpus import Utterance
from training.marks import nearest

SENTENCE_MARKS = {
    "total": "total",
    "accuracy": "accuracy",
    "fluency": "fluency",
    "prosody": "prosodic",
}


@dataclass(frozen=True)
class Graded:
    take: Utterance
    result: Result
    by_rules: Result
    live: dict[int, float]  # the first gradation sent for each word


def gradation(word: Word) -> float:
    return word.gradation or 4.0


def figures(takes: Sequence[Graded]) -> dict[str, str]:
    pairs: defaultdict[str, list[tuple[float, float]]] = defaultdict(list)
    speakers, flags, unsure, stresses = [], [], [], []
    for graded in takes:
        row, result = graded.take.row, graded.result
        for ours, theirs in SENTENCE_MARKS.items():
            pairs[f"sentence {ours}"].append((getattr(result.scores, ours), np.mean(row[theirs])))
        for word, by_rules, rated in zip(
            result.words, graded.by_rules.words, row["words"], strict=True
        ):
            speakers.append(row["speaker"])
            pairs["gradation"].append((gradation(word), rated["gradation"]))
            pairs["equation 3"].append((gradation(by_rules), rated["gradation"]))
            pairs["live"].append((graded.live.get(word.index, 4.0), rated["gradation"]))
            pairs["word accuracy"].append((word.accuracy, float(np.median(rated["accuracy"]))))
            for name in ("gradation", "word accuracy") if word.grade else ():
                pairs[f"graded only: {name}"].append(pairs[name][-1])
            places = nearest(rated["phones"], [phone.expected for phone in word.phones])
            for place, mark in zip(places, np.mean(rated["phone_scores"], 0), strict=True):
                pairs["phone"].append((word.phones[place].score if word.phones else 0, mark))
                flagged = not word.phones or word.phones[place].mispronounced
                if word.grade:
                    pairs["graded only: phone"].append(pairs["phone"][-1])
                flags.append((flagged, mark < MISPRONOUNCED_BELOW))
            unsure += [phone.heard == "?" for phone in word.phones if phone.mispronounced]
            if len(word.syllables) > 1:
                stresses.append((stress_misplaced(word), rated["stress"].count(5) >= 2))

    columns = {name: np.array(values).T for name, values in pairs.items()}
    centred = columns["gradation"].copy()
    for speaker in set(speakers):
        own = np.array(speakers) == speaker
        centred[:, own] -= centred[:, own].mean(1, keepdims=True)
    flagged, wrong = np.array(flags).T
    named, marked = np.array(stresses).T

    def kappa(name: str) -> str:
        ours, theirs = ([grade_of(value) for value in side] for side in columns[name])
        return f"{weighted_kappa(ours, theirs):.3f}"

    return {
        "takes": str(len(takes)),
        **{f"{name} PCC": f"{pcc(*values):.3f}" for name, values in columns.items()},
        "gradation kappa": kappa("gradation"),
        "equation 3 kappa": kappa("equation 3"),
        "gradation PCC within speakers": f"{pcc(*centred):.3f}",
        "mispronounced phones missed": f"{1 - flagged[wrong].mean():.1%}",
        "right phones rejected": f"{flagged[~wrong].mean():.1%}",
        "flagged phones heard as `?`": f"{np.mean(unsure):.1%}",
        "stress errors found": f"{named[marked].mean():.1%}",
        "right stress rejected": f"{named[~marked].mean():.1%}",
        "words omitted": f"{np.mean([not w.grade for g in takes for w in g.result.words]):.1%}",
        "takes refused": f"{np.mean([g.result.status != STATUS_OK for g in takes]):.1%}",
    }


def main() -> None:
    args, client, takes = arguments(__doc__).parse_args(), Client(), []
    for take in load(args, "speechocean762"):
        text = take.row["text"]
        responses = stream(client, take.samples, text)
        live = {r.word.index: r.word.gradation for r in reversed(responses) if r.word.grade}
        by_rules = assess(client, take.samples, AssessConfig(text=text, grader="rules"))
        takes.append(Graded(take, responses[-1].result, by_rules, live))
    groups = {
        "all": takes,
        "children": [g for g in takes if g.take.row["age"] < ADULT_AGE],
        "adults": [g for g in takes if g.take.row["age"] >= ADULT_AGE],
        "female": [g for g in takes if g.take.row["gender"] == "f"],
        "male": [g for g in takes if g.take.row["gender"] == "m"],
    }
    columns = [figures(group) for group in groups.values()]
    print_table(
        ["", *groups], ([name, *(column[name] for column in columns)] for name in columns[0])
    )


if __name__ == "__main__":
    main()
