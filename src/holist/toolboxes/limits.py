"""What no toolbox goes beyond."""

from holist.core.agents import ToolResult

START_SECONDS = 120.0
"""To import a file of tools, or for a server to list its own."""
MOST_RESULT = 1_000_000
"""Characters of a result that are kept, whatever `--max-result` says."""
MOST_ERROR = 1_000
MOST_STATE = 1_000_000
"""Characters of JSON. A copy is stored for each call that changes it."""


def bounded(text: str, is_error: bool = False, state: str | None = None) -> ToolResult:
    # Half of a surrogate pair could be neither tokenised nor sent.
    kept = text[:MOST_RESULT].encode(errors="replace").decode()
    return ToolResult(kept, is_error, state, dropped=len(text) - len(kept))


def fault(text: str) -> ToolResult:
    return bounded(text if len(text) <= MOST_ERROR else f"{text[:MOST_ERROR]}...", is_error=True)


def timed_out(seconds: float) -> ToolResult:
    return fault(f"The tool was stopped: it took over {seconds:g} s.")
