"""What a fitted method found in the rows: disputes between databases, or clusters."""

from typing import Any

import pandas as pd

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.your_data.study import Study


def database_names(data: Dataset, trusted: str | None) -> list[str]:
    """The databases, of which `trusted` must be one if it is given."""
    names = [] if data.database is None else list(data.database.unique())
    if trusted is not None and trusted not in names:
        known = f"one of {quoted(names, most=20)}" if names else "left out for one database"
        raise InputError(f"trusted must be {known}, not {trusted!r}.")
    return names


def show_disputes(study: Study, model: Any) -> None:
    """Sum up a fitted `MultiDatabaseClassifier`. Its lists of single rows go to private files."""
    disputes, regions = model.disputes_, model.regions_
    means = (
        f"by {model.key_!r}"
        if model.key_
        else "by identical features, where chance cannot explain that"
    )
    copies = int((~model.kept_ & ~model.distrusted_).sum())
    study.report.say(
        f"""Rows of different databases are matched {means}. The method learns from
        {model.kept_.sum():,} of {len(model.kept_):,} rows: it drops {copies:,} whose subject it
        has from another database, and {model.distrusted_.sum():,} that it distrusts. The other
        models learn from all rows, and every model is scored on the labels as given."""
    )
    count = f"Subjects whose label differs between databases: {len(disputes):,}."
    study.private("conflicts", disputes.rename(columns=_spaced), count)
    if len(model.set_aside_):
        study.private("set-aside", model.set_aside_, "The distrusted rows are listed.")
    if len(regions):
        caption = """Where a database's labels disagree with the others'. One is blamed, and loses
            rows, only on evidence that can tell who is wrong; otherwise the region is disputed."""
        study.report.table("regions", regions.rename(columns=_spaced), caption, digits=1)

    found = [
        f"The labels of {region.database!r} disagree with those of {region.against} where "
        f"{region.where}: "
        + (
            f"{counted(region.set_aside, 'row')} set aside."
            if region.blamed
            else "nothing tells who is right."
        )
        for region in regions.head(3).itertuples()
    ]
    unsettled = int((disputes["settled_by"] == "nothing").sum())
    if len(disputes):
        found.append(f"{count} For {unsettled:,}, nothing tells which is right. See conflicts.csv.")
    if model.trusted is None and (unsettled or not regions["blamed"].all()):
        found.append("If you know whose labels to believe, run again with -p trusted NAME.")
    if found:
        study.warn(" ".join(found), lead="The databases disagree.")


def show_clusters(study: Study, pipeline: Any) -> pd.Series:
    """Sum up the clusters of a `DiscoveryPipeline` that had no target; give each row's."""
    clusterer = pipeline.clusterer_
    cluster = pd.Series(clusterer.predict(pipeline.fill_.transform(study.data.X)), name="cluster")
    study.advise(
        f"Found {counted(cluster.nunique(), 'cluster')}.",
        f"""The best silhouette is {max(clusterer.silhouettes_.values(), default=0):.2f}, where 1 is
        wholly apart and 0 is no structure. A cluster is a pattern in the table, and need not be
        the outcome that you care about.""",
    )
    sizes = cluster.value_counts().sort_index().rename("rows").to_frame()
    study.report.table("clusters", sizes, "The clusters.")
    members = pd.concat([study.data.origin, cluster], axis=1)
    study.private("members", members, "Each row has its cluster.")
    return cluster


def _spaced(heading: str) -> str:
    """Our own headings in words. A user's id keeps its name."""
    ours = ("kept_label", "settled_by", "other_labels", "set_aside")
    return heading.replace("_", " ") if heading in ours else heading
