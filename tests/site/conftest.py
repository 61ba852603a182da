from pathlib import Path

import pytest

from holist.api.report import report
from support.browser import Reader, find_chromium, start_browser
from support.showcase import write_showcase

CRAWL = Path(__file__).with_name("crawl.js").read_text()
VIEWS = "overview leaderboard compare tradeoffs instances coverage history model scenario result"


@pytest.fixture(scope="session")
def showcase(tmp_path_factory):
    """A results folder, with its report."""
    folder = tmp_path_factory.mktemp("showcase")
    write_showcase(folder)
    report(folder, leaderboards=folder / "board.toml")
    return folder


# Playwright keeps an event loop running, which must end before another module's tests start theirs.
@pytest.fixture(scope="module")
def browser():
    pytest.importorskip("playwright")
    if not find_chromium():
        pytest.skip("no Chromium on PATH; on Debian, apt-get install chromium")
    with start_browser() as started:
        yield started


@pytest.fixture(scope="module")
def _tab(browser):
    """Opening one takes longer than most tests do."""
    return Reader(browser, Path())


@pytest.fixture
def read(browser, _tab):
    """Opens a page. Any console error or network request fails the test."""
    readers = []

    def open_page(path, viewport=None, **options):
        own = options or _tab in readers
        readers.append(Reader(browser, path, **options) if own else _tab.turn_to(path))
        readers[-1].page.set_viewport_size(viewport or {"width": 1280, "height": 720})
        return readers[-1]

    yield open_page
    for reader in readers:
        if reader is not _tab:
            reader.page.context.close()
        assert reader.errors == []
        assert [url for url in reader.requests if not url.startswith("file:")] == []


@pytest.fixture
def site(read, showcase):
    return read(showcase / "report" / "index.html")


@pytest.fixture
def crawl(read):
    def visit_every_page(path=None, width=360):
        site = read(path or report(), viewport={"width": width, "height": 800})
        found = site.go("overview").page.evaluate(CRAWL)
        assert found["faults"] == []
        assert {each[2:].partition("?")[0] for each in found["visited"]} == set(VIEWS.split())
        assert any("open=" in each for each in found["visited"])
        assert set(site.requests) == {site.address}

    return visit_every_page
