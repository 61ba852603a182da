"""A real headless Chromium, found on PATH."""

import shutil
from contextlib import contextmanager

_NAMES = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_QUIET = (
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
)


def find_chromium():
    return next(filter(None, map(shutil.which, _NAMES)), None)


@contextmanager
def start_browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=find_chromium(), args=_QUIET)
        try:
            yield browser
        finally:
            browser.close()


class Reader:
    """A tab on a report. Each action returns once the view has been drawn."""

    def __init__(self, browser, path, **options):
        self.address, self.errors, self.requests = path.resolve().as_uri(), [], []
        self.page = browser.new_context(offline=True, **options).new_page()
        self.page.set_default_timeout(60_000)
        self.page.on("console", lambda message: self.errors.append(message.text))
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))

    def turn_to(self, path):
        """Another report in the same tab, which is much quicker than a new one."""
        self.address = path.resolve().as_uri()
        if self.page.url.startswith(self.address):
            self.page.goto("about:blank")
        self.errors.clear()
        self.requests.clear()
        return self

    def go(self, view):
        self.page.goto(f"{self.address}#/{view}")
        return self._drawn()

    def click(self, selector):
        self.page.locator(selector).first.click()
        return self._drawn()

    def choose(self, key, label):
        self.page.select_option(f"#set-{key}", label=label)
        return self._drawn()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self._drawn()
        return self

    def texts(self, selector):
        return [" ".join(text.split()) for text in self.page.locator(selector).all_text_contents()]

    def text(self, selector="main"):
        return self.texts(selector)[0]

    def _drawn(self):
        address = self.page.evaluate("CSS.escape(location.hash)")
        self.page.wait_for_selector(f'main[data-address="{address}"]')
        return self
