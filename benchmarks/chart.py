"""Draws the comparison as grouped bars."""

from io import StringIO

_COLOURS = ["#1f6feb", "#c9d1d9", "#afb8c1", "#8c959f", "#d4762c", "#8250df"]


def bar_chart(scores: dict[str, dict[str, float]]) -> str:
    """As SVG. `scores` is by system, then by column."""
    from matplotlib import rc_context
    from matplotlib.figure import Figure

    columns = [column for column in next(iter(scores.values())) if column.endswith(("hit@5", "shown"))]
    figure = Figure(figsize=(9, 3.8), layout="constrained")
    axes, width = figure.subplots(), 0.86 / len(scores)
    for place, ((title, row), colour) in enumerate(zip(scores.items(), _COLOURS, strict=False)):
        lefts = [column + width * (place - (len(scores) - 1) / 2) for column in range(len(columns))]
        bars = axes.bar(lefts, [row[column] for column in columns], width * 0.92, label=title, color=colour)
        axes.bar_label(bars, fmt="%.2f", fontsize=7)
    axes.set_xticks(range(len(columns)), columns)
    axes.set(ylim=(0, 1.03), ylabel="Higher is better")
    axes.spines[["top", "right"]].set_visible(False)
    figure.legend(loc="outside lower center", ncols=3, frameon=False, fontsize=9)
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "holdover"}):
        figure.savefig(drawn := StringIO(), format="svg", metadata={"Date": None, "Creator": None})
    return drawn.getvalue()
