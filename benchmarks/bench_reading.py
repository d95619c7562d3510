"""Reading a user's CSV file with `load`, against `pandas.read_csv`.

`load` does more: it also finds the layout, checksums the file, and settles each column's kind.
The aim is at most five times the time of pandas, which is told the separator and decimal mark.
"""

import tempfile
from functools import partial
from pathlib import Path
from typing import Any

from harness import Comparison, Contender, Scaling, Work

BLOCK = 20_000


def write(path: Path, rows: int, mixed: bool, european: bool = False) -> None:
    """Twenty measurements, or an id, ten numbers with gaps and eight categories; and a class."""
    import numpy as np
    import pandas as pd

    rng = np.random.default_rng(1)
    height = min(rows, BLOCK)
    table = pd.DataFrame(rng.normal(50, 20, (height, 10 if mixed else 20)).round(4)).add_prefix("m")
    if mixed:
        table = table.mask(rng.random(table.shape) < 0.03)
        for j in range(8):
            table[f"c{j}"] = rng.choice([f"level {k}" for k in range(2 + 3 * j)], height)
    table["outcome"] = rng.choice(["well", "ill", "unclear"], height)
    separator, decimal = ";," if european else ",."
    header, *lines = table.to_csv(
        index=False, sep=separator, decimal=decimal, na_rep="NA", lineterminator="\n"
    ).splitlines()
    # Formatting numbers would take longer than the benchmark, so a block of rows repeats.
    with path.open("w", encoding="utf-8") as file:
        file.write(f"id{separator}" * mixed + header + "\n")
        file.writelines(f"{i}{separator}" * mixed + lines[i % height] + "\n" for i in range(rows))


def inputs(rows: int, mixed: bool, european: bool, folder: Path) -> dict[str, Any]:
    path = folder / f"{rows}-{mixed}-{european}.csv"
    write(path, rows, mixed, european)
    return {"path": str(path), "european": european}


def wide_inputs(folder: Path) -> dict[str, Any]:
    import numpy as np
    import pandas as pd

    table = pd.DataFrame(np.random.default_rng(1).normal(50, 20, (20, 20_000)).round(4))
    table.add_prefix("m").assign(outcome=["well", "ill"] * 10).to_csv(
        folder / "wide.csv", index=False
    )
    return {"path": str(folder / "wide.csv"), "european": False}


def ours(path: str, european: bool = False) -> Work:
    from retally import load

    return lambda: load(path, target="outcome").X


def pandas(path: str, european: bool) -> Work:
    import pandas as pd

    options: dict[str, Any] = {"sep": ";", "decimal": ","} if european else {}
    return lambda: pd.read_csv(path, **options)


def pandas_to_same_result(path: str, european: bool) -> Work:
    """What a script needs beyond parsing to end where `load` does: a checksum, and categories."""
    from retally.paths import sha256

    read = pandas(path, european)

    def work() -> Any:
        sha256(Path(path))
        table = read()
        return table.astype(dict.fromkeys(table.select_dtypes("str"), "category"))

    return work


def mean_of_numbers(table: Any, path: str, european: bool) -> float:
    return float(table.filter(regex=r"^m\d").mean().mean())


def ours_at(rows: int) -> Work:
    folder = tempfile.TemporaryDirectory()
    write(Path(folder.name, "table.csv"), rows, mixed=True)
    # The closure keeps the folder alive.
    return lambda: ours(f"{folder.name}/table.csv")()


def reading(work: str, make_inputs: Any) -> Comparison:
    return Comparison(
        work,
        inputs=make_inputs,
        ours=Contender("retally", ours, repeats=3),
        peers=[
            Contender("pandas.read_csv", pandas, target=0.2, repeats=3),
            Contender("the same, then checksum and categories", pandas_to_same_result, repeats=3),
        ],
        figure="mean of the numbers",
        score=mean_of_numbers,
        tolerance=1e-9,
    )


BENCHMARKS = [
    reading("Reading a 100 MB CSV of numbers", partial(inputs, 610_000, False, False)),
    reading(
        "Reading a 100 MB CSV with ids, gaps and categories", partial(inputs, 640_000, True, False)
    ),
    reading(
        "Reading the same with semicolons and decimal commas", partial(inputs, 640_000, True, True)
    ),
    reading("Reading a CSV of 20 rows and 20,000 columns", wide_inputs),
    Scaling(
        "Reading a CSV", ours_at, sizes=(1_000, 10_000, 100_000, 1_000_000), unit="rows", repeats=1
    ),
]
