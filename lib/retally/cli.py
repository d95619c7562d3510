"""The command line. Each command imports its work when run, so that help comes at once."""

import io
import logging
import signal
import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from retally import __version__, paths
from retally.errors import InputError

_Options = dict[str, dict[str, Any]]

_FILE_OPTIONS: _Options = {
    "sheet": {"help": "the Excel sheet to read"},
    "encoding": {"help": "the text encoding, such as cp1252"},
    "separator": {"help": "what parts the columns"},
}
_COLUMNS = {"nargs": "+", "action": "extend", "metavar": "COLUMN"}
_LOAD_OPTIONS: _Options = _FILE_OPTIONS | {
    "decimal": {"help": "the decimal mark, . or ,"},
    "header": {"type": int, "metavar": "ROW", "help": "the row of column names; 0 for none"},
    "text": {"metavar": "COLUMN", "help": "the column that holds the documents"},
    "database": {"metavar": "COLUMN", "help": "the column that names each row's database"},
    "missing": {
        "nargs": "+",
        "action": "extend",
        "metavar": "WORD",
        "help": "further words that stand for a gap",
    },
    "categorical": _COLUMNS | {"help": "columns to read as categories"},
    "numeric": _COLUMNS | {"help": "columns to read as numbers"},
    "drop": _COLUMNS | {"help": "columns to leave out"},
    "recode": {
        "nargs": 3,
        "action": "append",
        "metavar": ("COLUMN", "OLD", "NEW"),
        "help": "replace a value, as in: sex M male",
    },
}
_AUDIT_OPTIONS: _Options = {
    "rows": {"type": int, "metavar": "N", "help": "the size of the data set"},
    "rows_column": {"metavar": "NAME", "help": "the column or row with each data set's size"},
    "folds": {"type": int, "metavar": "K", "help": "the stated number of folds"},
    "repeats": {"type": int, "metavar": "R", "help": "the stated number of repeats"},
    "test_share": {"type": float, "metavar": "F", "help": "the stated share held out; 1 if fixed"},
    "positives": {"type": int, "metavar": "P", "help": "the positives among the test rows"},
    "one_data_set": {"action": "store_true", "default": None, "help": "all cells share --rows"},
    "column": {"action": "append", "metavar": "NAME", "help": "a column of scores"},
    "where": {"action": "append", "metavar": "NAME=VALUE", "help": "keep only such rows"},
    "multiplier": {"metavar": "NAME", "help": "a column of ensemble sizes, or 'columns'"},
    "decimals": {"type": int, "metavar": "D", "help": "the number of decimals printed"},
    "percent": {"action": "store_true", "default": None, "help": "the cells are percentages"},
    "table": {"type": int, "metavar": "N", "help": "which table of a LaTeX file, from 1"},
    "csv": {"metavar": "FILE", "help": "write each cell's result to this file"},
    **_FILE_OPTIONS,
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see {self.prog} --help)")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command; give 0 on success, 1 if a build or check failed, 2 for unusable input."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Windows gives a pipe or a file a legacy encoding, which lacks most of Unicode.
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        options = make_parser().parse_args(arguments)
        return 0 if options.run(options) else 1
    except (InputError, OSError) as error:
        print(f"retally: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        # Python would report the cell that was cut off, as it clears up on the way out.
        logging.getLogger("asyncio").disabled = True
        print("retally: interrupted; no unfinished report was kept.", file=sys.stderr)
        return 130


def make_parser() -> ArgumentParser:
    """The commands and their options."""
    parser = _Parser(prog="retally", description="Rebuild, check and cite the replications.")
    parser.add_argument("--version", action="version", version=f"retally {__version__}")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, run: Any) -> Any:
        own = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        own.set_defaults(run=run)
        return own

    keys = {"nargs": "*", "metavar": "KEY", "help": "which papers (default: all)"}
    jobs = {"type": _positive, "metavar": "N", "help": "cores to use (default: all)"}
    folder = {"type": Path, "metavar": "DIR", "default": paths.reports()}

    pair = {"nargs": 2, "action": "append", "default": [], "metavar": ("NAME", "VALUE")}

    def running(name: str, run: Any) -> Any:
        own = command(name, run)
        own.add_argument("keys", **keys)
        own.add_argument("--quick", action="store_true", help="cut-down runs, not for citing")
        own.add_argument("-p", "--parameter", **pair, help="set a parameter of the notebook")
        own.add_argument("--jobs", **jobs)
        own.add_argument("--scheduler", metavar="ADDRESS", help="run on your Dask cluster")
        return own

    build = running("build", _build)
    build.add_argument("--out", **folder, help="write DIR/KEY/ (default: reports)")
    build.add_argument("--force", action="store_true", help="rebuild reports that are current too")
    own = build.add_argument_group("your own data")
    path = {"metavar": "PATH"}
    own.add_argument(
        "--data", nargs="+", action="extend", **path, help="tables, or a folder of documents"
    )
    own.add_argument("--target", metavar="COLUMN", help="the labels, by name or position")
    own.add_argument("--predict", **path, help="new rows to classify")
    own.add_argument("--predict-sheet", metavar="SHEET", help="their Excel sheet")
    groups = own.add_mutually_exclusive_group()
    groups.add_argument("--groups", metavar="COLUMN", help="rows to keep on one side of each split")
    apart = {"dest": "groups", "action": "store_const", "const": False}
    groups.add_argument("--independent", **apart, help="every row is a separate case")
    _add(own, _LOAD_OPTIONS)

    sweep = running("sweep", _sweep)
    values = {"nargs": "+", "required": True, "metavar": ("NAME VALUE", "VALUE")}
    sweep.add_argument("--vary", **values, help="a parameter, and the values to try")
    sweep.add_argument("--out", type=Path, required=True, metavar="DIR", help="where to write")

    seeds = command("seeds", _seeds)
    seeds.add_argument("keys", **keys)
    seeds.add_argument("--jobs", **jobs)
    seeds.add_argument("--reports", **folder, help="the reports to check (default: reports)")

    verify = command("verify", _verify)
    verify.add_argument("keys", **keys)
    verify.add_argument("--rerun", action="store_true", help="also run the notebooks again")
    verify.add_argument("--jobs", **jobs)
    verify.add_argument("--reports", **folder, help="the reports to check (default: reports)")

    pages = command("pages", _pages)
    pages.add_argument("--reports", **folder, help="the reports to render (default: reports)")

    lab = command("lab", _lab)
    lab.add_argument("--port", type=_positive, metavar="N", help="the port to listen on")
    lab.add_argument("--no-browser", action="store_true", help="only print the address")

    diff = command("diff", _diff)
    for name in "old", "new":
        diff.add_argument(name, type=Path, help="a report, or a folder of reports")

    cite = command("cite", _cite)
    cite.add_argument("claims", nargs="+", metavar="CLAIM", help="such as pairwise.pima-headline")
    cite.add_argument("--format", choices=("text", "markdown", "latex"), default="text")
    cite.add_argument("--long", action="store_true", help="add how the verdict was reached")
    cite.add_argument("--bib", type=Path, metavar="FILE", help="add the references to this file")
    cite.add_argument("--url", metavar="ADDRESS", help="where the folder of reports is hosted")
    cite.add_argument("--reports", **folder, help="the reports to cite (default: reports)")

    audit = command("audit", _audit)
    audit.add_argument("file", help="a printed table: text, Markdown, LaTeX or a spreadsheet")
    _add(audit, _AUDIT_OPTIONS)

    data = command("data", _data)
    data.add_argument("--fetch", nargs="*", metavar="NAME", help="download corpora (default: all)")

    command("init", _init).add_argument("folder", type=Path, metavar="DIR")
    return parser


