"""Object-oriented Bayesian networks: write classes, wire instances, flatten them, and ask."""

from pkgutil import extend_path
from typing import TYPE_CHECKING

from oobn._version import __version__ as __version__
from oobn.errors import ImpossibleEvidence, InputError, ModelError, OobnError, TooLarge, WiringError
from oobn.lazy import lazy

if TYPE_CHECKING:
    from oobn.chains import chained
    from oobn.counts import draw_counts
    from oobn.decisions import decision, utility
    from oobn.findings import Codes, Each, Likelihood
    from oobn.flat import FlatNetwork, flatten
    from oobn.inference.limits import limits
    from oobn.measurements import Measurements
    from oobn.network import In, Network, Ports, labelled, member, output, port
    from oobn.nodes import (
        Node,
        beta,
        choose,
        coin,
        constant,
        dirichlet,
        draw,
        function,
        measurement,
        per_row,
        shared,
        table,
    )
    from oobn.queries.policies import Policy, Strategy
    from oobn.queries.posterior import DirichletPosterior, Posterior
    from oobn.states import BOOLEAN, States

# In a checkout, the subpackages classes, render and casework stand beside this folder.
__path__ = extend_path(__path__, __name__)

__all__ = [
    "BOOLEAN", "Codes", "DirichletPosterior", "Each", "FlatNetwork", "ImpossibleEvidence", "In", "InputError",
    "Likelihood", "Measurements", "ModelError", "Network", "Node", "OobnError", "Policy", "Ports",
    "Posterior", "States", "Strategy", "TooLarge", "WiringError", "beta", "chained", "choose", "coin",
    "constant", "decision", "dirichlet", "draw", "draw_counts", "flatten", "function", "labelled", "limits",
    "measurement", "member", "output", "per_row", "port", "shared", "table", "utility",
]  # fmt: skip

# So the command line can catch an interrupt before numpy has loaded.
__getattr__, __dir__ = lazy(globals())
