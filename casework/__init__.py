"""Cases from laboratory files: `read_case(path).evaluate()`, or `make_case(...)` for data in memory."""

from typing import TYPE_CHECKING

from oobn.lazy import lazy

if TYPE_CHECKING:
    from oobn.casework.analysis.formulas import locus_formulas
    from oobn.casework.analysis.sensitivity import case_sensitivity
    from oobn.casework.batch.batch import read_batch
    from oobn.casework.batch.outcomes import evaluate_batch
    from oobn.casework.batch.output import save_batch
    from oobn.casework.building.make import make_case
    from oobn.casework.case import Case, Result
    from oobn.casework.case_evidence import CaseEvidence
    from oobn.casework.casefile.lineages import HaplotypeSettings
    from oobn.casework.casefile.mixture import MixtureSettings
    from oobn.casework.casefile.peaks import PeakSettings
    from oobn.casework.casefile.read import read_case
    from oobn.casework.casefile.settings import Group
    from oobn.casework.dvi import Incident, Relatives, Screening, make_incident, read_incident, relate
    from oobn.casework.explorer import explore
    from oobn.casework.reporting.case import make_report
    from oobn.casework.reporting.client import client_report
    from oobn.casework.reporting.network import network_report
    from oobn.casework.reporting.scale import SWGDAM, VerbalScale
    from oobn.casework.reporting.wording import Wording
    from oobn.casework.simulation.simulate import next_relatives, simulate

__all__ = [
    "SWGDAM", "Case", "CaseEvidence", "Group", "HaplotypeSettings", "Incident", "MixtureSettings",
    "PeakSettings", "Relatives", "Result", "Screening", "VerbalScale", "Wording", "case_sensitivity",
    "client_report", "evaluate_batch", "explore", "locus_formulas", "make_case", "make_incident",
    "make_report", "network_report", "next_relatives", "read_batch", "read_case", "read_incident", "relate",
    "save_batch", "simulate",
]  # fmt: skip

__getattr__, __dir__ = lazy(globals())
