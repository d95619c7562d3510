"""What a folder of reports shares: the index page, its Markdown twin and the joint ledger."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from retally import paths
from retally.errors import InputError
from retally.publish import checksums, cite, record, seeds
from retally.publish.markup import render
from retally.publish.page import write_page
from retally.publish.replacing import overwrite, write_whole, writing_in

_FINDINGS_START = "<!-- findings: written with the reports -->"
_FINDINGS_END = "<!-- end of findings -->"


def write_pages(reports: Path) -> None:
    """`retally pages`: render every page anew. A report of an earlier format keeps its own."""
    if not any(reports.glob("*")):
        raise InputError(f"There are no reports in {reports}; `retally build` makes them.")
    with writing_in(reports):
        try:
            for folder in record.report_folders(reports).values():
                if record.read_record(folder)["format"] == record.FORMAT:
                    write_page(folder, reports)
        finally:
            write_site(reports)


def write_site(out: Path) -> None:
    """Write the shared files from whichever reports `out` holds."""
    reports = [_read(folder) for folder in record.report_folders(out).values()]
    if not reports:
        return
    # The strongest evidence first: papers that can be checked against their own numbers.
    reports.sort(
        key=lambda report: (
            -sum(c["unit"] == "share" and bool(c["printed"]) for c in report["claims"])
        )
    )
    texts = {name: render(name, reports=reports) for name in ("index.html", "README.md")}
    texts["claims.csv"] = _ledger(reports)
    written = {}
    with suppress(InputError):
        written = record.read_record(out, record.SITE_RECORD)["files"]
    for name, text in texts.items():
        overwrite(out / name, text, written.get(name))
    files = [out / name for name in texts] + [each["folder"] / record.RECORD for each in reports]
    site = {"format": record.FORMAT, "files": checksums.of_outputs(out, files)}
    write_whole(out / record.SITE_RECORD, record.as_json(site))
    is_replication = all(each["run"]["standing"] == record.REPLICATION for each in reports)
    if is_replication and out.resolve() == paths.reports().resolve():
        findings = render("findings.md", reports=reports, folder=f"{out.name}/")
        _update_readme(paths.root() / "README.md", findings)


def _read(folder: Path) -> dict[str, Any]:
    claims = seeds.claims_with_seeds(folder, folder.parent)
    return {"folder": folder, "run": record.read_record(folder), "claims": claims}


def _update_readme(readme: Path, findings: str) -> None:
    """Put the findings between the two marks of the compendium's own README, if it has them."""
    text = readme.read_bytes().decode(errors="surrogateescape") if readme.is_file() else ""
    before, start, rest = text.partition(_FINDINGS_START)
    _, end, after = rest.partition(_FINDINGS_END)
    if start and end and (new := f"{before}{start}\n\n{findings}\n{end}{after}") != text:
        readme.write_bytes(new.encode(errors="surrogateescape"))


def _ledger(reports: list[dict[str, Any]]) -> str:
    rows = [
        claim
        | {name: report["run"][name] for name in ("standing", "fingerprint")}
        | {"anchor": cite.location(claim)}
        for report in reports
        for claim in report["claims"]
    ]
    columns = ["id", "paper", "claim", "printed", "ours", "low", "high", "verdict", "basis"]
    names = dict.fromkeys([*columns, *(name for row in rows for name in row)])
    return record.as_csv(rows, list(names))
