import pytest

from tests.web.servers import Server

HURRY = "{ const later = setTimeout; window.setTimeout = (then, ms) => later(then, ms / 5); }"


@pytest.fixture
def web():
    """web(folder, ..., option, ..., env=) runs `longline serve` until the test ends."""
    servers = []

    def start(*arguments, env=None):
        servers.append(Server(*arguments, env=env))
        return servers[-1]

    yield start
    for server in servers:
        server.stop()


@pytest.fixture(scope="module")
def chromium(program):
    # Not for the whole session: while Playwright is open, this thread cannot run another event loop.
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program("chromium"))


@pytest.fixture
def browser(chromium):
    """browser(url, **context options) opens a page. A script error or a breach of the content policy fails."""
    contexts, complaints = [], []

    def visit(url, **options):
        contexts.append(chromium.new_context(**options))
        contexts[-1].set_default_timeout(60_000)
        contexts[-1].add_init_script(HURRY)
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: complaints.append(str(error)))
        page.on("dialog", lambda dialog: (complaints.append(dialog.message), dialog.dismiss()))
        page.on("console", lambda line: "Content Security" in line.text and complaints.append(line.text))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not complaints
