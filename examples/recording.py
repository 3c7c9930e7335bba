"""Grades a recording: python examples/recording.py HOST:PORT FILE PROMPT"""

import sys

from phonograde import Client

server, audio, prompt = sys.argv[1:]
result = Client(server).assess(audio, prompt)
print(result.message or [(word.text, word.grade) for word in result.words])
