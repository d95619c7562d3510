"""What a topic (`bench_*.py`) declares. Peers import this, so it needs only the standard library.

A topic lists its `Comparison`s and `Scaling`s in `BENCHMARKS`. It imports everything but the
standard library inside its functions, since each runs in the environment of its contender.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Work = Callable[[], Any]


@dataclass(frozen=True)
class Contender:
    """One way to do the work.

    `setup(**inputs)` imports and prepares, untimed, and returns the function that is timed.
    """

    name: str
    setup: Callable[..., Work]
    # Pinned requirements of an environment of its own, the peer first; none means the project's.
    requires: Sequence[str] = ()
    # How many times faster than this peer we aim to be.
    target: float | None = None
    # Timed calls after the first. With 0 the first call is the measurement: for slow peers
    # that have nothing to compile or warm up.
    repeats: int = 5
    # A pinned package to build from source afterwards, against `requires`.
    compiled: str = ""

    @property
    def pin(self) -> str:
        """The peer's own package and version; empty in the project's environment."""
        return self.compiled or next(iter(self.requires), "")


@dataclass(frozen=True)
class Comparison:
    """Ours and its peers on the same inputs."""

    work: str
    # Runs once, in the project's environment, with a scratch folder. Its values reach every
    # environment by pickle: use built-in types and NumPy arrays, not DataFrames.
    inputs: Callable[[Path], dict[str, Any]]
    ours: Contender
    peers: Sequence[Contender]
    # The name of the number that shows equal results, such as "accuracy".
    figure: str
    # `score(output, **inputs)` gives that number, untimed; by default the output is the number.
    score: Callable[..., float] | None = None
    # The largest absolute difference in that number that counts as an equal result.
    tolerance: float = 0.0


@dataclass(frozen=True)
class Scaling:
    """Work without a peer, against size; `setup(size)` returns the function that is timed.

    All sizes run in one process, smallest first. A single size gives a row and no plot.
    """

    work: str
    setup: Callable[[int], Work]
    sizes: Sequence[int] = (1,)
    unit: str = ""
    # As in `Contender`, at each size.
    repeats: int = 3
