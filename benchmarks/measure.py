"""Run a benchmark: a process for each contender, one busy at a time, repeats interleaved."""

import hashlib
import json
import os
import statistics
import subprocess
import sys
import tempfile
import venv
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness import Comparison, Contender, Scaling

HERE = Path(__file__).resolve().parent
ENVIRONMENTS = HERE / ".envs"
PROJECT_PYTHON = Path(sys.executable)


class NotMeasured(Exception):
    """A contender could not be installed, or failed. The message goes into the table."""


@dataclass
class Timing:
    """What was measured for one contender, or at one size."""

    first: float = 0.0
    samples: list[float] = field(default_factory=list)
    peak_bytes: int = 0
    figure: float = float("nan")
    failure: str = ""

    @property
    def seconds(self) -> float:
        return statistics.median(self.samples or [self.first])


def interpreter(contender: Contender) -> Path:
    """The Python that has a contender's requirements, in an environment made on first use."""
    if not contender.pin:
        return PROJECT_PYTHON
    pins = sorted(filter(None, [*contender.requires, contender.compiled]))
    key = hashlib.sha256(repr((pins, sys.version)).encode()).hexdigest()[:8]
    folder = ENVIRONMENTS / f"{contender.pin.partition('=')[0]}-{key}"
    python, complete = folder / "bin" / "python", folder / "installed.txt"

    def install(*arguments: str, **environment: str) -> None:
        pip = [PROJECT_PYTHON, "-m", "pip", "--python", python, "install", "--quiet", *arguments]
        if subprocess.run(pip, stdout=sys.stderr, env=os.environ | environment).returncode:
            raise NotMeasured(f"pip could not install {contender.pin}")

    if not complete.exists():
        print(f"  installing {' '.join(pins)}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True)
        install(*contender.requires)
        if contender.compiled:
            # Only the system's compilers: a build that finds CUDA's would try for the GPU.
            build = ["--no-build-isolation", "--no-cache-dir", "--no-deps", contender.compiled]
            install(*build, PATH=os.defpath)
        complete.write_text("\n".join(pins))
    return python


@contextmanager
def worker(python: Path, topic: Path, index: int, folder: str) -> Iterator[Callable[..., Any]]:
    """Start `worker.py`, and give a function that runs one of its steps."""
    command = [python, HERE / "worker.py", topic, str(index), folder]
    with (
        tempfile.TemporaryFile("w+", errors="replace") as log,
        subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log, bufsize=0
        ) as process,
    ):

        def run(*step: Any) -> Any:
            process.stdin.write(json.dumps(step).encode() + b"\n")
            if reply := process.stdout.readline():
                return json.loads(reply)
            status = process.wait()
            log.seek(0)
            lines = log.read().strip().splitlines() or [f"exit status {status}"]
            print(*lines[-30:], sep="\n", file=sys.stderr)
            # The whole message is on the terminal; it may hold paths, which the table should not.
            raise NotMeasured(f"failed with {lines[-1].partition(':')[0]}")

        yield run


@contextmanager
def recording_failure(*timings: Timing) -> Iterator[None]:
    try:
        yield
    except NotMeasured as failure:
        for timing in timings:
            timing.failure = str(failure)


def compare(comparison: Comparison, topic: Path, index: int) -> list[Timing]:
    """Timings of ours and then of each peer."""
    contenders = [comparison.ours, *comparison.peers]
    timings = [Timing() for _ in contenders]
    with ExitStack() as stack, recording_failure(*timings):
        folder = stack.enter_context(tempfile.TemporaryDirectory())
        with worker(PROJECT_PYTHON, topic, index, folder) as run:
            run("write_inputs")
        running = []
        for position, (contender, timing) in enumerate(zip(contenders, timings, strict=True)):
            with recording_failure(timing):
                python = interpreter(contender)
                run = stack.enter_context(worker(python, topic, index, folder))
                run("set_up_contender", position)
                timing.first = run("first_call")
                timing.peak_bytes = run("peak_bytes")
                timing.figure = run("figure")
                running.append((run, contender.repeats, timing))
        for repeat in range(max(contender.repeats for contender in contenders)):
            for run, repeats, timing in running:
                if repeat < repeats and not timing.failure:
                    with recording_failure(timing):
                        timing.samples.append(run("sample"))
    return timings


def scale(scaling: Scaling, topic: Path, index: int) -> list[Timing]:
    """Timings at each size."""
    timings = [Timing() for _ in scaling.sizes]
    with (
        tempfile.TemporaryDirectory() as folder,
        worker(PROJECT_PYTHON, topic, index, folder) as run,
    ):
        for position, (size, timing) in enumerate(zip(scaling.sizes, timings, strict=True)):
            with recording_failure(*timings[position:]):
                run("set_up_size", size)
                timing.first = run("first_call")
                timing.samples = [run("sample") for _ in range(scaling.repeats)]
                timing.peak_bytes = run("peak_bytes")
            if timing.failure:
                break
    return timings
