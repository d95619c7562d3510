import pandas as pd
import pytest

from retally import load


@pytest.fixture
def saved(tmp_path):
    def save(content, name="ward.csv"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return save


@pytest.fixture
def with_column(saved):
    """Save a table with these cells in a column `c`, between a number and a label."""

    def save(cells, name="c", file="ward.csv", **options):
        rows = [[f"{i * 7 % 5}.5", cell, "ab"[i % 2]] for i, cell in enumerate(cells)]
        table = pd.DataFrame(rows, columns=["m", name, "y"])
        return saved(table.to_csv(index=False, **options), file)

    return save


@pytest.fixture
def column(with_column):
    """Load such a table."""

    def read(cells, name="c", target="y", **options):
        return load(with_column(cells, name), target, **options)

    return read
