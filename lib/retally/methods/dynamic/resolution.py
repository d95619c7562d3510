"""Our remedy for conflicts: decide which records to believe. The paper's own is not in our text.

1. Each database is judged by the learners of the others. `regions` finds where it is
   contradicted far more often than they are.
2. Where at least two others have records, the odd one out is blamed. Between two alone, the
   blame goes to the one whose labels there fit worse, both with its own learners and with
   learners trained outside the region. If that is not clear, neither is blamed.
3. The blamed database's contradicted records in the region are set aside.
4. Each object keeps the rows of one database, by the number of unsuspected databases that give
   the label, then by the learners' vote.

With no conflict nothing is set aside, so the result is the pooled rows without duplicates.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from retally.methods.dynamic.intersection import Records
from retally.methods.dynamic.regions import MIN_RECORDS, Candidates, Region, Sample
from retally.methods.shared import Flags, Floats, Integers

MAX_REGIONS = 3
"""For each database."""
UNCOVERED = 1e-3
"""The say of a database outside its coverage: it only counts where no other covers."""
CLEAR = 2.0
"""The z at which one of two databases fits clearly worse."""
NOISY = 0.1
"""Labels are noise where their own learners do this much worse than on the whole database."""

Extrapolate = Callable[[Flags, Flags], Integers]
"""From a mask of training records and one of test records to each learner's answers."""


@dataclass(frozen=True)
class Opinions:
    """What each database makes of each object. Arrays start with (databases, objects)."""

    covers: Flags
    answers: Integers
    """Each learner's class; held out where its database holds the object."""
    weights: Floats
    """Each learner's share of its database's vote."""
    best: Flags
    """Which learners have the least local error, the object itself left out."""
    answer: Integers
    """The class that the selected learner gives."""


@dataclass(frozen=True)
class Finding:
    """A region where a database disagrees with the others."""

    source: int
    region: Region
    blamed: bool


@dataclass(frozen=True)
class Resolution:
    """Which records train the final model, which were set aside, and why."""

    kept: Flags
    distrusted: Flags
    findings: list[Finding]


def resolve(
    records: Records, opinions: Opinions, candidates: Candidates, extrapolate: Extrapolate
) -> Resolution:
    """Find unreliable regions one at a time, worst first, then settle each object."""
    source, objects, databases = records.source, records.objects, range(len(records.holds))
    say = np.where(opinions.covers, 1.0, UNCOVERED)
    # A label that another database confirms, or that no other could know, is not in question.
    peers = opinions.covers[:, objects] & records.knows[:, records.labels]
    open_ = (records.disputed | ~records.shared)[objects] & (peers.sum(axis=0) > 1)
    suspect, distrusted = np.zeros((2, len(source)), dtype=bool)
    findings: list[Finding] = []
    while open_.any() and len(findings) < MAX_REGIONS * len(databases):
        samples = [_judged(records, opinions, say, s) for s in databases]
        scans = [candidates.scan(sample.take(open_), len(databases)) for sample in samples]
        found = {s: region for s, region in enumerate(scans) if region}
        if not found:
            break
        accused = max(found, key=lambda s: round(found[s].z, 9))
        region = found[accused]
        inside = open_ & region.inside[objects]
        outside = ~region.inside[objects] & ~distrusted & ~records.disputed[objects]
        blamed = _blame(accused, inside, outside, records, opinions, extrapolate)
        findings.append(Finding(accused if blamed is None else blamed, region, blamed is not None))
        if blamed is None:
            open_ &= ~inside
            continue
        suspect |= inside & (source == blamed)
        distrusted |= inside & (source == blamed) & samples[blamed].wrong
        peers[blamed, region.inside[objects]] = False
        open_ &= ~suspect & (peers.sum(axis=0) > 1)
        say[blamed, region.inside] = UNCOVERED**2

    merit = 2 * records.backers(~suspect) + _vote(records, opinions, say)[0]
    return Resolution(_one_database_each(records, merit, ~distrusted), distrusted, findings)


def _vote(records: Records, opinions: Opinions, say: Floats) -> tuple[Floats, Floats]:
    """For each record, the vote share of its label and that of the best other label.

    A database that lacks a class has no say on records of that class.
    """
    everyone, objects = np.arange(len(records.labels)), records.objects
    votes = np.zeros((len(everyone), records.knows.shape[1]))
    for s, knows in enumerate(records.knows):
        voice = say[s, objects] * knows[records.labels]
        for answer, weight in zip(opinions.answers[s].T, opinions.weights[s].T, strict=True):
            votes[everyone, answer[objects]] += voice * weight[objects]
    votes = (votes / votes.sum(axis=1, keepdims=True).clip(1e-300)).round(9)
    support = votes[everyone, records.labels]
    votes[everyone, records.labels] = 0
    return support, votes.max(axis=1)


def _judged(records: Records, opinions: Opinions, say: Floats, s: int) -> Sample:
    """All records, as judged by the databases other than `s`."""
    support, rival = _vote(records, opinions, say * (np.arange(len(say)) != s)[:, None])
    own, wrong, labels = records.source == s, support < rival, records.labels
    confidence = (np.maximum(support, rival) * 5).astype(np.intp)
    expected = np.bincount(confidence, wrong) / np.bincount(confidence).clip(1)
    mix = (np.bincount(labels, own) + 1) / (np.bincount(labels, ~own) + 1)
    return Sample(records.objects, own, wrong, expected[confidence], np.where(own, 1, mix[labels]))


def _blame(
    accused: int,
    inside: Flags,
    outside: Flags,
    records: Records,
    opinions: Opinions,
    extrapolate: Extrapolate,
) -> int | None:
    """Which database is at fault in a region where `accused` disagrees with the rest."""
    present = np.bincount(records.source[inside], minlength=len(records.holds))
    present[accused] = 0
    if (present >= MIN_RECORDS).sum() > 1:
        return accused
    other = int(present.argmax())
    if present[other] < MIN_RECORDS:
        return accused
    agrees = opinions.answers[records.source, records.objects] == records.labels[:, None]
    source, labels = records.source[inside], records.labels[inside]
    fit = agrees[inside].mean(axis=1)
    if outside.sum() >= len(labels) / 4:
        fit += (extrapolate(outside, inside) == labels[:, None]).mean(axis=1)
    worse, better = sorted((accused, other), key=lambda s: fit[source == s].mean())
    low, high = fit[source == worse], fit[source == better]
    if high.mean() - low.mean() <= CLEAR * np.sqrt(low.var() / len(low) + high.var() / len(high)):
        return None
    # A region overwritten with one label fits perfectly, so that fit only counts against noise.
    overwritten = np.ptp(labels[source == better]) == 0 < np.ptp(labels[source == worse])
    own = records.source == worse
    noisy = agrees[own & inside].mean() < agrees[own].mean() - NOISY
    return None if overwritten and not noisy else worse


def _one_database_each(records: Records, merit: Floats, believed: Flags) -> Flags:
    """Keep each object's believed rows in one database: by merit, then by their number."""
    rows = pd.DataFrame({"object": records.objects, "source": records.source, "merit": merit})
    offers = rows[believed].groupby(["object", "source"])["merit"].agg(["mean", "size"]).round(9)
    ranked = offers.reset_index().sort_values(["mean", "size"], ascending=False, kind="stable")
    best = ranked.drop_duplicates("object")
    winner = np.full(records.holds.shape[1], -1)
    winner[best["object"]] = best["source"]
    return np.asarray(believed & (winner[records.objects] == records.source))
