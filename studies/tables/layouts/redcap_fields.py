"""REDCap's conventions, which its dictionary and its export of data share, coming in and going out."""

import re

from studies.tables.reading import plain_name

#: The dictionary's columns: as the API names them, and as the download heads them.
DICTIONARY = {
    "field_name": "Variable / Field Name",
    "form_name": "Form Name",
    "section_header": "Section Header",
    "field_type": "Field Type",
    "field_label": "Field Label",
    "select_choices_or_calculations": "Choices, Calculations, OR Slider Labels",
    "field_note": "Field Note",
    "text_validation_type_or_show_slider_number": "Text Validation Type OR Show Slider Number",
    "text_validation_min": "Text Validation Min",
    "text_validation_max": "Text Validation Max",
    "identifier": "Identifier?",
    "branching_logic": "Branching Logic (Show field only if...)",
    "required_field": "Required Field?",
    "custom_alignment": "Custom Alignment",
    "question_number": "Question Number (surveys only)",
    "matrix_group_name": "Matrix Group Name",
    "matrix_ranking": "Matrix Ranking?",
    "field_annotation": "Field Annotation",
}
#: REDCap's list of reasons why a value is missing.
MISSING_CODES = frozenset("NI INV UNK NASK ASKU NAV MSK NAVU NP QS QI TRC UNC DER PINF NINF OTH".split())  # noqa: SIM905
#: The fields that say what was read and by whom, and so are no questions. The first name is the one that we write.
_ABOUT_THE_READ = {
    "case": "case_id case case_no case_number vignette_id vignette_no vignette_number item_id",
    "arm": "case_arm",
    "variant": "case_variant",
    "rater": "rater rater_id rater_name rater_initials reader reader_id reader_name reviewer reviewer_id reviewer_name "
    "reviewer_initials clinician clinician_id clinician_name annotator assessor abstractor",
    "rater_type": "rater_type",
    "repeat": "read_repeat",
    "purpose": "read_purpose",
    "excluded": "read_excluded",
    "failures": "read_failures",
    "text": "vignette vignette_text case_text case_vignette case_description scenario",
}
OUR_VARIABLES = {role: names.split()[0] for role, names in _ABOUT_THE_READ.items() if role != "text"}
_ROLES = {name: role for role, names in _ABOUT_THE_READ.items() for name in names.split()}


def role_of(name: str) -> str:
    """What a field with this variable name or label says of a read; empty for any other."""
    return _ROLES.get(plain_name(name), "")


def checkbox_column(field: str, code: str) -> str:
    """`signs___1`, and for the code -1, `signs____1`."""
    return f"{field}___{re.sub(r'[^a-z0-9_]', '_', code.lower())}"