def _add(parser: Any, options: _Options) -> None:
    for name, settings in options.items():
        parser.add_argument(f"--{name.replace('_', '-')}", **settings)


def _given(options: Namespace, names: Any) -> dict[str, Any]:
    return {name: value for name in names if (value := getattr(options, name)) is not None}


def _how_to_run(options: Namespace) -> dict[str, Any]:
    return _given(options, ["scheduler"]) | ({"profile": "quick"} if options.quick else {})


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _build(options: Namespace) -> bool:
    """run notebooks into reports"""
    from retally.publish.build import build, plan

    values = _how_to_run(options) | _given(options, ("data", "target", "predict", "groups"))
    if options.data and len(options.data) == 1:
        values["data"] = options.data[0]
    load_options = _given(options, _LOAD_OPTIONS)
    if options.predict_sheet:
        load_options["predict"] = {"sheet": options.predict_sheet}
    if load_options:
        values["load_options"] = load_options
    runs = plan(options.keys, dict(options.parameter), values)
    return build(runs, options.out, options.jobs, options.force)


def _sweep(options: Namespace) -> bool:
    """judge the claims again at several values of one parameter"""
    from retally.publish.build import plan
    from retally.publish.sweep import sweep

    runs = plan(options.keys, dict(options.parameter), _how_to_run(options))
    name, *values = options.vary
    return sweep(runs, name, values, options.out, options.jobs)


def _seeds(options: Namespace) -> bool:
    """judge the reports again at seeds 0 to 4, and show that beside each verdict"""
    from retally.publish.sweep import sweep_seeds

    return sweep_seeds(options.reports, options.keys, options.jobs)


def _verify(options: Namespace) -> bool:
    """check that the reports are current and unaltered"""
    from retally.publish.verify import verify

    current = verify(options.reports, options.keys)
    if not options.rerun:
        return current
    from retally.publish.rerun import rerun

    return rerun(options.reports, options.keys, options.jobs) and current


def _pages(options: Namespace) -> bool:
    """render the reports' pages again, without running a notebook"""
    from retally.publish.site import write_pages

    write_pages(options.reports)
    return True


def _lab(options: Namespace) -> bool:
    """open the notebooks and reports in JupyterLab"""
    from retally.publish.lab import open_lab

    open_lab(options.port, not options.no_browser)
    return True


def _diff(options: Namespace) -> bool:
    """list the numbers and verdicts that differ between two runs"""
    from retally.publish.diff import diff

    return diff(options.old, options.new)


def _cite(options: Namespace) -> bool:
    """print a sentence for each claim, and the references"""
    from retally.publish.cite import cite

    extras = _given(options, ("long", "url", "bib"))
    print(cite(options.reports, options.claims, options.format, **extras))
    return True


def _audit(options: Namespace) -> bool:
    """test whether a stated protocol can give a printed table of scores"""
    from retally.evidence.audit.command import audit_file

    print(audit_file(options.file, **_given(options, _AUDIT_OPTIONS)))
    return True


def _data(options: Namespace) -> bool:
    """list the data sets with their licences, or fetch the corpora"""
    from retally.datasets import inventory

    for line in [inventory.listing()] if options.fetch is None else inventory.fetch(options.fetch):
        print(line, flush=True)
    return True


def _init(options: Namespace) -> bool:
    """copy the notebooks and data into a folder of your own"""
    from retally.publish.init import copy_compendium

    copy_compendium(options.folder)
    print(f"Created {options.folder}. In it, run `retally build` or `retally lab`.")
    return True
