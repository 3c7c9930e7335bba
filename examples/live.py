"""Grades the microphone as you speak: python examples/live.py HOST:PORT PROMPT"""

import sys

from phonograde import AssessConfig, Client, Microphone

server, prompt = sys.argv[1:]
with Client(server) as client, Microphone() as microphone:
    for event in client.stream(microphone, AssessConfig(text=prompt, end_of_speech=True)):
        if event.HasField("word"):
            print(event.word.text, event.word.grade, flush=True)
        elif event.HasField("end_of_speech"):
            microphone.stop()
        elif event.HasField("result"):
            print(event.result.message or f"total {event.result.scores.total}")
