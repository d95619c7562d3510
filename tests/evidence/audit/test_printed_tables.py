"""Tables of methods by data sets, and of several measures, in the forms that papers give them."""

import pandas as pd
import pytest

from retally.cli import main
from retally.errors import InputError
from retally.evidence.audit.command import audit_file

SIZES = {"Pima": 768, "Ionosphere": 351, "Sonar": 208, "Car": 1728}
TESTS = [231, 106, 63, 519]
RIGHT = [[179, 175, 169], [93, 97, 85], [52, 56, 40], [481, 502, 470]]
HONEST = (
    pd.DataFrame(RIGHT, list(SIZES), ["LR", "SVM", "Ours"]).div(TESTS, axis=0).mul(100).round(2)
)
DOCTORED = HONEST.copy()
DOCTORED.loc["Sonar", "Ours"] = 89.41
HELD_OUT = {"rows": 768, "test_share": 0.3}
BY_SIZE = {"rows_column": "N", "test_share": 0.3}


@pytest.fixture
def run(tmp_path):
    def run(text, name="table.txt", **options):
        (tmp_path / name).write_text(text, encoding="utf-8")
        output = audit_file(tmp_path / name, csv=tmp_path / "cells.csv", **options)
        return " ".join(output.split()), pd.read_csv(tmp_path / "cells.csv")

    return run


def flagged(cells, result="impossible"):
    return cells[cells.result == result][["row", "column"]].to_numpy().tolist()


def sized(pattern="{:.2f}", size="{}", scores=DOCTORED):
    table = scores.map(pattern.format).rename_axis("Data set")
    table.insert(0, "N", [size.format(rows) for rows in SIZES.values()])
    return table


def lines(table, between, end=""):
    return "".join(between.join(row) + f"{end}\n" for row in table.reset_index().to_numpy())


def tabular(head, body, kind="tabular}"):
    name = kind.partition("}")[0]
    return (
        "\\begin{table}[t]\\centering\\caption{Accuracy (\\%) \\& more, at 0.05}\n% a & b \\\\\n"
        f"\\begin{{{kind}{{@{{}}lr*{{3}}{{c}}@{{}}}}\n\\toprule\n{head} \\\\\n\\midrule\n{body}"
        f"\\bottomrule\n\\end{{{name}}}\n\\end{{table}}\n"
    )


