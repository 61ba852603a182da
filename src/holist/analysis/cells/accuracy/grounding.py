"""How well replies keep to their passages."""

from holist.analysis.cells.sample import Sample


def grounding_details(sample: Sample) -> dict[str, object]:
    return {}


def grounding_notes(sample: Sample) -> list[str]:
    return []
