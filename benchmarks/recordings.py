"""Takes that must be refused, and how far other microphones and formats move the grades."""

import io
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from itertools import cycle

import numpy as np
import soxr
from numpy.typing import ArrayLike

from benchmarks.takes import Samples, arguments, assess, load, print_table
from phonograde import AssessConfig, Client, Result
from phonograde.audio import SAMPLE_RATE
from phonograde.results import status_name
from phonograde.tools.agreement import pcc
from training.augment import HELD_OUT_NOISE, Augmenter
from training.corpus import Utterance, decode
from training.encoding import encode

TAKES = 200
STATUSES = ("ok", "no_speech", "off_prompt", "unusable_audio")


def pcm(samples: ArrayLike) -> Samples:
    return np.asarray(np.asarray(samples).round().clip(-32768, 32767), np.int16)


def statuses(name: str, results: Iterable[Result]) -> list[object]:
    counts = Counter(map(status_name, results))
    return [
        name,
        counts.total(),
        *(f"{counts[status] / counts.total():.1%}" for status in STATUSES),
    ]


def refusals(client: Client, takes: Sequence[Utterance], noises: Sequence[Samples]) -> None:
    rng, texts = np.random.default_rng(0), [take.row["text"] for take in takes]
    silences = [np.zeros(length, np.int16) for length in (0, 5, 800, 48_000)]
    hisses = [pcm(rng.normal(0, level, 48_000)) for level in (3, 100, 3000, 10_000)]
    few = takes[::4]

    def at_rate(take: Utterance, real: int, declared: int) -> Result:
        samples = soxr.resample(take.samples, SAMPLE_RATE, real)
        return assess(client, samples, AssessConfig(text=take.row["text"], sample_rate=declared))

    def overdriven(take: Utterance, decibels: int) -> Result:
        gain = 32768 / np.abs(take.samples.astype(float)).max() * 10 ** (decibels / 20)
        return assess(client, pcm(take.samples * gain), take.row["text"])

    others = ((take, rng.choice([t for t in texts if t != take.row["text"]])) for take in takes)
    print_table(
        ["take", "count", *STATUSES],
        [
            statuses(
                "another sentence",
                (assess(client, take.samples, str(text)) for take, text in others),
            ),
            statuses(
                "silence, hiss",
                (assess(client, s, texts[n]) for n, s in enumerate(silences + hisses)),
            ),
            statuses(
                "background sounds", (assess(client, s, t) for s, t in zip(noises, cycle(texts)))
            ),
            *(
                statuses(f"{n} dB past full scale", (overdriven(take, n) for take in few))
                for n in (6, 20, 30)
            ),
            *(
                statuses(
                    f"{real} Hz declared as {declared}",
                    (at_rate(take, real, declared) for take in few),
                )
                for real, declared in (
                    (48_000, 16_000),
                    (16_000, 44_100),
                    (8_000, 16_000),
                    (22_050, 16_000),
                )
            ),
        ],
    )


def changes(client: Client, takes: Sequence[Utterance], noises: Sequence[Samples]) -> None:
    rng = np.random.default_rng(0)

    def as_file(kind: str, codec: str, rate: int) -> Callable[[Samples, str], Result]:
        return lambda samples, text: client.assess(
            io.BytesIO(encode(samples, kind, codec, rate)), text
        )

    def altered(change: Callable[[Samples], ArrayLike]) -> Callable[[Samples, str], Result]:
        return lambda samples, text: assess(client, pcm(change(samples)), text)

    def noisy(snr: int) -> Callable[[Samples, str], Result]:
        def mix(samples: Samples) -> ArrayLike:
            noise = np.resize(noises[int(rng.integers(len(noises)))], len(samples))
            return Augmenter.mixed(samples.astype(np.float32), noise.astype(np.float32), snr)

        return altered(mix)

    conditions = {
        "as recorded": altered(lambda samples: samples),
        "WAV, 44.1 kHz": as_file("wav", "pcm_s16le", 44_100),
        "MP3": as_file("mp3", "libmp3lame", 44_100),
        "WebM Opus": as_file("webm", "libopus", 48_000),
        "M4A": as_file("ipod", "aac", 44_100),
        "20 dB quieter": altered(lambda samples: samples / 10),
        "3 s of leading silence": altered(lambda samples: np.pad(samples, (3 * SAMPLE_RATE, 0))),
        "8 kHz": as_file("wav", "pcm_s16le", 8_000),
        "noise at 20 dB SNR": noisy(20),
        "noise at 10 dB SNR": noisy(10),
    }
    experts = [word["gradation"] for take in takes for word in take.row["words"]]
    rows, plain = [], None
    for name, condition in conditions.items():
        results = [condition(take.samples, take.row["text"]) for take in takes]
        means = np.array(
            [np.mean([w.gradation for w in r.words if w.grade] or [4.0]) for r in results]
        )
        plain = means if plain is None else plain
        agreement = pcc([word.gradation or 4.0 for r in results for word in r.words], experts)
        moves = np.abs(means - plain)
        rows.append(
            [
                name,
                f"{np.mean(means - plain):+.3f}",
                f"{moves.mean():.3f}",
                f"{np.mean(moves <= 0.1):.0%}",
                f"{agreement:.3f}",
            ]
        )
    print_table(["audio", "shift", "mean move", "takes within 0.1", "gradation PCC"], rows)


def main() -> None:
    args, client = arguments(__doc__).parse_args(), Client()
    takes = load(args, "speechocean762")
    takes = takes[:: len(takes) // TAKES]
    noises = [decode(path) for path in sorted((args.data / "noise").glob("*.opus"))]
    refusals(client, takes, noises)
    changes(client, takes, noises[::HELD_OUT_NOISE])


if __name__ == "__main__":
    main()
