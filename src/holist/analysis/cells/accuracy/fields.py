"""Each field of the extracted records."""

from holist.analysis.cells.sample import Sample


def fields_details(sample: Sample) -> dict[str, object]:
    return {}


def fields_notes(sample: Sample) -> list[str]:
    return []
