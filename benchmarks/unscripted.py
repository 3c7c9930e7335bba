"""The grading of timed words on real learners, beside the grading of the same takes' prompts.

PocketSphinx's alignment of the prompt stands in for a Vosk that gets every word right.
"""

import pocketsphinx

from benchmarks.takes import arguments, assess, load, print_table
from phonograde import AssessConfig, Client
from phonograde.tools.agreement import pcc
from phonograde.tools.listening import hear
from phonograde_ern_compiler.compiler import Compiler
from phonograde_grader.grader import Grader
from phonograde_recognizer.dictation import TimedWord
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.unscripted import Unscripted
from training.corpus import Utterance

TAKES = 200


def timed_words(aligner: pocketsphinx.Decoder, take: Utterance) -> list[TimedWord]:
    aligner.set_align_text(" ".join(filter(aligner.lookup_word, take.row["text"].lower().split())))
    aligner.start_utt()
    aligner.process_raw(take.samples.tobytes(), full_utt=True)
    aligner.end_utt()
    return [
        TimedWord(part.word.partition("(")[0], part.start_frame / 100, (part.end_frame + 1) / 100)
        for part in aligner.seg() or ()
        if part.word[0].isalpha()
    ]


def main() -> None:
    takes = load(arguments(__doc__).parse_args(), "speechocean762")
    aligner = pocketsphinx.Decoder(lm=None, bestpath=False, loglevel="FATAL")
    client, scripts, grader = Client(), Scripts(Compiler()), Grader()
    rows, errors = [], []
    for take in takes[:: len(takes) // TAKES]:
        found = timed_words(aligner, take)
        speech = Unscripted(AssessConfig(unscripted=True), scripts, grader)
        speech.pending += hear([take.samples.tobytes()])
        list(speech.utterance(found))
        if len(speech.words) == len(found) == len(take.row["words"]):
            scripted = assess(client, take.samples, take.row["text"]).words
            for word, prompted, timed, rated in zip(
                speech.words, scripted, found, take.row["words"], strict=True
            ):
                rows.append((word.gradation, prompted.gradation or 4.0, rated["gradation"]))
                errors += [abs(word.start - timed.start), abs(word.end - timed.end)]
    timed_grades, prompted_grades, experts = zip(*rows, strict=True)
    print_table(
        ["words", "PCC from timed words", "PCC from the prompt", "median gap between times"],
        [[
            len(rows),
            f"{pcc(timed_grades, experts):.3f}",
            f"{pcc(prompted_grades, experts):.3f}",
            f"{1000 * sorted(errors)[len(errors) // 2]:.0f} ms",
        ]],
    )  # fmt: skip


if __name__ == "__main__":
    main()
