"""`retally cite`: one sentence about a claim that stands alone, and its references."""

import re
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote, urlsplit

import yaml

from retally import paths
from retally.errors import InputError
from retally.escape import for_latex, for_markdown
from retally.publish import record, references, seeds
from retally.publish.record import Record, Row
from retally.suggest import suggestion

_STUDIES = {
    "same data": "replication of {} on the same data",
    "substitute data": "replication of {} on substitute data",
    "printed numbers": "check of the numbers printed for {}",
    "our reconstruction": "reconstruction of {}",
    "by construction": "reconstruction of {}",
}
_OUTCOMES = {
    "supported": "supported {}",
    "contradicted": "contradicted {}",
    "negligible": "found {} negligible at best",
    "inconclusive": "was inconclusive on {}",
    "not testable": "found {} not testable",
}


def cite(
    reports: Path,
    claim_ids: Sequence[str],
    style: str = "text",
    *,
    long: bool = False,
    url: str | None = None,
    bib: Path | None = None,
) -> str:
    """A paragraph for each claim, as "text", "markdown" or "latex", and then the references."""
    site, paragraphs = address(reports, url), []
    works: dict[str, Record] = {}
    for folder, claim in _find(reports, claim_ids):
        run = record.read_record(folder)
        own = references.works(run, site)
        link = site and site + quote(location(claim), safe="/#")
        more = provenance(run, claim) if long else ""
        paragraphs.append(_styled(sentence(run, claim), more, link, list(own), style))
        works |= own
    if bib:
        references.add_to_bib(bib, works)
    if style == "latex":
        return "\n\n".join(paragraphs if bib else [*paragraphs, references.bibtex(works)])
    lines = (references.reference(fields) for fields in works.values())
    return "\n\n".join([*paragraphs, *map(for_markdown if style == "markdown" else str, lines)])


def sentence(run: Record, claim: Row) -> str:
    """What was tested, on what, and what came out, with the caveats that change its meaning."""
    paper, tested = run["paper"], claim["verdict"] != "not testable"
    method = paper.get("method") or f"“{paper['name']}”"
    study = _STUDIES[claim["basis"]] if tested else "review of {}"
    text = f"retally {study.format(f'{method} ({references.short_reference(paper)})')} "
    text += _OUTCOMES[claim["verdict"]].format(claim["gist"])
    if claim["basis"] == "by construction" and tested:
        text += ", by construction"
    if claim["unsettled"] == "True":
        text += f", though at only {claim['same_at_seeds']} seeds"
    finding = claim.get("brief") or claim["finding"]
    finding = re.sub(r"\((?=[+-]?[\d.]+ to )", "(95% CI ", finding, count=1)
    finding = re.sub(r"(?<=\d) points\b", " percentage points", finding, count=1)
    finding = re.sub(r"^(The|A|An|It|No)\b", lambda word: word[0].lower(), finding)
    opening = f"In {caveat}, the" if (caveat := record.caveat(run)) else "The"
    return f"{opening} {text}: {finding.removesuffix('.')}."


def provenance(run: Record, claim: Row) -> str:
    """How a verdict was reached, how firm it is, and which run it comes from."""
    notes = [f"The paper says that {claim['claim']} ({claim['where']})."]
    if claim["verdict"] != "not testable":
        notes += [f"Measured: {claim['statistic']}", claim["rule"]]
        if claim["timing"] == "True":
            notes.append(f"It was timed on {run['hardware']['cores']} cores.")
        if claim["same_at_seeds"]:
            notes.append(f"The verdict is the same at {claim['same_at_seeds']} seeds.")
        if claim["other_readings"]:
            notes.append(f"Other ways to test it: {claim['other_readings']}.")
    notes += [run["paper"]["available"], "The authors were not contacted."]
    version = run["versions"]["retally"]
    notes.append(f"Claim {claim['id']} of retally {version}, fingerprint {run['fingerprint']}.")
    return " ".join(notes)


def address(reports: Path, url: str | None = None) -> str:
    """Where `reports` is hosted, ending in "/". CITATION.cff speaks for the compendium's own."""
    file = paths.root() / "CITATION.cff"
    if url is None and file.is_file() and reports.resolve() == paths.reports().resolve():
        try:
            url = yaml.safe_load(file.read_bytes()).get("url")
        except (yaml.YAMLError, AttributeError):
            raise InputError(f"{file} is damaged: it cannot be read as YAML.") from None
    if not url:
        return ""
    parts = urlsplit(str(url))
    if parts.scheme not in ("http", "https") or not parts.netloc:
        raise InputError(f"The address {url!r} must start with https:// or http://.")
    folder = parts.path.removesuffix(record.PAGE).rstrip("/")
    return quote(f"{parts.scheme}://{parts.netloc}{folder}/", safe=":/%[]")


def anchor_of(claim: Row) -> str:
    """A claim's place on its page."""
    return f"claim-{claim['id'].partition('.')[2]}"


def location(claim: Row) -> str:
    """A claim's address, from the folder of reports."""
    return f"{claim['paper']}/{record.PAGE}#{anchor_of(claim)}"


def _styled(text: str, more: str, link: str, keys: list[str], style: str) -> str:
    if style == "latex":
        body = for_latex(re.sub(r"(?<![\w)])-(?=\d)", "−", text.removesuffix(".")))
        # Typewriter text with places to break needs no package, as \url would.
        breakable = re.sub(r"(?<!:)(?<!:/)(/|-)", r"\1\\allowbreak{}", for_latex(link))
        footnote = rf"\footnote{{\raggedright\texttt{{{breakable}}}}}" if link else ""
        return f"{body}~\\cite{{{','.join(keys)}}}.{footnote} {for_latex(more)}".strip()
    if style == "markdown":
        text, more = for_markdown(text), for_markdown(more)
        return f"{text.replace('retally', f'[retally]({link})', bool(link))} {more}".strip()
    return " ".join(filter(None, [text, more, link]))


def _find(reports: Path, claim_ids: Sequence[str]) -> list[tuple[Path, Row]]:
    folders = record.chosen_reports(reports).values()
    claims = {r["id"]: (f, r) for f in folders for r in seeds.claims_with_seeds(f, f.parent)}
    if not claims:
        raise InputError(f"There are no verdicts in {reports}; `retally build` makes them.")
    found = {}
    for wanted in claim_ids:
        matches = [id_ for id_ in claims if wanted in (id_, id_.partition(".")[2])]
        if len(matches) != 1:
            hint = suggestion(wanted, matches or claims)
            raise InputError(f"No single claim is called {wanted!r}. {hint}")
        folder, _ = found[matches[0]] = claims[matches[0]]
        written = record.read_record(folder)["files"]["claims.csv"]
        if any(record.altered(folder, {"claims.csv": written})):
            raise InputError(f"{folder / 'claims.csv'} was altered after the run: build it again.")
    return list(found.values())
