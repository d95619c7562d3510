"""Timings as Markdown tables and as a plot."""

import math
import os
import platform
import textwrap
from collections.abc import Iterable, Sequence
from pathlib import Path

from harness import Comparison, Scaling
from measure import Timing

Compared = Sequence[tuple[Comparison, list[Timing]]]
Scaled = Sequence[tuple[Scaling, list[Timing]]]


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3)):
        if seconds >= size * 0.9995:
            return f"{three_digits(seconds / size)} {unit}"
    return f"{three_digits(seconds / 1e-6)} µs"


def three_digits(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def markdown(header: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    padded = ([*line, *[""] * (len(header) - len(line))] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in padded)


def measured(timing: Timing) -> list[str]:
    """The cells for time, first call and peak memory."""
    count = len(timing.samples)
    spread = (max(timing.samples) - min(timing.samples)) / 2 / timing.seconds if count else 0
    time = duration(timing.seconds) + (f" ±{spread:.0%}" if count > 1 else " (once)")
    return [time, duration(timing.first), f"{timing.peak_bytes / 1e6:,.0f} MB"]


def against(comparison: Comparison, ours: Timing, peer: Timing, target: float | None) -> list[str]:
    """The cells for a peer's ratio and target. Unequal results meet no target."""
    ratio = peer.seconds / ours.seconds
    if not math.isclose(peer.figure, ours.figure, abs_tol=comparison.tolerance):
        outcome = "**results differ**"
    elif target is None:
        outcome = "none"
    else:
        outcome = f"{target:g}x, " + ("met" if ratio >= target else "**missed**")
    return [f"{three_digits(ratio)}x", outcome]


def comparison_table(results: Compared) -> str:
    rows = []
    for comparison, timings in results:
        ours = timings[0]
        for contender, timing in zip([comparison.ours, *comparison.peers], timings, strict=True):
            row = [comparison.work if timing is ours else "", contender.name]
            if timing.failure:
                row.append(f"**not measured**: {timing.failure}")
            else:
                digits = ",.0f" if abs(timing.figure) >= 1000 else ".4g"
                row += [*measured(timing), f"{comparison.figure} {timing.figure:{digits}}"]
                if timing is not ours and not ours.failure:
                    row += against(comparison, ours, timing, contender.target)
            rows.append(row)
    header = ["Work", "Contender", "Time", "First call", "Peak memory", "Result"]
    return markdown([*header, "Its time / ours", "Target"], rows)


def scaling_table(results: Scaled) -> str:
    rows = []
    for scaling, timings in results:
        for size, timing in zip(scaling.sizes, timings, strict=True):
            row = [scaling.work if timing is timings[0] else ""]
            row.append(f"{size:,} {scaling.unit}" if scaling.unit else "")
            row += [f"**not measured**: {timing.failure}"] if timing.failure else measured(timing)
            rows.append(row)
    return markdown(["Work", "Size", "Time", "First call", "Peak memory"], rows)


def plot(results: Scaled, path: Path) -> bool:
    """Draw time against size, a panel for each work; False if there is nothing to draw."""
    from matplotlib.figure import Figure
    from matplotlib.ticker import LogLocator, NullFormatter

    curves = [
        (scaling, [timing.seconds for timing in timings])
        for scaling, timings in results
        if len(timings) > 1 and not any(timing.failure for timing in timings)
    ]
    if not curves:
        return False
    columns = min(4, len(curves))
    rows = math.ceil(len(curves) / columns)
    figure = Figure(figsize=(3.1 * columns, 2.5 * rows), layout="constrained")
    for position, (scaling, seconds) in enumerate(curves, start=1):
        axes, sizes = figure.add_subplot(rows, columns, position), scaling.sizes
        linear = [seconds[0] * size / sizes[0] for size in sizes]
        axes.loglog(sizes, linear, ":", color="grey", label="proportional to size")
        axes.loglog(sizes, seconds, "o-", color="#0072b2", label="measured")
        axes.set_title(textwrap.fill(scaling.work.replace("`", ""), 34), fontsize=9)
        axes.set_xlabel(scaling.unit, fontsize=8)
        axes.set_xticks(sizes, [f"{size:,}" for size in sizes])
        axes.set_xticks([], minor=True)
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 3)))
        axes.yaxis.set_major_formatter(lambda value, _: duration(value))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.tick_params(labelsize=8)
        axes.spines[["top", "right"]].set_visible(False)
    figure.axes[0].legend(fontsize=8, frameon=False)
    figure.savefig(path, dpi=110)
    return True


def hardware() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    lines = cpuinfo.read_text().splitlines() if cpuinfo.exists() else []
    models = (line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    return (
        f"{cores} cores of {next(models, platform.machine())}, {memory / 2**30:.0f} GiB, "
        f"{platform.system()}, Python {platform.python_version()}"
    )
