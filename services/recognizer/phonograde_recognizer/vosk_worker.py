"""The process behind `dictation.Worker`: requests on standard input, a JSON line for each."""

import json
import signal
import sys

import vosk

from phonograde_recognizer.dictation import AUDIO, FLUSH, RESTART
from phonograde_recognizer.features import SAMPLE_RATE


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it ends when its parent closes the pipe
    vosk.SetLogLevel(-1)
    model = vosk.Model(model_path=sys.argv[1])
    requests = sys.stdin.buffer
    while header := requests.read(5):
        kind, audio, result = header[:1], requests.read(int.from_bytes(header[1:])), None
        if kind == RESTART:
            recognizer = vosk.KaldiRecognizer(model, SAMPLE_RATE)
            recognizer.SetWords(True)
        elif kind == FLUSH:
            result = recognizer.FinalResult()
        elif kind == AUDIO and recognizer.AcceptWaveform(audio):
            result = recognizer.Result()
        words = result and [
            (word["word"], word["start"], word["end"])
            for word in json.loads(result).get("result", [])
        ]
        print(json.dumps(words), flush=True)


if __name__ == "__main__":
    main()
