"""The study file: its fields, its validation, and the protocols that supply defaults."""

from studies.spec.files import build_spec, dump_spec, load_spec, protocols, revised, spec_data
from studies.spec.study import BASELINE, RESERVED_NAMES, ArmSpec, StudySpec

__all__ = [
    "BASELINE",
    "RESERVED_NAMES",
    "ArmSpec",
    "StudySpec",
    "build_spec",
    "dump_spec",
    "load_spec",
    "protocols",
    "revised",
    "spec_data",
]
