import re

import pandas as pd
import pytest

from retally.errors import InputError
from retally.evidence.audit.command import audit_file
from retally.paths import shipped

PRINTED = shipped() / "data/papers/pairwise/printed"
STATED = {"rows": 768, "folds": 10, "repeats": 15}
LONG = pd.read_csv(PRINTED / "table-07.csv")
GRID = LONG.pivot(index="epochs", columns="n_classifiers", values="accuracy")
RATES = [0.0001, 0.0003, 0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1, 3]


def run(tmp_path, text, name="table.csv", **options):
    (tmp_path / name).write_text(text, encoding="utf-8")
    return " ".join(audit_file(tmp_path / name, **options).split())


def findings(output):
    return " ".join(output[output.index("Cells:") :].split())


@pytest.fixture(scope="module")
def clean():
    return findings(audit_file(PRINTED / "table-07.csv", **STATED))


def test_reports_the_lattice_and_the_protocol_in_neutral_words(clean):
    assert "100 of 100 cells lie on k/1280 - 0.0003" in clean
    assert "one such value is +0.02" in clean
    assert "exactly 5/3 times the 768 rows" in clean
    assert "Result: not compatible with the stated protocol" in clean
    assert not re.search("fabricat|fraud|fake|suspici|manipul|inflat", clean)


def test_no_sentence_gives_the_offset_without_what_is_unknown(clean):
    with_offset = [each for each in clean.split(". ") if re.search(r"offset|0\.0003|0\.02", each)]
    assert len(with_offset) == 1
    assert with_offset[0].endswith("its cause is unknown, and the authors were not contacted")


def typed(pattern, scale=1):
    return (GRID * scale).map(pattern.format)


FORMS = {
    "grid": GRID.to_csv(),
    "bare grid": GRID.to_csv(header=False, index=False),
    "no header": LONG.to_csv(header=False, index=False),
    "one column": LONG.accuracy.to_csv(header=False, index=False),
    "one line": ",".join(map(str, LONG.accuracy)),
    "other name": LONG.rename(columns={"accuracy": "score"}).assign(sd=0.0123).to_csv(),
    "other measures": LONG.assign(f1=0.6543, accuracy_std=0.0123).to_csv(),
    "no corner": GRID.to_csv(index_label=False),
    "named corner": GRID.rename_axis("Accuracy").to_csv(),
    "rates as axes": GRID.set_axis(RATES, axis=0).set_axis(RATES, axis=1).to_csv(),
    "percent": typed("{:.2f}", 100).to_csv(),
    "percent signs": typed("{:.2f} %", 100).to_csv(),
    "decimal comma": (GRID * 100).to_csv(sep=";", decimal=",", float_format="%.2f"),
    "float noise": (GRID * 100).to_csv(),
    "padded": GRID.to_csv(float_format="%.6f"),
    "spreads": typed("{:.4f} ± 0.012").to_csv(sep="\t"),
    "brackets": typed("{:.2f}† (1.2)", 100).to_csv(),
    "markdown": "Table 7\n\n" + typed("**{:.4f}**").to_csv(sep="|", lineterminator="|\n"),
    "spaces": GRID.rename_axis(None).rename_axis(columns=None).to_string(),
    "title and remark": f"Accuracy on Pima\n\n{GRID.to_csv()}\nSource: Table 7, page 5.\n",
    "two headers": f",networks{',' * 9}\n{GRID.to_csv()}",
    "means": pd.concat([GRID, GRID.mean().to_frame("Mean").T]).assign(Average=0.71234).to_csv(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_gives_the_same_findings(tmp_path, clean, form):
    assert findings(run(tmp_path, FORMS[form], "table.txt", **STATED)) == clean


def test_reads_latex_rows_and_a_workbook(tmp_path, clean):
    latex = typed("${:.2f}\\%$", 100).to_csv(sep="&").replace("\n", " \\\\\n")
    assert findings(run(tmp_path, latex, "table.tex", separator="&", **STATED)) == clean
    GRID.to_excel(tmp_path / "table.xlsx", startrow=2, startcol=1)
    assert findings(audit_file(tmp_path / "table.xlsx", **STATED)) == clean


def test_takes_multipliers_from_a_column_or_the_header(tmp_path):
    table = pd.read_csv(PRINTED / "table-06.csv")
    grid = table.pivot(index="epochs", columns="n_classifiers", values="accuracy")
    fit = "100 of 100 cells lie on k/(1280 x multiplier)"
    assert fit in run(tmp_path, table.to_csv(), multiplier="n_classifiers")
    assert fit in run(tmp_path, grid.add_prefix("M = ").to_csv(), multiplier="columns")


def test_several_data_sets_must_be_told_apart(tmp_path, clean):
    text = pd.concat([LONG.assign(dataset="Pima"), LONG[:5].assign(dataset="Iris")]).to_csv()
    with pytest.raises(InputError, match="several data sets"):
        run(tmp_path, text, **STATED)
    assert findings(run(tmp_path, text, where=["dataset=pima"], **STATED)) == clean


def test_a_size_alone_states_no_protocol(tmp_path):
    assert "Result: the cells lie on a lattice" in run(tmp_path, GRID.to_csv(), rows=768)


def test_names_the_cells_that_the_protocol_cannot_give(tmp_path):
    text = "method,hits\nknn,85\nsvm,87\ntree,n/a\nnet,diverged\n"
    output = run(tmp_path, text, column=["hits"], rows=20, test_share=1)
    assert "svm (row 3), hits 87: impossible" in output
    assert "Left out the text 'diverged'" in output


def test_shared_zeros_are_padding_unless_the_decimals_are_stated(tmp_path):
    text = LONG.round(2).to_csv(float_format="%.4f")
    assert "too few cells or digits" in run(tmp_path, text, **STATED)
    assert "cells lie on k/100 " in run(tmp_path, text, decimals=4, **STATED)


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        ("", {}, "holds no numbers"),
        ("a,b\n1,2\n", {}, "no column of numbers with decimals"),
        ("m,acc\na,0.76\nb,0.7.7\n", {}, "row 3, column 'acc': '0.7.7' is not a number"),
        ("m,acc\na,0.76\nb,O.77\n", {}, "'O.77' is not a number"),
        ("m,acc\na,0.761\nb,77.2\n", {}, "'77.2' .* looks like a percentage"),
        ("m,acc\na,76.1\nb,772.5\n", {}, "'772.5' .* is no accuracy"),
        ("m,acc\na,0,761\nb,0,772\n", {}, "more fields than the header"),
        ("train_acc,test_acc\n0.91,0.76\n", {}, "several columns of accuracies"),
        ("m,acc\na,0.76\n", {"column": ["ac"]}, "Did you mean 'acc'"),
        ("m,acc\na,0.76\n", {"where": ["m"]}, "NAME=VALUE"),
        ("m,acc\na,0.76\n", {"where": ["m=b"]}, "no row with"),
        ("m,acc\na,0.76\n", {"multiplier": "m"}, "must be a whole number"),
        ("m,acc\na,0.76\n", {"folds": 10}, "add --rows"),
        ("m,acc\na,0.76\n", {"rows": 9, "repeats": 2}, "needs --folds or --test-share"),
        ("m,acc\na,0.76\n", {"decimals": -1}, "from 0 to 20"),
        pytest.param("0.7612\n" * 800_000, {}, "too large", id="large"),
    ],
)
def test_a_mistake_gets_a_message_with_its_cause(tmp_path, text, options, message):
    with pytest.raises(InputError, match=message):
        run(tmp_path, text, **options)


def test_a_missing_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        audit_file(tmp_path / "absent.csv")
