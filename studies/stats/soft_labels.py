"""Stated probabilities against a label that is itself a probability for each option. Both are reads by options."""

import numpy as np

from studies.stats.votes import Floats

#: An endpoint lists only its likeliest tokens, so an option that it leaves out is unlikely, not impossible.
FLOOR = 1e-6


def cross_entropy(stated: Floats, label: Floats) -> Floats:
    """−Σ label × ln stated, in nats. It is least, at the label's own entropy, where the two are equal."""
    return np.asarray(-(label * np.log(np.maximum(stated, FLOOR))).sum(axis=1))


def brier(stated: Floats, label: Floats) -> Floats:
    """Σ (stated − label)² over the options, from 0 to 2 (Brier, 1950)."""
    return np.asarray(((stated - label) ** 2).sum(axis=1))
