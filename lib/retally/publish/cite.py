"""One accurate sentence about a claim, and the references to go with it."""

from pathlib import Path
from typing import Any

from retally.errors import InputError
from retally.escape import for_latex, for_markdown
from retally.publish import record, seeds
from retally.publish.record import Record
from retally.suggest import suggestion

_BASES = {
    "same data": "on the same data",
    "substitute data": "on substitute data",
    "printed numbers": "on the paper's printed numbers",
    "our reconstruction": "on its own reconstruction of the method",
    "by construction": "by construction, in a scenario of its own making",
}


def cite(reports: Path, claim_id: str, style: str = "text") -> str:
    """The sentence for a claim, as "text", "markdown" or "latex" with BibTeX."""
    folder, claim = _find(reports, claim_id)
    run = record.read_record(folder)
    if any(record.altered(folder, {"claims.csv": run["files"]["claims.csv"]})):
        raise InputError(f"{folder / 'claims.csv'} was altered after the run: build it again.")
    text, anchor = sentence(run, claim), location(claim)
    if style == "markdown":
        linked = for_markdown(text).replace(anchor, f"[{anchor}]({anchor})")
        return f"{linked}\n\n{for_markdown(reference(run['paper']))}"
    if style == "latex":
        keys = f"{_paper_key(run)},{_report_key(run)}"
        return f"{for_latex(text.removesuffix('.'))}~\\cite{{{keys}}}.\n\n{bibtex(run)}"
    return f"{text}\n\n{reference(run['paper'])}"


def sentence(run: Record, claim: dict[str, str]) -> str:
    """What was found, with its numbers, its basis, its limits and where to check it."""
    caveat, tested = record.caveat(run), claim["verdict"] != "not testable"
    statistic = claim["statistic"].removesuffix(".")
    notes = [f"Statistic: {statistic}" if tested else f"Basis: {claim['basis']}"]
    if claim["low"] != claim["high"]:
        notes.append("95% intervals")
    if claim["timing"] == "True":
        notes.append(f"timed on {run['hardware']['cores']} cores")
    if claim["same_at_seeds"] and tested:
        notes.append(f"the same at {claim['same_at_seeds']} seeds")
    if claim["other_readings"]:
        notes.append(f"other readings: {claim['other_readings']}")
    notes += [f"fingerprint {run['fingerprint']}", location(claim)]
    finding = claim["finding"].removesuffix(".")
    return (
        f"{f'In {caveat}, ' if caveat else ''}retally {run['versions']['retally']} finds the claim "
        f"of {short_reference(run['paper'])} that {claim['claim']} to be {claim['verdict']}"
        f"{', though unsettled,' if claim['unsettled'] == 'True' else ''}"
        f"{' ' + _BASES[claim['basis']] if tested else ''}: {finding} [{'; '.join(notes)}]."
    )


def anchor_of(claim: dict[str, str]) -> str:
    """A claim's place on its page."""
    return f"claim-{claim['id'].partition('.')[2]}"


def location(claim: dict[str, str]) -> str:
    """A claim's address, from the folder of reports."""
    return f"{claim['paper']}/index.html#{anchor_of(claim)}"


def short_reference(paper: dict[str, Any]) -> str:
    """Authors and year, as far as they are known; otherwise the title."""
    if paper.get("cited_as"):
        return str(paper["cited_as"])
    fields = paper["reference"]
    names = [each.partition(",")[0] for each in fields.get("author", "").split(" and ") if each]
    who = f"{names[0]} et al." if len(names) > 2 else " and ".join(names) or f"“{fields['title']}”"
    return who + (f" ({fields['year']})" if "year" in fields else "")


def reference(paper: dict[str, Any]) -> str:
    """The paper's reference as one line."""
    fields = paper["reference"]
    authors = (each.split(", ") for each in fields.get("author", "").split(" and "))
    issue = f"{fields.get('volume', '')}" + (f"({fields['number']})" if "number" in fields else "")
    venue = [f"{fields.get('journal', fields.get('booktitle', ''))} {issue}".strip()]
    venue += [str(fields.get(name, "")).replace("--", "–") for name in ("pages", "year")]
    pieces = [", ".join(" ".join(reversed(name)) for name in authors), fields["title"]]
    pieces += [", ".join(filter(None, venue)), fields.get("note", "").removesuffix(".")]
    pieces += [f"doi:{fields['doi']}" if "doi" in fields else ""]
    return ". ".join(filter(None, pieces)) + "."


def bibtex(run: Record) -> str:
    """Entries for the paper and for this report."""
    fields = dict(run["paper"]["reference"])
    caveat = record.caveat(run)
    report = {
        "author": "{The retally contributors}",
        "title": f"retally: report on “{fields['title']}”",
        "note": f"Version {run['versions']['retally']}, fingerprint {run['fingerprint']}"
        + (f"; {caveat}" if caveat else ""),
    }
    if "author" not in fields:
        fields["key"] = fields["title"]  # BibTeX sorts by this when there is no author.
    paper = _entry(fields.pop("type"), _paper_key(run), fields)
    return f"{paper}\n{_entry('misc', _report_key(run), report)}"


def _entry(kind: str, key: str, fields: dict[str, Any]) -> str:
    def value(name: str) -> str:
        text = str(fields[name])
        if name in ("author", "doi"):
            return text
        return f"{{{for_latex(text)}}}" if name == "title" else for_latex(text)

    return (
        f"@{kind}{{{key},\n" + "".join(f"  {name} = {{{value(name)}}},\n" for name in fields) + "}"
    )


def _paper_key(run: Record) -> str:
    return f"{run['paper']['key']}-paper"


def _report_key(run: Record) -> str:
    return f"retally-{run['paper']['key']}-{run['fingerprint']}"


def _find(reports: Path, claim_id: str) -> tuple[Path, dict[str, str]]:
    folders = record.chosen_reports(reports).values()
    claims = {r["id"]: (f, r) for f in folders for r in seeds.claims_with_seeds(f, f.parent)}
    if not claims:
        raise InputError(f"There are no verdicts in {reports}; `retally build` makes them.")
    matches = [id_ for id_ in claims if claim_id in (id_, id_.partition(".")[2])]
    if len(matches) != 1:
        hint = suggestion(claim_id, matches or claims)
        raise InputError(f"No single claim is called {claim_id!r}. {hint}")
    return claims[matches[0]]
