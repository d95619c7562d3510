import json
from pathlib import Path

import pandas as pd
import pytest

ORACLES = Path(__file__).parents[2] / "oracles"


@pytest.fixture(scope="session")
def oracle():
    return lambda name: json.loads((ORACLES / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def oracle_input():
    def read(name, dtype=None):
        table = pd.read_csv(ORACLES / "inputs" / f"{name}.csv", dtype=dtype)
        return table.iloc[:, :-1], table.iloc[:, -1]

    return read
