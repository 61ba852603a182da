"""Results as text, as HTML and as data frames."""

import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

import holist
from holist.core.instances import VALID, Instance, Reference
from holist.core.models.requests import failure
from support.scripted import define, run

HOSTILE = "<script>alert(1)</script><img src=x onerror=alert(1)> [bold]x[ bold] $a$"
ROWS = [{"question": f"What is the number after {n}?", "answer": "yes"} for n in range(8)]


def answer(request):
    """Right on 4 of the 8, wrong on 3 and failing on 1. It is wrong on every altered copy."""
    asked = [row["question"] for row in ROWS]
    place = asked.index(request.prompt.input) if request.prompt.input in asked else 6
    return failure("down") if place == 7 else "yes" if place < 4 else "no"


class Page(HTMLParser):
    def __init__(self, record):
        super().__init__()
        self.tags, self.text = set(), ""
        self.feed(record._repr_html_())

    def handle_starttag(self, tag, attributes):
        self.tags |= {tag, *(name for name, _ in attributes)}

    def handle_data(self, data):
        self.text += data


def test_a_plain_mean_is_the_headline_and_a_failure_is_no_zero(model, monkeypatch, tmp_path):
    model.answer = answer
    results = run({"faq": ROWS}, metrics="accuracy,robustness", task="qa")
    monkeypatch.chdir(tmp_path.parent)
    rows, copies = results.to_pandas(), results.to_pandas("perturbed")
    assert rows.score.mean() == rows.answer_match.mean() == 4 / 7
    assert results[0].profile["accuracy"].value == pytest.approx(4 / 7)
    assert rows[rows.score.isna()][["status", "error"]].values.tolist() == [["failed", "down"]]
    assert (len(rows), len(copies), copies.score.mean()) == (8, 8, 0)
    cells = results.to_pandas("summary").set_index("category")
    assert [*cells.loc["accuracy", ["ci_low", "ci_high"]]] == [*results[0].profile["accuracy"].ci]
    assert cells.value.isna().tolist() == cells.missing.notna().tolist()
    assert "answer_match 0.571" in repr(results)
    assert "1 failed" in repr(results)
    assert "Incomplete" in Page(results).text
    assert "out" not in results.to_dict()


def test_another_split_is_left_out_as_it_is_from_the_headline(model):
    define([("a", "yes"), Instance("b", (Reference("no"),), VALID)])
    assert run().to_pandas().score.tolist() == [1]


def test_rows_that_weigh_unequally_come_with_a_warning_and_their_weights(model):
    model.answer = answer
    rows = [row | {"user": min(n, 4) // 4} for n, row in enumerate(ROWS[:5])]
    results = run(rows, task="qa", cluster="user")
    with pytest.warns(UserWarning, match="not the mean of score. Its rows weigh") as caught:
        frame = results.to_pandas()
    assert caught[0].filename == __file__
    assert (frame.score.mean(), (frame.score * frame.weight).mean()) == (0.8, 0.5)
    assert frame["columns.user"].tolist() == [*"00001"]


def test_a_headline_of_all_rows_together_has_no_scores(model):
    define([("a", "yes")], metrics=("classification_macro_f1", "exact_match"))
    with pytest.warns(UserWarning, match='Read it from to_pandas."summary"'):
        assert run().to_pandas().score.isna().all()


def test_a_private_run_s_frame_has_scores_and_no_text(model):
    frame = run(ROWS, task="qa", private=True).to_pandas()
    assert frame.score.mean() == 1
    assert "number after" not in frame.to_csv()


def test_to_pandas_says_what_it_lacks(model, monkeypatch):
    with pytest.raises(holist.HolistError, match="no replies at hand"):
        run(ROWS, task="qa", dry_run=True).to_pandas()
    results = run(ROWS, task="qa")
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(holist.HolistError, match="pip install pandas"):
        results.to_pandas()


def test_users_text_stays_text_and_frames_hold_the_records_figures(model):
    labels = ["scripted/a", HOSTILE]
    rows = [row | {"region": HOSTILE[: 20 + n % 2]} for n, row in enumerate(ROWS)]
    models = ["scripted/a", f"scripted/b,label={HOSTILE}"]
    dry_run = run(rows, models, task="qa", dry_run=True)
    results = run(rows, models, task="qa", group="region")
    Path("p.toml").write_text(f"[[rule]]\nname = '{HOSTILE}'\nmetric = 'accuracy'\nmax = 0.5")
    Path("votes.csv").write_text("model_a,model_b,winner\n" + f"{','.join(labels)},tie\n" * 3)
    compared, gate = holist.compare(), holist.gate("holist-results", "p.toml")
    ratings = holist.arena("votes.csv", rounds=100)
    harmless = set("div span table thead tbody tr th td class style".split())
    for record in (dry_run, results, results[1], results.decision, compared, gate, ratings):
        page = Page(record)
        assert page.tags <= harmless
        assert HOSTILE in page.text
        assert HOSTILE in repr(record)
    assert results.decision.summary in Page(results).text
    assert results.decision.summary in Page(compared).text
    assert compared.to_pandas()[["b", "difference", "n"]].values.tolist() == [[HOSTILE, 0, 8]]
    assert gate.to_pandas()[["value", "passed"]].values.tolist() == [[1, False]] * 2
    assert ratings.to_pandas().rating.tolist() == [1000, 1000]


def test_many_results_print_briefly(model):
    results = run({f"t{n}": ROWS[:2] for n in range(8)}, ["scripted/a", "scripted/b"], task="qa")
    for record in (results, holist.release("holist-results", "v1")):
        assert "... and 4 more." in repr(record)
        assert len(repr(record)) < 2000