HEAD = "Data set & $N$ & LR & SVM~\\cite{v95} & \\textbf{Ours}"
BODY = lines(sized(), " & ", " \\\\")
MEANS = "Average,,82.13,84.55,80.07\nAvg. rank,,2.25,1.50,2.25\nW/T/L,,2/0/2,3/0/1,-\n"
MEANS += "Mean rank (Friedman),,2.25,1.50,2.25\n#Wins,,1,3,0\np-value,,0.031,0.250,-\n"
FORMS = {
    "plain": sized().to_csv(),
    "no corner": sized().rename_axis(None).to_csv(),
    "fractions": sized("{:.4f}", scores=DOCTORED / 100).to_csv(),
    "thousands": sized(size="{:,}").assign(Features=[8, 34, 60, 6]).to_csv(),
    "decimal commas": sized("{:.2f} %").to_csv(sep=";").replace(".", ",").replace("1728", "1.728"),
    "spreads": sized("{:.2f}† ± 1.20").to_csv(sep="\t"),
    "footnotes": sized("{:.2f}²").to_csv(),
    "spreads below": sized().to_csv().replace("\nSonar", "\n,,(1.2),(0.9),(2.1)\nSonar"),
    "means": sized().assign(**{"Avg. Acc.": 81.234}).to_csv() + MEANS,
    "times": sized().assign(**{"Time (s)": [1.25, 0.75, 0.51, 133.2]}).to_csv(),
    "gains": sized().assign(Diff=["-4.33", "+1.21", "0.52", "3.30"]).to_csv(),
    "title": "Table 2: accuracy, in per cent, on four data sets\n" + sized().to_csv(),
    "markdown": "| Data set | N | LR | SVM | **Ours** |\n|---|--:|:-:|---|---|\n| "
    + lines(sized("**{:.2f}**"), " | ", " |").replace("\n", "\n| ")[:-2],
    "from a PDF": "Table 2. Accuracy on 4\nData set N LR SVM Ours\n"
    + lines(sized("{:.2f} ± 1.2", "{:,}"), " ").replace("Pima", "Pima Indians")
    + "Mean 82.13 84.55 80.07",
    "booktabs": tabular(HEAD, BODY + "\\midrule Mean & & 82.13 & 84.55 & 80.07 \\\\"),
    "tabularx": tabular(HEAD, BODY, "tabularx}{\\linewidth}"),
    "rows alone": f"{HEAD} \\\\ \\hline\n{BODY}",
    "bold and daggers": tabular(
        HEAD,
        lines(
            sized("\\cellcolor{{gray!20}}$\\mathbf{{{:.2f}}}^{{\\dagger2}}\\pm1.1$"),
            "&",
            "\\\\[2pt]",
        ),
    ),
    "small spreads": tabular(HEAD, lines(sized("{:.2f}$_{{1.1}}$\\tnote{{1}}"), "\n& ", "\\\\")),
    "spreads in columns": tabular(
        "Data set & N" + "".join(f" & \\multicolumn{{2}}{{c}}{{{name}}}" for name in HONEST),
        lines(sized("{:.2f} & 1.25"), " & ", " \\\\"),
    ),
    "braced commas": tabular(HEAD, BODY.replace(".", "{,}").replace("1728", "1\\,728")),
    "broken lines": tabular(
        HEAD.replace("Data set", "\\begin{tabular}[c]{@{}l@{}}Data\\\\ set\\end{tabular}"),
        BODY.replace("Pima", "\\makecell[l]{Pima\\\\Indians}"),
    ),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_gives_each_cell_the_same_result(run, form):
    output, cells = run(FORMS[form], **BY_SIZE)
    assert flagged(cells) == [["Sonar", "Ours"]]
    assert (len(cells), len(flagged(cells, "possible"))) == (12, 11)
    assert "Result: not compatible with the stated protocol on 'Sonar'" in output


GROUPED = (
    "\\multirow{2}{*}{Data set} & \\multirow{2}{*}{N} & \\multicolumn{2}{c}{Baselines} & \\\\\n"
    "\\cmidrule(lr){3-4} & & LR & SVM & Ours"
)
LONG = sized().reset_index().melt(["Data set", "N"], var_name="Method", value_name="Accuracy")
LONG = LONG.sort_values("N", kind="stable")
LAYOUTS = {
    "transposed": (sized().T.rename_axis("Method").to_csv(), "N"),
    "transposed, no corner": (sized().T.to_csv(), "N"),
    "in the header": (
        DOCTORED.rename(lambda n: f"{n} ({SIZES[n]})").T.to_csv(index_label="N"),
        "N",
    ),
    "grouped": (tabular(GROUPED, BODY), "N"),
    "long": (LONG.to_csv(index=False), "N"),
    "blank below": (LONG.mask(LONG.eq(LONG.shift())).to_csv(index=False), "N"),
    "in the name": (
        DOCTORED.rename(lambda n: f"{n} (n = {SIZES[n]})").to_csv(index_label="Task"),
        "task",
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_layout_finds_each_size(run, layout):
    text, name = LAYOUTS[layout]
    _, cells = run(text, rows_column=name, test_share=0.3)
    assert cells.groupby("result").value.agg(sorted).to_dict() == {
        "impossible": [89.41],
        "possible": sorted(HONEST.to_numpy()[HONEST == DOCTORED]),
    }


def test_an_honest_table_is_compatible(run):
    output, cells = run(sized(scores=HONEST).to_csv(), **BY_SIZE)
    assert "Result: compatible" in output
    assert set(cells.result) == {"possible"}


@pytest.mark.parametrize("corner", ["Benchmark", "Problem", "Method", "Name", ""])
@pytest.mark.parametrize("names", [list(SIZES), ["North", "South", "Ward B", "K9"]])
@pytest.mark.parametrize("shape", ["sizes", "no sizes", "transposed"])
def test_several_data_sets_under_one_size_raise_no_alarm(run, corner, names, shape):
    table = sized(scores=HONEST).set_axis(names)
    table = {"sizes": table, "no sizes": table.iloc[:, 1:], "transposed": table.iloc[:, 1:].T}[
        shape
    ]
    try:
        output, cells = run(table.to_csv(index_label=corner), **HELD_OUT)
    except InputError as error:
        assert shape != "sizes" and "several data sets" in str(error)
    else:
        assert f"Result: {'compatible' if shape == 'sizes' else 'undecided'}" in output
        assert not flagged(cells)


def test_unknown_labels_are_one_data_set_if_the_digits_or_the_user_say_so(run):
    table = pd.DataFrame([[179, 175, 169], [171, 160, 185], [150, 181, 166]]).div(2.31).round(2)
    table = table.set_axis(["raw", "scaled", "pruned"]).set_axis(["A", "B", "C"], axis=1)
    table.loc["pruned", "C"] = 80.17
    assert flagged(run(table.to_csv(), **HELD_OUT)[1]) == [["pruned", "C"]]
    assert "Result: undecided" in run(table.to_csv(), rows=500, test_share=0.3)[0]
    assert "Result: not" in run(table.to_csv(), rows=500, test_share=0.3, one_data_set=True)[0]


def test_sizes_with_no_protocol_decide_nothing_unless_they_are_test_rows(run):
    table = sized().assign(N=TESTS)
    output, cells = run(table.to_csv(), rows_column="N")
    assert "Result: undecided" in output
    assert flagged(cells, "undecided") == [["Sonar", "Ours"]]
    _, cells = run(table.rename(columns={"N": "Test rows"}).to_csv(), rows_column="test rows")
    assert flagged(cells) == [["Sonar", "Ours"]]


def test_a_column_of_round_results_is_no_setting(run):
    _, cells = run("Method,rate,A,B,C\nLR,0.01,0.77,1.00,0.81\nSVM,0.10,0.73,0.90,0.79\n")
    assert set(cells.column) == {"A", "B", "C"}
    assert len(run(",LR,SVM\nAccuracy,100.0,100.0\nRecall,77.7,82.3\nF1,99.7,91.2\n")[1]) == 6


def test_spreads_suggest_repeats_that_were_not_stated(run):
    text = "Method,Accuracy\nLR,77.23 ± 1.1\nSVM,76.02 ± 1.4\nOurs,78.27 ± 0.9\n"
    assert "Give --repeats" in run(text, **HELD_OUT)[0]
    assert "Result: not compatible" in run(text, repeats=1, **HELD_OUT)[0]
    assert not flagged(run(text, repeats=5, **HELD_OUT)[1])


def test_one_impossible_cell_among_many_is_the_result(run):
    honest = "".join(f"M{k},{k / 2.31:.2f}\n" for k in range(150, 190))
    output, _ = run(f"Method,Accuracy\n{honest}Ours,80.17\n", rows=231, test_share=1)
    assert "Ours (row 42), Accuracy 80.17: impossible" in output
    assert "Result: not compatible with the stated protocol in 1 of 41 cells" in output
    _, cells = run(f"Method,Accuracy\n{honest}Ours,80.17\n")
    assert flagged(cells, "undecided") == [["Ours", "Accuracy"]]


def measures(counts, positives=81, tests=231):
    tp, tn = pd.DataFrame(counts).to_numpy()
    negatives = tests - positives
    table = {
        "Accuracy": (tp + tn) / tests,
        "Sensitivity": tp / positives,
        "Specificity": tn / negatives,
        "F1": 2 * tp / (tp + positives + negatives - tn),
    }
    return pd.DataFrame(table, pd.Index(counts, name="Method")).mul(100).round(2)


COUNTS = {"LR": (45, 134), "SVM": (47, 133), "kNN": (43, 127), "NB": (52, 128), "Ours": (50, 131)}
SCORES = measures(COUNTS)
RAISED = SCORES.copy()
RAISED.loc["Ours", "Accuracy"] = 86.58
BOTH = pd.concat(
    {"Sonar": measures(dict.fromkeys(COUNTS, (22, 29)), 29, 63), "Pima": RAISED}, axis=1
)
MEASURES = {
    "rows": RAISED.to_csv(),
    "short names": RAISED.set_axis(["Acc. (%)", "Se", "Sp", "F-score"], axis=1).to_csv(),
    "F1 as a fraction": RAISED.assign(F1=(RAISED.F1 / 100).round(4), AUC=0.8123).to_csv(),
    "transposed": RAISED.assign(AUC=81.23).T.to_csv(index_label="Measure"),
    "long": RAISED.reset_index().melt("Method").to_csv(index=False),
    "from a PDF": "Method Acc (%) Sens (%) Spec (%) F1 score\n"
    + lines(RAISED.map("{:.2f}".format), " "),
}


@pytest.mark.parametrize("form", MEASURES)
def test_scores_of_one_test_set_are_checked_together(run, form):
    output, cells = run(MEASURES[form], **HELD_OUT)
    assert cells[cells.result != "possible"].value.tolist() == [86.58]
    assert len(cells) == 20
    assert "Result: not compatible" in output


@pytest.mark.parametrize("form", ["latex", "merged cells"])
def test_measures_under_each_data_set(run, form):
    body = (
        "N"
        + " & 208 & & &"
        + " & 768 & & & \\\\\n"
        + lines(BOTH.map("{:.2f}".format), " & ", " \\\\")
    )
    names = "Method" + " & Acc & Sens & Spec & F$_1$" * 2
    text = tabular(
        f"& \\multicolumn{{4}}{{c}}{{Sonar}} & \\multicolumn{{4}}{{c}}{{Pima}}\\\\{names}", body
    )
    if form == "merged cells":
        text = (
            f",Sonar,,,,Pima,,,\n{names}\n{body}".replace("&", ",")
            .replace("\\\\", "")
            .replace("$_1$", "1")
        )
    _, cells = run(text, **BY_SIZE)
    assert flagged(cells) == [["Ours", "Pima Acc"]]
    assert len(flagged(cells, "possible")) == 39


def test_all_models_share_the_positives(run):
    table = pd.concat([SCORES[:4], measures({"Ours": (61, 131)}, positives=88)])
    output, cells = run(table.to_csv(), **HELD_OUT)
    assert {row for row, _ in flagged(cells)} == {"Ours"}
    assert "the positives that other rows have" in output
    alone = table[4:].to_csv()
    assert not flagged(run(alone, **HELD_OUT)[1])
    assert flagged(run(alone, positives=81, **HELD_OUT)[1])


def test_a_split_for_each_model_or_a_mean_over_classes_raises_no_alarm(run):
    own = [measures({name: COUNTS[name]}, 75 + 3 * i) for i, name in enumerate(COUNTS)]
    for table in (pd.concat(own), SCORES.assign(F1=SCORES.Accuracy - 0.61)):
        output, cells = run(table.to_csv(), **HELD_OUT)
        assert "Result: undecided" in output
        assert not flagged(cells)


def test_two_models_that_agree_by_chance_do_not_decide_how_a_third_was_rounded(run):
    text = "Method,Acc,Sens,Spec,F1\nNB,0.87,0.70,0.98,0.81\nCART,0.93,0.89,0.96,0.91\n"
    assert not flagged(run(f"{text}LDA,0.82,0.54,1.00,0.70\n", rows=351, test_share=0.3)[1])


def test_means_of_folds_keep_accuracy_between_the_two_rates(run):
    _, cells = run(RAISED.replace(86.58, 91.58).to_csv(), rows=768, folds=10, repeats=10)
    assert {row for row, _ in flagged(cells, "undecided")} == {"Ours"}


def test_stated_positives_tie_the_means_of_stratified_folds(run):
    # Ten folds of 20 positives and 30 negatives: accuracy is 0.4 and 0.6 of the two rates.
    text = "Method,Acc,Sens,Spec,F1\nLR,78.00,60.00,90.00,68.57\nOurs,80.00,60.00,90.00,68.57\n"
    assert "Not checked: 6 cells" in run(text, rows=500, folds=10)[0]
    _, cells = run(text, rows=500, folds=10, positives=200)
    assert flagged(cells) == [["Ours", "Acc"], ["Ours", "Sens"], ["Ours", "Spec"]]


def test_the_command_writes_a_row_for_each_cell(tmp_path, capsys):
    (tmp_path / "t.tex").write_text(
        tabular(HEAD, BODY.replace("Car", "=Car")) + tabular("a & b", "1 & 2")
    )
    words = (
        f"audit {tmp_path}/t.tex --rows-column N --test-share 0.3 --table 1 --csv {tmp_path}/o.csv"
    )
    assert main(words.split()) == 0
    assert "Sonar (row 4), Ours 89.41: impossible" in capsys.readouterr().out
    written = (tmp_path / "o.csv").read_text().splitlines()
    assert written[:2] == ["row,column,value,result,reason", "Pima,LR,77.49,possible,"]
    assert written[-1] == "'=Car,Ours,90.56,possible,"


@pytest.mark.parametrize(
    ("text", "options", "message"),
    [
        (FORMS["plain"], BY_SIZE | {"rows": 768}, "either --rows or --rows-column"),
        (FORMS["plain"], BY_SIZE | {"rows_column": "size"}, "no column or row 'size'"),
        (FORMS["plain"].replace("208", "many"), BY_SIZE, "size for row 4.* not 'many'"),
        (FORMS["plain"].replace("208", ""), BY_SIZE, "size for row 4"),
        (FORMS["plain"], BY_SIZE | {"positives": 81}, "needs one data set"),
        (FORMS["plain"], {"table": 2}, "has none"),
        (FORMS["booktabs"] * 2, BY_SIZE, "numbered 1 to 2"),
        (SCORES.to_csv(), HELD_OUT | {"positives": 268}, "from 1 to 229"),
    ],
)
def test_a_mistake_gets_a_message_with_its_cause(run, text, options, message):
    with pytest.raises(InputError, match=message):
        run(text, **options)


def test_the_results_never_replace_the_table(run):
    with pytest.raises(InputError, match="would overwrite"):
        run(FORMS["plain"], "cells.csv")
