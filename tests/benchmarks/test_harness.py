import importlib
import subprocess
import sys

import pytest

import measure
import run
import tables
from harness import Comparison, Contender
from measure import Timing

TOPIC = """
from functools import partial
from harness import Comparison, Contender, Scaling

def adding(name, extra, log):
    def work():
        import time
        print("noise on standard output")
        with open(log, "a") as file:
            file.write(name)
        time.sleep(0.051)
        return 3 + extra
    return work

def broken(log):
    raise RuntimeError("in /some/folder")

def sorting(size):
    return lambda: sorted(range(size))

BENCHMARKS = [
    Comparison(
        "Adding",
        lambda folder: {"log": LOG},
        Contender("ours", partial(adding, "a", 0), repeats=2),
        [
            Contender("wrong", partial(adding, "b", 1), target=0.001, repeats=2),
            Contender("broken", broken),
            Contender("absent", broken, requires=["--no-such-option"]),
            Contender("slow", partial(adding, "c", 0), target=1000, repeats=0),
        ],
        figure="sum",
    ),
    Scaling("Sorting", sorting, (10, 100), "rows", repeats=1),
]
"""


def test_a_complete_run_interleaves_reports_losses_and_rewrites_the_page(tmp_path, monkeypatch):
    log, page = tmp_path / "calls", tmp_path / "speed.md"
    (tmp_path / "bench_toy.py").write_text(f"LOG = {str(log)!r}\n{TOPIC}")
    page.write_text(f"before\n{run.START}\nstale\n{run.END}\nafter\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(run, "HERE", tmp_path)
    monkeypatch.setattr(run, "PAGE", page)
    monkeypatch.setattr(measure, "ENVIRONMENTS", tmp_path / "envs")

    monkeypatch.setattr(sys, "argv", ["run.py", "-k", "sorting"])
    assert run.main() == 0
    assert "stale" in page.read_text()

    monkeypatch.setattr(sys, "argv", ["run.py"])
    assert run.main() == 0
    assert log.read_text() == "abc" + "ab" + "ab"
    text = page.read_text("utf-8")
    rows = {line.split("|")[2].strip(): line for line in text.splitlines() if line[:1] == "|"}
    assert "results differ" in rows["wrong"]
    assert "failed with RuntimeError |" in rows["broken"]
    assert "pip could not install" in rows["absent"]
    assert "(once)" in rows["slow"] and "1000x, **missed**" in rows["slow"]
    assert "100 rows" in rows and (tmp_path / "speed.png").exists()
    assert text.startswith("before\n") and text.endswith("after\n") and "stale" not in text


def test_the_ratio_is_of_medians():
    comparison = Comparison(
        "Work", dict, Contender("a", dict), [Contender("b", dict, target=2)], "n"
    )
    timings = [Timing(9, [0.01, 0.02, 0.05], 2e8, 1), Timing(9, [0.05], 2e8, 1)]
    table = tables.comparison_table([(comparison, timings)])
    assert "| 20 ms ±100% | 9 s | 200 MB | n 1 |" in table
    assert "| 2.5x | 2x, met |" in table


def test_topics_need_only_the_standard_library_to_be_listed():
    topics = ", ".join(path.stem for path in measure.HERE.glob("bench_*.py"))
    subprocess.run([sys.executable, "-S", "-c", f"import {topics}"], cwd=measure.HERE, check=True)


@pytest.mark.parametrize("topic", [path.stem for path in sorted(measure.HERE.glob("bench_*.py"))])
def test_peers_are_pinned(topic):
    benchmarks = importlib.import_module(topic).BENCHMARKS
    assert benchmarks
    peers = [peer for each in benchmarks for peer in getattr(each, "peers", ())]
    assert all("==" in peer.pin for peer in peers if peer.pin)
