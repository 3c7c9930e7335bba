"""Grades several recordings at once: python examples/classroom.py HOST:PORT PROMPT FILE..."""

import asyncio
import sys

from phonograde import AsyncClient


async def main(server: str, prompt: str, *files: str) -> None:
    async with AsyncClient(server) as client:
        results = await asyncio.gather(*(client.assess(file, prompt) for file in files))
    for file, result in zip(files, results, strict=True):
        print(file, result.message or result.scores.total)


asyncio.run(main(*sys.argv[1:]))
