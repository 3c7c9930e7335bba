"""Loads the model and compiles the decoder, so that the first learner does not wait for them."""

import numpy as np

from phonograde_common.prompts import parse_prompt
from phonograde_protos.v1.ern_compiler_pb2 import Ern, Network
from phonograde_recognizer.acoustic import Listener
from phonograde_recognizer.decoder import Decoder
from phonograde_recognizer.features import CHUNK_SAMPLES
from phonograde_recognizer.follower import TOKENS_BEHIND
from phonograde_recognizer.hypotheses import Options, final
from phonograde_recognizer.script import Script
from phonograde_recognizer.sites import unpack
from phonograde_recognizer.verdict import ClippingMeter


def warm_up() -> None:
    silence = np.zeros(CHUNK_SAMPLES, np.float32)
    ClippingMeter().add(silence)
    frames = Listener().hear(silence)
    ern = Ern(networks=[Network(canonical=["AH0"]), Network(canonical=["EY1"])])
    networks = unpack(ern.SerializeToString())
    tokens = parse_prompt("a " * (TOKENS_BEHIND + 1))
    script = Script(tokens, {word: networks for words in tokens[0].readings for word in words})
    decoder = Decoder(script, Options())
    decoder.advance(frames)
    decoder.follower.collect()
    final(networks, frames, 0.0, (0.0, 1.0), Options())


if __name__ == "__main__":
    warm_up()
