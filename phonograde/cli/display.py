"""Results for people to read. A grade always shows as a number too, never by colour alone."""

import sys
from collections.abc import Iterable, Iterator, Sequence

from rich.console import Console
from rich.live import Live
from rich.padding import Padding
from rich.progress import Progress
from rich.table import Table
from rich.text import Text

from phonograde.manifest import Row
from phonograde.results import SCORES, status_name
from phonograde_common.phones import ipa
from phonograde_protos.v1.assessment_pb2 import STATUS_OK, Result, Word
from phonograde_protos.v1.recognizer_pb2 import AssessResponse

GRADES = {
    1: ("native-like", "green"),
    2: ("minor", "yellow"),
    3: ("moderate", "dark_orange"),
    4: ("major", "bold red"),
    0: ("omitted", "dim"),
}

console = Console(markup=False, highlight=False, emoji=False)
errors = Console(stderr=True, markup=False, highlight=False, emoji=False)


def coloured(word: Word) -> Text:
    mark = "" if word.grade == 1 else f"({word.grade or '-'})"
    return Text(word.text + mark, GRADES[word.grade][1])


def _heard(word: Word) -> str:
    sounds = [[phone.heard] for phone in word.phones] + [[]]
    for insertion in word.insertions:
        sounds[insertion.index].insert(0, insertion.heard)
    return "".join(s if s == "?" else ipa([s]) for group in sounds for s in group if s != "-")


def _refusal(result: Result) -> Text:
    return Text(f"{status_name(result).replace('_', ' ')}: {result.message}", "red")


def follow(responses: Iterable[AssessResponse], prompt: str) -> Iterator[AssessResponse]:
    """Passes responses on, and shows the words on standard error as they are graded."""
    errors.print("Listening. Press Ctrl-C to stop.", style="bold")
    words: dict[int, Word] = {}
    with Live(
        Text(prompt, "dim"), console=errors, auto_refresh=False, redirect_stdout=sys.stdout.isatty()
    ) as live:
        for response in responses:
            if response.HasField("word"):
                words[response.word.index] = response.word
                said = [word for _, word in sorted(words.items())]
                rest = Text(prompt[said[-1].text_end :], "dim")
                live.update(Text(" ").join(map(coloured, said)) + rest, refresh=True)
            yield response


def with_progress(rows: Sequence[Row]) -> Iterator[Row]:
    """A bar on standard error, unless the results themselves scroll by in the terminal."""
    hidden = sys.stdout.isatty() or not errors.is_terminal
    with Progress(console=errors, redirect_stdout=False, transient=True, disable=hidden) as bar:
        yield from bar.track(rows, description="Assessing")


def show_line(name: object, result: Result) -> None:
    """One row of a manifest."""
    if result.status == STATUS_OK:
        body = Text(f"{result.scores.total:3.0f}  ") + Text(" ").join(map(coloured, result.words))
    else:
        body = _refusal(result)
    console.print(Text(f"{name}  ") + body, soft_wrap=True)


def show_result(result: Result) -> None:
    if result.status != STATUS_OK:
        console.print(_refusal(result))
        if result.text:
            console.print(f"heard: {result.text}")
        return
    table = Table(
        "word", "grade", "gradation", "expected", "heard", "seconds", box=None, pad_edge=False
    )
    for word in result.words:
        label, colour = GRADES[word.grade]
        cells = [Text(word.text, colour), Text(f"{word.grade or '-'} {label}", colour)]
        if word.grade:
            expected = ipa(phone.expected for phone in word.phones)
            cells += map(Text, (
                f"{word.gradation:.1f}",
                f"/{expected}/" + " (guessed)" * word.guessed,
                f"/{_heard(word)}/" if _heard(word) != expected else "",
                f"{word.start:.1f}-{word.end:.1f}",
            ))  # fmt: skip
        table.add_row(*cells)
    console.print(table)
    for extra in result.extras:
        console.print(
            f"extra speech at {extra.start:.1f}-{extra.end:.1f} {extra.text}", style="dim"
        )
    scores = (f"{name} {getattr(result.scores, name):.0f}" for name in SCORES)
    console.print("\n" + "   ".join(scores), style="bold")
    if result.feedback:
        console.print()
    for remark in result.feedback:
        console.print(remark.message, style=GRADES[result.words[remark.word_index].grade][1])
        console.print(Padding.indent(Text(remark.tip, "dim"), 2))
