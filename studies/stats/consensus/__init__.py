"""Consensus rules. A new rule is a module here, and an entry in `RULES`."""

from studies.stats.consensus.average import MEAN, MEDIAN
from studies.stats.consensus.dawid_skene import DAWID_SKENE
from studies.stats.consensus.rule import Ballots, Decisions, Parts, Rule
from studies.stats.consensus.strengths import BRADLEY_TERRY, HIERARCHICAL, MENTAT
from studies.stats.consensus.vote import MAJORITY, SUPERMAJORITY

RULES = {
    rule.name: rule
    for rule in (MAJORITY, SUPERMAJORITY, MEAN, MEDIAN, DAWID_SKENE, BRADLEY_TERRY, HIERARCHICAL, MENTAT)
}

__all__ = ["RULES", "Ballots", "Decisions", "Parts", "Rule"]
