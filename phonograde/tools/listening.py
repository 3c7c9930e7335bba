"""Free phone recognition: what was said for each word, with no network to steer it."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import numpy as np

from phonograde.audio import read_audio
from phonograde.tools.alignment import edits
from phonograde.tools.corpus import Utterance, WrittenWord
from phonograde.tools.derivation import Observation
from phonograde.tools.output import note, progress
from phonograde.tools.transcriptions import MAX_PHONES
from phonograde_common.errors import InputError
from phonograde_common.phones import SYMBOLS
from phonograde_common.prompts import parse_prompt
from phonograde_ern_compiler.compiler import Compiler
from phonograde_protos.v1.ern_compiler_pb2 import RulePack
from phonograde_protos.v1.recognizer_pb2 import AssessConfig
from phonograde_recognizer.acoustic import Frames, Listener
from phonograde_recognizer.decoder import Attempt, Decoder
from phonograde_recognizer.hypotheses import Options, runs_on
from phonograde_recognizer.pcm import Pcm
from phonograde_recognizer.script import Scripts
from phonograde_recognizer.transcript import transcribe

NO_RULES = RulePack(text="")
LEAST_RIGHT_SHARE = 0.4  # a take with fewer of its phones right may not be of its prompt at all


def hear(audio: Iterable[bytes]) -> list[Frames]:
    """The acoustic model's frames for 16 kHz, 16-bit PCM, chunk by chunk."""
    pcm, listener = Pcm(AssessConfig()), Listener()
    chunks = (chunk for piece in audio for chunk in pcm.feed(piece))
    return [*map(listener.hear, chunks), *map(listener.hear, pcm.close())]


def follow(
    utterance: Utterance,
    chunks: Iterable[Frames],
    scripts: Scripts,
    pack: RulePack,
    options: Options,
) -> list[tuple[WrittenWord, Attempt]]:
    """Each word that was read, with the written word that it comes from."""
    script = scripts.make(parse_prompt(utterance.row.text), pack)
    return [
        (word, line.attempt)
        for line in transcribe(Decoder(script, options), chunks)
        for word in utterance.words
        if line.attempt and word.start <= script.tokens[line.slot.token].start < word.end
    ]


def observe(utterance: Utterance, chunks: list[Frames], scripts: Scripts) -> Iterator[Observation]:
    """The errors in each word. Where experts marked it, only those at the sites they marked.

    The prompt says where a word is and which accepted pronunciation is nearest. The phones are
    then the model's likeliest, frame by frame.
    """
    read = follow(utterance, chunks, scripts, NO_RULES, Options(nbest=1))
    if sum(a.right for _, a in read) < LEAST_RIGHT_SHARE * sum(a.phones for _, a in read):
        read = [(word, attempt) for word, attempt in read if word.marks]
    probabilities = np.concatenate([frames.probabilities for frames in chunks])
    for word, attempt in read:
        start, stop = attempt.span.start, attempt.span.end + 1
        stop += runs_on(attempt.slot.networks, probabilities[start : stop + 1])
        sounds = groupby(probabilities[start:stop].argmax(1).tolist())
        said = tuple(SYMBOLS[sound] for sound, _ in sounds if sound)[:MAX_PHONES]
        expected = tuple(attempt.hypotheses.expected)
        wrong = edits(expected, said)
        if word.marks:
            marked = word.marks.wrong_in(expected)
            wrong = {site: sound for site, sound in wrong.items() if site in marked}
        yield expected, wrong


def observe_all(utterances: Sequence[Utterance]) -> Iterator[Observation]:
    """A take that cannot be read does not end a long run, unless none can."""
    scripts, problems = Scripts(Compiler()), []
    for utterance in progress(utterances, "Listening"):
        try:
            yield from observe(utterance, hear(read_audio(utterance.row.audio)), scripts)
        except InputError as error:
            problems.append(f"{utterance.id[:40]!r}: {error}")
    if len(problems) == len(utterances):
        raise InputError(f"no take could be read; the first, {problems[0]}")
    if problems:
        note(f"Left out {len(problems):,} of {len(utterances):,} takes; the first, {problems[0]}")
