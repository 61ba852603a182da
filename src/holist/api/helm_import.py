"""The first name of `import_results`."""

from holist.api.other_tools import import_results as import_helm

__all__ = ["import_helm"]
