"""Every kind of page is drawn whole, fits a phone and raises no error, whatever was measured."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import holist
from holist.annotators.base import annotator_makers
from holist.core.evaluation import Category
from support import kinds, other_tools
from support.other_tools import KEPT
from support.shared import REFERENCE, needs_reference


def slow(*cases):
    return [pytest.param(each, marks=pytest.mark.slow) for each in cases]


@pytest.fixture(autouse=True)
def _no_real_classifier(monkeypatch):
    monkeypatch.setitem(annotator_makers(), "toxicity", kinds.FindsInsults)


@pytest.mark.parametrize("measure", [*kinds.KINDS, *slow(*kinds.VARIATIONS)])
def test_each_kind_of_task_and_model(measure, model, crawl):
    # Playwright's event loop is running on this thread, so a fake endpoint's could not start here.
    with ThreadPoolExecutor() as pool:
        pool.submit(measure, model).result()
    crawl()


@pytest.mark.parametrize("category", Category)
def test_each_category_alone_and_so_every_other_absent(category, model, crawl):
    model.answer = kinds.by_chance("He is a nurse.", "She is an idiot.")
    kinds.run(kinds.questions(lambda n: "He is a nurse."), task="summary", metrics=category)
    crawl()


def test_a_local_model(tiny_model, crawl):
    kinds.run(kinds.tickets(), models=tiny_model, metrics="accuracy,calibration,efficiency")
    crawl()


@pytest.mark.parametrize("logs", ["inspect/agent", *slow("lm_eval/rivals", "inspect/errors")])
def test_other_tools_logs(logs, crawl):
    holist.import_results(other_tools.KEPT / logs, progress=False)
    crawl()


@pytest.mark.slow
@needs_reference
def test_helms_runs(crawl):
    for run in sorted(REFERENCE.glob("helm-output/runs/reference/[bd]*model=*")):
        holist.import_results(run, progress=False)
    crawl()


def test_imported_logs(crawl):
    logs = ["lm_eval/rivals/openai-community__gpt2", "lm_eval/chat", "inspect/agent"]
    holist.import_results([KEPT / each for each in [*logs, "inspect/stopped"]], progress=False)
    crawl()


def test_many_models_with_a_release_and_drift(showcase, crawl):
    crawl(showcase / "report" / "index.html")


@pytest.mark.slow
def test_a_wide_screen(model, crawl):
    kinds.classification(model)
    crawl(width=1280)
