"""Other published ways to use a pool, as DESlib defines them, on the record of a fitted model.

OLA and LCA are from Woods, Kegelmeyer and Bowyer (1997), and the two KNORA rules from Ko, Sabourin
and Britto (2008).
"""

from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from retally.methods.shared import tally


def rival_answers(model: Any, y: Any, X: Any, n_neighbors: int = 7) -> pd.DataFrame:
    """Each rule's class for the queries `X`, from a `DynamicIntegrationClassifier` fitted to `y`.

    - vote: the class that most learners give. It looks at no neighbour.
    - OLA: the learner that is right about the most neighbours.
    - LCA: the learner with the best accuracy on the neighbours of the class that it gives.
    - KNORA-U: a vote in which a learner counts once for each neighbour that it is right about.
    - KNORA-E: a vote of the learners that are right about the longest run of nearest neighbours.

    Tied learners go by their error overall, and so does a tie in the plain vote. A tie in a KNORA
    vote goes to the first class. Seven neighbours is DESlib's default.
    """
    why = copy(model).set_params(n_neighbors=n_neighbors).explain(X)
    best_first = np.argsort(model.global_errors_, kind="stable")
    said = np.searchsorted(model.classes_, why.answers.to_numpy()[:, best_first])
    labels = np.searchsorted(model.classes_, np.asarray(y))[why.neighbours]
    # These two are (queries, neighbours, learners).
    right = model.performance_[:, best_first][why.neighbours] == 0
    of_class = labels[:, :, None] == said[:, None, :]

    def by_best(competence: Any) -> Any:
        return said[np.arange(len(said)), competence.argmax(axis=1)]

    def by_vote(votes: Any) -> Any:
        nobody = ~votes.any(axis=1, keepdims=True)
        return tally(said, len(model.classes_), votes + nobody).argmax(axis=1)

    run = right.cumprod(axis=1).sum(axis=1)
    chosen = {
        "vote": by_best((said[:, :, None] == said[:, None, :]).sum(axis=2)),
        "OLA": by_best(right.sum(axis=1)),
        "LCA": by_best((right & of_class).sum(axis=1) / of_class.sum(axis=1).clip(1)),
        "KNORA-U": by_vote(right.sum(axis=1)),
        "KNORA-E": by_vote(run == run.max(axis=1, keepdims=True)),
    }
    return pd.DataFrame({rule: model.classes_[c] for rule, c in chosen.items()}, why.answers.index)
