"""The report's plots."""

import io
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib import rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from phonograde_grader.grader import GRADES

BLUE, ORANGE, GREEN, GREY = "#1f6fb2", "#d9730d", "#2e8b57", "#777777"
INCHES = (5.0, 4.0)
HUMAN_BINS = np.linspace(GRADES[0], GRADES[-1], 7)


def rendered(figure: Figure, form: str = "svg") -> bytes:
    """The same figure always gives the same bytes."""
    content = io.BytesIO()
    undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}.get(form)
    with rc_context({"svg.hashsalt": "phonograde"}):
        figure.savefig(content, format=form, metadata=undated, dpi=150)
    return content.getvalue()


def _axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(INCHES, layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    return figure, axes


def predicted_against_human(human: Sequence[float], predicted: Sequence[float]) -> Figure:
    """Boxes, not points: raters' means take few values, and there may be a million words."""
    figure, axes = _axes("raters' gradation", "grader's gradation")
    nearest = abs(np.subtract.outer(human, HUMAN_BINS)).argmin(1)
    bins = np.unique(nearest)
    axes.plot(GRADES, GRADES, color=GREY, linestyle=":")
    axes.boxplot(
        [np.asarray(predicted)[nearest == n] for n in bins],
        positions=HUMAN_BINS[bins],
        widths=0.28,
        whis=(5, 95),
        showfliers=False,
        patch_artist=True,
        manage_ticks=False,
        boxprops={"facecolor": "#cfe2f3", "edgecolor": BLUE},
        medianprops={"color": ORANGE, "linewidth": 2},
    )
    for n in map(int, bins):
        axes.text(HUMAN_BINS[n], 4.08, f"{(nearest == n).sum():,}", ha="center", size=8, color=GREY)
    axes.set(xlim=(0.75, 4.25), ylim=(0.9, 4.25))
    return figure


def confusion_of_grades(counts: Sequence[Sequence[int]]) -> Figure:
    figure, axes = _axes("grader's grade", "raters' grade")
    table = np.array(counts)
    shares = table / np.maximum(table.sum(1, keepdims=True), 1)
    axes.pcolormesh(GRADES, GRADES, shares, cmap="Blues", vmin=0, vmax=1)
    for (row, column), share in np.ndenumerate(shares):
        label, color = f"{table[row, column]:,}\n{share:.0%}", "white" if share > 0.6 else "black"
        axes.text(GRADES[column], GRADES[row], label, ha="center", va="center", color=color)
    axes.set(xticks=GRADES, yticks=GRADES)
    return figure


def far_against_frr(detections: dict[str, dict[str, Any]]) -> Figure:
    figure, axes = _axes("false rejection rate (FRR)", "false acceptance rate (FAR)")
    for (group, found), color in zip(detections.items(), (BLUE, ORANGE, GREEN), strict=False):
        axes.plot(found["trade_off"]["frr"], found["trade_off"]["far"], color=color, label=group)
        axes.plot(found["frr"]["value"], found["far"]["value"], "o", color=color, clip_on=False)
    widest = np.nanmax([0.2, *(found["frr"]["value"] for found in detections.values())])
    axes.set(xlim=(0, min(2 * widest, 1)), ylim=(0, 1))
    axes.grid(alpha=0.3)
    axes.legend(frameon=False)
    return figure


def most_severe_rules(rules: Sequence[dict[str, Any]]) -> Figure:
    figure, axes = _axes("mean gradation of its words", "")
    places = range(len(rules))
    axes.barh(places, [r["raters"] - 1 for r in rules], left=1, color="#9cc3e4", label="raters")
    axes.plot([r["grader"] for r in rules], places, "o", color=ORANGE, label="grader")
    labels = [f"{rule['rule']}  ({rule['words']:,})" for rule in rules]
    axes.set_yticks(places, labels, size=9, parse_math=False)
    axes.set(xlim=(1, 4.05), ylim=(len(rules) - 0.4, -0.6))
    figure.legend(frameon=False, loc="outside upper right", ncols=2)
    return figure
