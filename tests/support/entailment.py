"""A stand-in for the entailment model behind faithfulness, so that tests load no real one."""

import pytest

from holist.annotators import support
from holist.annotators.pretrained import Chances


class Undecided:
    """It finds nothing entailed and nothing contradicted, so that shared words decide."""

    def __init__(self, name, example, quick):
        self.identity = f"undecided {name}"

    def fits(self, premise, claim):
        return True

    def chances(self, premises, claim):
        return [Chances(0.0, 1.0)] * len(premises)

    def unload(self):
        pass


@pytest.fixture(autouse=True)
def _undecided_entailment(request, monkeypatch):
    if not request.node.get_closest_marker("real_model"):
        monkeypatch.setattr(support, "EntailmentModel", Undecided)
