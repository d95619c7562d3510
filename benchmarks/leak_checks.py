"""How often the checks on a user's data raise a false alarm, and find a planted leak.

python benchmarks/leak_checks.py [TABLE...]

Each table is a name in the catalogue, or a file with no groups, no leak and its class last. The
default is the thirty judging tables.
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from retally import load
from retally.datasets import Dataset, catalogue, table_names
from retally.errors import InputError
from retally.your_data.giveaways import find_giveaways
from retally.your_data.splits import sample, without_rare_classes
from retally.your_data.subjects import find_subjects

SUBJECTS, VISITS = 100, 4


def alarm(data: Dataset) -> str:
    """What the checks say of the data; empty if nothing."""
    data = without_rare_classes(data)[0]
    try:
        found = find_subjects(data)
    except InputError as error:
        return f"asks: {str(error).split(' have the same')[0].split(': ')[-1]}"
    if found:
        return f"groups by {', '.join(found[1])}"
    return "".join(f"names {name} " for name in find_giveaways(data))


def planted(data: Dataset, rng: np.random.Generator) -> Iterator[tuple[str, pd.DataFrame]]:
    """The table with each kind of leak. A subject's rows are one real row, measured anew."""
    data = sample(data, 1000, seed=0)
    table, y = data.X.assign(outcome=data.y), data.y.to_numpy()
    shuffled = pd.factorize(y)[0][
        np.where(rng.random(len(y)) < 0.05, rng.permutation(len(y)), range(len(y)))
    ]
    yield "a copy of the class, 5% of it shuffled", table.assign(leak=shuffled)
    late = np.where(y == data.y.mode()[0], np.nan, rng.integers(1, 900, len(y)))
    yield "a value that one class lacks", table.assign(leak=late)

    who = np.repeat(rng.permutation(len(table))[:SUBJECTS], VISITS)
    visits = table.iloc[who].assign(
        outcome=rng.permutation(y)[who], pulse=rng.normal(size=len(who))
    )
    numbers = list(data.X.select_dtypes("number"))
    noise = rng.normal(0, 0.1, (len(who), len(numbers))) * table[numbers].std().to_numpy()
    moved = (visits[numbers] + noise).round(4)
    half = visits.assign(**moved[numbers[::2]])
    yield "visits, with a number for the subject", half.assign(leak=who + 1000)
    yield "visits, no id, half the numbers fixed", half
    yield "visits, no id, no number fixed", visits.assign(**moved)


def main(sources: list[str]) -> None:
    """Print each table's false alarm, if any, then the leaks found by kind."""
    tables = (load(s, target=None if s in catalogue() else -1, text=False) for s in sources)
    found = []
    with tempfile.TemporaryDirectory() as folder:
        for seed, data in enumerate(tables):
            print(f"{data.name}: {alarm(data) or 'no alarm'}", flush=True)
            for kind, table in planted(data, np.random.default_rng(seed)):
                table.to_csv(path := Path(folder, "planted.csv"), index=False)
                said = alarm(load(path, target="outcome", text=False))
                wanted = ("asks", "groups") if "visits" in kind else ("names leak",)
                found.append((kind, data.name, any(word in said for word in wanted)))
    for kind, part in pd.DataFrame(found, columns=["kind", "table", "found"]).groupby("kind"):
        missed = ", ".join(part.table[~part.found]) or "none"
        print(f"{kind}: found in {part.found.sum()} of {len(part)}; missed in {missed}")


if __name__ == "__main__":
    main(sys.argv[1:] or sorted(table_names("judging")))
