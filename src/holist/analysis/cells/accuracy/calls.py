"""Why tool calls were wrong."""

from holist.analysis.cells.sample import Sample


def calls_details(sample: Sample) -> dict[str, object]:
    return {}


def calls_notes(sample: Sample) -> list[str]:
    return []
