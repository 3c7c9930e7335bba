"""A word's extended recognition network, drawn as in Figure 2 of the gradation paper."""

from collections import defaultdict

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch
from matplotlib.path import Path

from phonograde.tools.plots import BLUE, GREY, ORANGE
from phonograde_common.notation import edit_of, symbol
from phonograde_protos.v1.ern_compiler_pb2 import Ern, Network

MAX_ARCS = 8  # at one site, likeliest first
STEP_INCHES, LANE_INCHES = 1.5, 0.36
NOTHING_SIGN = "ε"

Step = list[str]  # the labels of the arcs between two states, the canonical one first


def steps(network: Network) -> list[Step]:
    """A gap at which no rule adds a sound is left out."""
    arcs: defaultdict[int, list[str]] = defaultdict(list)
    weighted = zip(network.weights, network.sites, network.rules, strict=True)
    for weight, site, rule in sorted(weighted, key=lambda arc: -arc[0]):
        said = edit_of(rule)[1]
        arcs[site].append(f"{NOTHING_SIGN if said == '0' else said}  {weight:.2g}")
    found = []
    for site in range(2 * len(network.canonical) + 1):
        labels = arcs[site]
        if len(labels) > MAX_ARCS:
            labels[MAX_ARCS - 1 :] = [f"{len(labels) - MAX_ARCS + 1} more"]
        if site % 2 or labels:
            found.append([symbol(network.canonical[site // 2]) if site % 2 else NOTHING_SIGN])
            found[-1] += labels
    return found


def draw(word: str, ern: Ern) -> Figure:
    """One row for each accepted pronunciation."""
    rows = [steps(network) for network in ern.networks]
    reaches = [max(map(len, row)) // 2 + 0.8 for row in rows]  # in lanes, above and below
    width, height = max(3, *map(len, rows)) + 0.5, 2 * sum(reaches) + 2
    figure = Figure((STEP_INCHES * width, LANE_INCHES * height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.25, width - 0.25), ylim=(-height + 1, 1))
    axes.set_axis_off()
    axes.text(-0.1, 0.1, word, size=15, weight="bold", parse_math=False)
    legend = f"blue: canonical    orange: a rule and its prior    {NOTHING_SIGN}: no sound"
    axes.text(-0.1, 1.4 - height, legend, size=9, color=GREY)
    top = 0.0
    for row, reach in zip(rows, reaches, strict=True):
        _draw_row(axes, row, top - reach)
        top -= 2 * reach
    return figure


def _draw_row(axes: Axes, row: list[Step], y: float) -> None:
    for x, labels in enumerate(row):
        for n, label in enumerate(labels):
            lane, color = (n + 1) // 2 * (1 if n % 2 else -1), ORANGE if n else BLUE
            rise = y + lane * 4 / 3  # a cubic curve reaches three quarters of the way
            points = [(x, y), (x + 0.2, rise), (x + 0.8, rise), (x + 0.91, y + lane * 0.1)]
            curve = Path(points, [Path.MOVETO, Path.CURVE4, Path.CURVE4, Path.CURVE4])
            axes.add_patch(
                FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=10, color=color)
            )
            box = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
            axes.text(x + 0.48, y + lane, label, ha="center", va="center", color=color, bbox=box)
    states = range(len(row) + 1)
    axes.plot(states, [y] * len(states), "o", ms=15, mfc="white", mec="black", zorder=3)
    axes.plot(len(row), y, "o", ms=10, mfc="white", mec="black", zorder=4)
