"""The pages of clinicians and adjudicators."""
