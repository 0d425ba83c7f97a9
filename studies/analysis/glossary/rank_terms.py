"""The glossary's entries for rankings."""

from studies.analysis.glossary.term import Term

TERMS = {
    "top_k_accuracy": Term(
        "Top-k accuracy",
        "How often one read has the right answer among its first k. A tie counts as if put in a random order.",
        "share",
    ),
    "pooled_top_k_accuracy": Term(
        "Top-k accuracy together",
        "How often the clinicians' rankings, merged into one, have the key among their first k.",
        "share",
    ),
    "top_k_accuracy_shift": Term("Shift in top-k accuracy", "The arm's top-k accuracy less its reference's.", "gap"),
    "kendalls_w": Term(
        "Kendall's W",
        "How alike an item's rankings are: 1 where they are the same, and about one over their number by chance.",
    ),
    "first_choice_agreement": Term(
        "Same first choice", "How often two reads of an item put the same option first. A tie counts in part.", "share"
    ),
    "first_choice_alpha": Term(
        "Same first choice, beyond chance",
        "Krippendorff's alpha on the option that each read puts first: 0 is chance, and 1 is perfect.",
        is_reliability=True,
    ),
    "ranked_first": Term("Ranked first", "How often it has the first place. A tie shares that place out.", "share"),
    "mean_rank": Term("Mean place", "Its mean place, from 1. A tie has the mean of the places that it takes.", "score"),
    "ranked_above": Term(
        "Ranked above", "How often the first author is ranked above the second, with a tie as a half.", "share"
    ),
}
