"""What a modeller asks next: how an answer depends on the numbers, its formula, and estimates from cases."""

from typing import TYPE_CHECKING

from oobn.lazy import lazy

if TYPE_CHECKING:
    from oobn.analysis.fit import Fit
    from oobn.analysis.formulas.networks import formula
    from oobn.analysis.learning_parameters import learn_parameters
    from oobn.analysis.learning_tables import learn_tables
    from oobn.analysis.named import parameters, with_parameters
    from oobn.analysis.questions import NetworkSensitivity, sensitivity
    from oobn.analysis.results import Bar, Entry, Estimate, Formula, Parameter, Running, Sweep, Tornado
    from oobn.analysis.running import running_ratio
    from oobn.analysis.slopes import Derivatives, derivatives
    from oobn.analysis.varying import Sensitivity

__all__ = [
    "Bar", "Derivatives", "Entry", "Estimate", "Fit", "Formula", "NetworkSensitivity", "Parameter", "Running",
    "Sensitivity", "Sweep", "Tornado", "derivatives", "formula", "learn_parameters", "learn_tables",
    "parameters", "running_ratio", "sensitivity", "with_parameters",
]  # fmt: skip

__getattr__, __dir__ = lazy(globals())
