"""Pictures and pages: nested diagrams, pedigree charts, plots and reports. Each loads on first use."""

from typing import TYPE_CHECKING

from oobn.lazy import lazy

if TYPE_CHECKING:
    from oobn.render.charts.analyses import running_plot, sweep_plot, tornado_plot
    from oobn.render.charts.pedigrees import pedigree_chart
    from oobn.render.charts.plots import distribution_plot, locus_plot, theta_plot
    from oobn.render.diagrams.diagram import Diagram, diagram, together
    from oobn.render.document.content import Bullets, Facts, Figure, Paragraph, Section, Table
    from oobn.render.document.report import Report
    from oobn.render.picture import Picture

__all__ = [
    "Bullets", "Diagram", "Facts", "Figure", "Paragraph", "Picture", "Report", "Section", "Table", "diagram",
    "distribution_plot", "locus_plot", "pedigree_chart", "running_plot", "sweep_plot", "theta_plot",
    "together", "tornado_plot",
]  # fmt: skip

__getattr__, __dir__ = lazy(globals())
