"""What results become in Python: a few lines of text, HTML for a notebook, and data frames."""

from holist.report.notebook.brief import as_text
from holist.report.notebook.drawing import as_html
from holist.report.notebook.frames import as_frame, results_frame

__all__ = ["as_frame", "as_html", "as_text", "results_frame"]
