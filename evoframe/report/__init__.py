"""Pictures of a result: one HTML page, and the same charts as Matplotlib figures."""

lazy from evoframe.report.figures import (
    plot,
    plot_convergence,
    plot_fit,
    plot_front,
    plot_input,
    plot_residuals,
    plot_rivals,
    plot_tree,
)
lazy from evoframe.report.page import write_report

__all__ = [
    "plot",
    "plot_convergence",
    "plot_fit",
    "plot_front",
    "plot_input",
    "plot_residuals",
    "plot_rivals",
    "plot_tree",
    "write_report",
]
