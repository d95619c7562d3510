"""Run the benchmarks. A run of everything rewrites the tables in docs/speed.md."""

import argparse
import importlib
import sys
import tempfile
import time
from pathlib import Path

import tables
from harness import Comparison
from measure import HERE, compare, scale

PAGE = HERE.parent / "docs" / "speed.md"
START, END = "<!-- results: written by make bench -->", "<!-- end of results -->"


def replace_results(page: str, results: str) -> str:
    return f"{page[: page.index(START)]}{START}\n\n{results}\n\n{page[page.index(END) :]}"


def main() -> int:
    topics = {path.stem.removeprefix("bench_"): path for path in sorted(HERE.glob("bench_*.py"))}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=f"any of: {', '.join(topics)}")
    parser.add_argument("-k", default="", metavar="TEXT", help="only work with TEXT in its name")
    options = parser.parse_args()
    if unknown := [name for name in options.topics if name not in topics]:
        parser.error(f"no topic {unknown[0]!r}; choose from {', '.join(topics)}")

    compared, scaled, pins = [], [], set()
    start = time.perf_counter()
    for name in options.topics or topics:
        for index, benchmark in enumerate(importlib.import_module(topics[name].stem).BENCHMARKS):
            if options.k.lower() not in benchmark.work.lower():
                continue
            print(f"{time.perf_counter() - start:4.0f} s {name}: {benchmark.work}", file=sys.stderr)
            if isinstance(benchmark, Comparison):
                compared.append((benchmark, compare(benchmark, topics[name], index)))
                pins.update(peer.pin for peer in benchmark.peers if peer.pin)
            else:
                scaled.append((benchmark, scale(benchmark, topics[name], index)))
    if not compared and not scaled:
        parser.error(f"no work has {options.k!r} in its name")

    minutes = (time.perf_counter() - start) / 60
    parts = [f"One run of {minutes:.1f} minutes on {tables.hardware()}."]
    if compared:
        parts += ["### Against peers", tables.comparison_table(compared)]
    if pins:
        parts.append(f"Peers in environments of their own: {', '.join(sorted(pins))}.")
    if scaled:
        parts += ["### Without a peer", tables.scaling_table(scaled)]
    print(*parts, sep="\n\n")

    complete = not options.topics and not options.k
    folder = PAGE.parent if complete else Path(tempfile.mkdtemp(prefix="retally-bench-"))
    if tables.plot(scaled, folder / "speed.png"):
        parts.append("![Time against size for each work in the table above](speed.png)")
        print(f"\nPlot: {folder / 'speed.png'}")
    if complete:
        PAGE.write_text(replace_results(PAGE.read_text("utf-8"), "\n\n".join(parts)), "utf-8")
        print(f"Rewrote {PAGE}")
    # A peer may not build on every machine, but our own code has to run.
    ours = [timings[0] for _, timings in compared] + [timings[-1] for _, timings in scaled]
    return int(any(timing.failure for timing in ours))


if __name__ == "__main__":
    sys.exit(main())
