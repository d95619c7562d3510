"""How differently an ensemble's members err."""

import numpy as np

from retally.methods.shared import Flags


def diversity(right: Flags) -> dict[str, float]:
    """Measure an ensemble from which rows each member got `right`, as (networks, rows).

    Disagreement, double fault and Yule's Q (Kuncheva and Whitaker 2003) come from one 2 x 2 table
    pooled over all two-member combinations, since a small fold leaves many a single one empty.
    The last two figures are how often a member's mistake is put right by its partner, and by
    any one other network. With no mistakes, Q is 1 and both are 1.
    """
    hits, misses = right.astype(np.int64), (~right).astype(np.int64)
    members = np.arange(len(right))
    others, partners = members[:, None] != members, members[:, None] == members ^ 1
    rescues = misses @ hits.T
    both, neither = (hits @ hits.T)[others].sum(), (misses @ misses.T)[others].sum()
    one, mistakes = rescues[others].sum(), misses.sum()
    total, concordant, discordant = both + neither + 2 * one, float(both) * neither, float(one) ** 2
    strangers = mistakes * (len(right) - 2)
    return {
        "disagreement": 2 * one / total,
        "double fault": neither / total,
        "Q": (concordant - discordant) / (concordant + discordant) if one else 1.0,
        "covered by partner": rescues[partners].sum() / mistakes if mistakes else 1.0,
        "covered by another": rescues[others & ~partners].sum() / strangers if strangers else 1.0,
    }
