"""One contender's process: runs the steps that arrive on standard input, one JSON line each."""

import importlib
import json
import os
import pickle
import resource
import sys
import time
from pathlib import Path
from typing import Any

# Shorter work is called in a loop, so that a sample outlasts the clock's and scheduler's noise.
SHORTEST_SAMPLE = 0.05


class Steps:
    """The steps of one benchmark. Each returns what goes back to the parent."""

    def __init__(self, topic: Path, index: int, folder: Path) -> None:
        sys.path.insert(0, str(topic.parent))
        self.benchmark = importlib.import_module(topic.stem).BENCHMARKS[index]
        self.inputs_file = folder / "inputs.pickle"

    def write_inputs(self) -> None:
        inputs = self.benchmark.inputs(self.inputs_file.parent)
        self.inputs_file.write_bytes(pickle.dumps(inputs, protocol=4))

    def set_up_contender(self, position: int) -> None:
        self.inputs = pickle.loads(self.inputs_file.read_bytes())
        self.work = [self.benchmark.ours, *self.benchmark.peers][position].setup(**self.inputs)

    def set_up_size(self, size: int) -> None:
        self.work = self.benchmark.setup(size)

    def first_call(self) -> float:
        start = time.perf_counter()
        self.output = self.work()
        return time.perf_counter() - start

    def sample(self) -> float:
        self.output = None  # Else two outputs at once would count towards peak memory.
        calls, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SHORTEST_SAMPLE:
            self.output = self.work()
            calls += 1
        return elapsed / calls

    def figure(self) -> float:
        score = self.benchmark.score
        return float(score(self.output, **self.inputs) if score else self.output)

    def peak_bytes(self) -> int:
        whose = (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)
        peak = max(resource.getrusage(who).ru_maxrss for who in whose)
        return peak if sys.platform == "darwin" else peak * 1024


def main() -> None:
    # Keep the two pipes to ourselves: libraries print, and child processes may read.
    requests, replies = os.fdopen(os.dup(0)), os.fdopen(os.dup(1), "w")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    steps = Steps(Path(sys.argv[1]), int(sys.argv[2]), Path(sys.argv[3]))
    for line in requests:
        step, *arguments = json.loads(line)
        reply: Any = getattr(steps, step)(*arguments)
        print(json.dumps(reply), file=replies, flush=True)


if __name__ == "__main__":
    main()
