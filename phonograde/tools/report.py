"""An evaluation as a table, and as one HTML file that needs nothing else."""

import math
from base64 import b64encode
from collections.abc import Sequence
from importlib.resources import files
from typing import Any

from jinja2 import Environment, StrictUndefined

from phonograde.tools import plots

# Each row's label, its place in a group's figures, and its number format.
ROWS = (
    ("Rated words", "grader", "count", ","),
    ("PCC", "grader", "pcc", "z.2f"),
    ("PCC of one rater with the rest", "one_rater", "pcc", "z.2f"),
    ("Weighted kappa", "grader", "kappa", "z.2f"),
    ("Kappa of one rater with the rest", "one_rater", "kappa", "z.2f"),
    ("True acceptances (TA)", "detection", "ta", ","),
    ("True rejections (TR)", "detection", "tr", ","),
    ("False acceptances (FA)", "detection", "fa", ","),
    ("False rejections (FR)", "detection", "fr", ","),
    ("False acceptance rate (FAR)", "detection", "far", ".1%"),
    ("False rejection rate (FRR)", "detection", "frr", ".1%"),
    ("Diagnostic accuracy", "detection", "diagnostic_accuracy", ".1%"),
)
UNDEFINED = "–"

Cell = tuple[str, str]  # a figure, and its confidence interval if it has one


def _cell(figure: int | dict[str, float] | None, form: str) -> Cell:
    if isinstance(figure, int):
        return format(figure, form), ""
    if not figure or math.isnan(figure["value"]):
        return UNDEFINED, ""
    interval = f"{figure['low']:{form}} to {figure['high']:{form}}"
    return format(figure["value"], form), "" if math.isnan(figure["low"]) else interval


def table_rows(groups: dict[str, Any]) -> list[tuple[str, list[Cell]]]:
    """A cell for each group. Rows with nothing to say are left out."""
    rows = [("Speakers", [_cell(group["speakers"], ",") for group in groups.values()])]
    for label, part, name, form in ROWS:
        cells = [_cell(group[part] and group[part][name], form) for group in groups.values()]
        if any(figure != UNDEFINED for figure, _ in cells):
            rows.append((label, cells))
    return rows


def html_report(figures: dict[str, Any], gradations: Sequence[tuple[float, float]]) -> str:
    """`gradations` has the raters' and the grader's, for each rated word."""
    groups, drawn = figures["groups"], {}
    if grader := groups["all"]["grader"]:
        drawn["gradations"] = plots.predicted_against_human(*zip(*gradations, strict=True))
        drawn["confusion"] = plots.confusion_of_grades(grader["confusion"])
    if found := {name: group["detection"] for name, group in groups.items() if group["detection"]}:
        drawn["detection"] = plots.far_against_frr(found)
    if figures["severe_rules"]:
        drawn["rules"] = plots.most_severe_rules(figures["severe_rules"])
    images = {name: b64encode(plots.rendered(figure)).decode() for name, figure in drawn.items()}
    template = files(__package__).joinpath("report.html").read_text("utf-8")
    page = Environment(autoescape=True, undefined=StrictUndefined).from_string(template)
    return page.render(figures, rows=table_rows(groups), images=images)
