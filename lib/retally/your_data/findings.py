"""What a fitted method found in the rows: disputes between databases, or clusters."""

from typing import Any

import pandas as pd

from retally.datasets.dataset import Dataset
from retally.errors import InputError
from retally.readers.account import counted, quoted
from retally.your_data.splits import ids_of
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
    study.private("conflicts", _with_all_ids(disputes, study.data).rename(columns=_spaced), count)
    if len(model.set_aside_):
        study.private("set-aside", model.set_aside_, "The distrusted rows are listed.")
    if len(regions):
        caption = """Where a database's labels disagree with the others'. One is blamed, and loses
            rows, only on evidence that can tell who is wrong; otherwise the region is disputed."""
        table = regions.rename(columns=_spaced)
        shown = table[["database", "where", "labels", "other labels", "evidence", "set aside"]]
        study.report.table("regions", table, caption, shown=shown)

    found = [
        f"""In one region ({region.where}), {region.database} disagrees with {region.against}; """
        + (
            f"it loses {counted(region.set_aside, 'row')}."
            if region.blamed
            else "no side is blamed."
        )
        for region in regions.head(3).itertuples()
    ]
    unsettled = int((disputes["settled_by"] == "nothing").sum())
    if len(disputes):
        found.append(f"{count} Of those, {unsettled:,} could not be settled.")
    if model.trusted is None and (unsettled or not regions["blamed"].all()):
        names = quoted(database_names(study.data, None), most=20)
        found.append(f"If you know whose labels to believe, add -p trusted and one of {names}.")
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


def _with_all_ids(disputes: pd.DataFrame, data: Dataset) -> pd.DataFrame:
    """The id that matched a subject may be its name, and a steward wants its number too."""
    ids, key = ids_of(data), disputes.columns[0]
    if key not in ids:
        return disputes
    others = ids.drop_duplicates(key).set_index(key).reindex(disputes[key]).reset_index()
    return pd.concat([others, disputes.iloc[:, 1:].reset_index(drop=True)], axis=1)


def _spaced(heading: str) -> str:
    """Our own headings in words. A user's id keeps its name."""
    ours = ("kept_label", "settled_by", "other_labels", "set_aside")
    return heading.replace("_", " ") if heading in ours else heading
