"""A classification whose toxicity release 0.1.0 scored keeps that cell, and its signature."""

import shutil
from pathlib import Path

import holist
from holist.annotators.base import annotator_makers
from support import kept_labels


def test_it_needs_no_request_and_keeps_its_results_until_it_is_measured_afresh(monkeypatch):
    monkeypatch.setitem(annotator_makers(), "toxicity", kept_labels.Rude)
    kept_labels.write_files()
    Path("holist-results").mkdir()
    shutil.copyfile(kept_labels.STORE, "holist-results/holist.db")
    (before,) = holist.show()
    assert before.profile["toxicity"].value == 0.5
    for _ in range(2):
        (after,) = results = kept_labels.run()
        assert results.usage.requests == 0
        assert (after.run_id, after.metrics) == (before.run_id, before.metrics)
    for fresh in (True, False):
        (result,) = kept_labels.run(fresh=fresh)
        assert result.profile["toxicity"].missing == "the model only picks a label"
