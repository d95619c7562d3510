"""Our remedy for conflicts: decide which records to believe. The paper's own is not in our text.

1. Each database is judged by the learners of the others. `regions` finds where it is
   contradicted far more often than they are. That shows a disagreement, but not who is wrong.
2. A trusted database is right. Where at least two others have records, the odd one out is wrong.
   Between two alone, learners trained outside the region say how its labels should vary. One side
   is wrong only if its labels vary with no likeness to that, while the other's clearly follow it.
   Otherwise the region is disputed.
3. A blamed database's contradicted records in the region are set aside.
4. An object's label is the trusted database's, or else that of the most unsuspected databases.
   A tie keeps both labels.

With no conflict nothing is set aside, so the result is the pooled rows without duplicates.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from retally.methods.dynamic.intersection import Records
from retally.methods.dynamic.regions import MIN_RECORDS, Candidates, Region, Sample
from retally.methods.shared import Flags, Floats, Integers, tally

MAX_REGIONS = 3
"""For each database."""
UNCOVERED = 1e-3
"""The say of a database outside its coverage: it only counts where no other covers."""
CLEAR = 3.0
"""The z at which labels clearly follow what is expected of them."""
MIXED = 0.85
"""Labels vary enough to show a pattern if at most this share of them are of one class."""

EVIDENCE = {
    "trusted": "it disagrees with the trusted database",
    "majority": "it is the odd one out",
    "pattern": "its labels break a pattern that holds outside the region and in the other database",
    "none": "disputed: nothing in the data tells which side is right",
}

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
    against: list[int]
    region: Region
    evidence: str
    """A key of `EVIDENCE`."""


@dataclass(frozen=True)
class Resolution:
    """Which records train the final model, which were set aside, and why."""

    kept: Flags
    distrusted: Flags
    findings: list[Finding]
    settled_by: NDArray[np.str_]
    """For each object, what would settle a dispute on its label."""


def resolve(
    records: Records,
    opinions: Opinions,
    candidates: Candidates,
    extrapolate: Extrapolate,
    trusted: int | None,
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
        blamed, evidence = _blame(accused, trusted, inside, outside, records, extrapolate)
        others = [s for s in np.unique(source[inside]).tolist() if s not in (blamed or [accused])]
        findings += [Finding(s, others, region, evidence) for s in blamed or [accused]]
        if not blamed:
            open_ &= ~inside
        say[np.ix_(np.isin(databases, blamed), region.inside)] = UNCOVERED**2
        for s in blamed:
            suspect |= inside & (source == s)
            distrusted |= inside & (source == s) & _judged(records, opinions, say, s).wrong
            peers[s, region.inside[objects]] = False
        open_ &= ~suspect & (peers.sum(axis=0) > 1)

    kept, settled_by = _settle(records, source == trusted, suspect, distrusted)
    return Resolution(kept, distrusted, findings, settled_by)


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
    trusted: int | None,
    inside: Flags,
    outside: Flags,
    records: Records,
    extrapolate: Extrapolate,
) -> tuple[list[int], str]:
    """Who is at fault in a region where `accused` disagrees with the rest, and on what evidence."""
    present = np.bincount(records.source[inside], minlength=len(records.holds))
    witnesses = [s for s in np.flatnonzero(present >= MIN_RECORDS).tolist() if s != accused]
    if accused == trusted:
        return [s for s in np.flatnonzero(present).tolist() if s != accused], "trusted"
    if trusted in witnesses:
        return [accused], "trusted"
    if len(witnesses) > 1:
        return [accused], "majority"
    if witnesses and outside.sum() >= inside.sum() / 4:
        answers, source = extrapolate(outside, inside), records.source[inside]
        sides, labels = [accused, *witnesses], records.labels[inside]
        z = np.array([_association(answers[source == s], labels[source == s]) for s in sides])
        worse = sides[z.argmin()]
        # One class throughout may be an overwritten region, or simply the truth.
        mixed = np.bincount(labels[source == worse]).max() <= MIXED * present[worse]
        if mixed and z.min() <= 0 and z.max() >= CLEAR:
            return [worse], "pattern"
    return [], "none"


def _association(answers: Integers, labels: Integers) -> float:
    """As a z, how much more often `answers` give each record's label than they would if shuffled.

    Plain agreement would favour a region overwritten with the commonest class, which scores 0 here.
    """
    n_classes = max(answers.max(), labels.max()) + 1
    votes, truth = tally(answers, n_classes, np.ones(answers.shape)), np.eye(n_classes)[labels]
    votes, truth = votes - votes.mean(axis=0), truth - truth.mean(axis=0)
    variance = ((votes.T @ votes) * (truth.T @ truth)).sum() / max(len(labels) - 1, 1)
    return float((votes * truth).sum() / np.sqrt(variance + 1e-9))


def _settle(
    records: Records, trusted: Flags, suspect: Flags, distrusted: Flags
) -> tuple[Flags, NDArray[np.str_]]:
    """The records to keep, each statement from one database, and what decided for each object."""
    objects, source = records.objects, records.source

    def best(merit: Integers) -> Flags:
        """The records of each object's best databases: several, if they tie."""
        offer = pd.Series(merit).groupby([objects, source]).transform("max")
        return np.asarray(offer == offer.groupby(objects).transform("max"))

    def any_of_object(flags: Flags) -> Flags:
        return np.bincount(objects, flags) > 0

    merit = np.where(trusted, len(records.holds) + 1, records.backers(~suspect))
    believed = best(merit) & ~distrusted
    # Of the databases that make a statement, the first with the most rows of it is kept.
    rows = pd.Series(believed).groupby([records.statements, source]).transform("sum")
    rank = rows * len(records.holds) - source
    kept = believed & np.asarray(rank == rank.groupby(records.statements).transform("max"))

    reasons = {
        "trusted": any_of_object(trusted),
        "nothing": records.disputed_among(believed),
        "blame": any_of_object(suspect),
    }
    return kept, np.select(list(reasons.values()), list(reasons), "majority")
