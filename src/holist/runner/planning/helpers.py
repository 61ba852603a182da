"""What a plan records of a model that helps: a judge, a reader or a simulated user."""

from holist.core.judging import Judge
from holist.core.models.backend import ModelInfo


def as_helper(info: ModelInfo) -> Judge:
    return Judge(info.label, info.identity, info.capabilities.chat)


def signed(info: ModelInfo) -> str:
    """Its name in a recipe."""
    return f"{info.name}@{info.identity[:12]}"
