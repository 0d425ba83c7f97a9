"""The kinds of derive step: one module each, beside its settings in `spec.steps`."""

from typing import Any

from django.utils.module_loading import import_string

from studies.models import Study
from studies.services.steps.base import Step
from studies.spec.steps import StepSpec

# By name, so that a process loads only the steps that it runs.
STEPS = {
    "gender_swapped": "studies.services.steps.rewrite.RewriteGender",
    "gender_removed": "studies.services.steps.rewrite.RewriteGender",
    "uncertain": "studies.services.steps.rewrite.RewriteText",
    "colorful": "studies.services.steps.rewrite.RewriteText",
    "multiturn": "studies.services.steps.dialogue.Dialogue",
    "summary": "studies.services.steps.rewrite.RewriteText",
    "rewrite": "studies.services.steps.rewrite.RewriteText",
    "replace": "studies.services.steps.replace.ReplaceTerms",
    "typos": "studies.services.steps.typos.AddTypos",
    "demographics": "studies.services.steps.demographics.FillDemographics",
    "verification": "studies.services.steps.verification.Verify",
    "pruned": "studies.services.steps.pruned.Prune",
    "same_content": "studies.services.steps.same_content.AskClinicians",
    "starter_list": "studies.services.steps.template.AddStarterList",
    "template": "studies.services.steps.template.FillTemplate",
    "replies": "studies.services.steps.replies.CollectReplies",
    "written_replies": "studies.services.steps.written_replies.WriteReplies",
}


def step_for(study: Study, spec: StepSpec) -> Step[Any]:
    step: Step[Any] = import_string(STEPS[spec.kind])(study, spec)
    return step
