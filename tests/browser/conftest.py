"""Chromium, and one real instance with a real worker for it to visit."""

import json
import os
import shutil
import subprocess
from itertools import count

import pytest
from memoryadmin_client import Client
from playwright.sync_api import expect, sync_playwright

from tests.running import Instance

expect.set_options(timeout=30_000)
_subjects = count(1)
# The first has the same engine and no interface of its own, so it opens a page in half the time.
PROGRAMS = ["chromium-headless-shell", "chromium", "chromium-browser"]
RUN_EACH_LINE = """
import json, sys
from django.core.management import call_command
for line in sys.stdin:
    call_command(*json.loads(line))
    sys.stdout.flush()
"""


@pytest.fixture(scope="package")
def chromium():
    path = next(filter(None, map(shutil.which, PROGRAMS)), None)
    if path is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not on PATH.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture(scope="package")
def instance(chromium):
    with Instance("--demo") as running:
        yield running


@pytest.fixture(scope="package")
def manage(instance):
    """Runs a management command that prints one line. All share a process, which loads once."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with instance.spawn("shell", "--verbosity=0", "--command", RUN_EACH_LINE, **pipes) as shell:

        def manage(*arguments):
            print(json.dumps(arguments), file=shell.stdin, flush=True)
            printed = shell.stdout.readline()
            assert printed, f"{arguments} failed."
            return printed.removesuffix("\n")

        yield manage


@pytest.fixture(scope="package")
def client(instance, manage):
    """An agent that may issue review links, in a workspace of its own."""
    key = manage("createkey", "--workspace", "acme", "--role", "agent", "--review-links")
    with Client(instance.url, key) as connected:
        yield connected


@pytest.fixture
def subject():
    return f"person-{next(_subjects)}"


@pytest.fixture
def open_page(chromium, instance):
    """Opens a link in a new browser. A script error or a blocked resource fails the test."""
    contexts, problems = [], []

    def note(message):
        is_refusal = "the server responded with a status of 4" in message.text
        if message.type == "error" and not is_refusal:
            problems.append(message.text)

    def open_page(url, **options):
        contexts.append(chromium.new_context(base_url=instance.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on("console", note)
        page.on("request", lambda r: r.url.startswith(instance.url) or problems.append(r.url))
        page.goto(url)
        if "/link/" in url:
            page.wait_for_url(lambda now: "/link/" not in now)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture(scope="module")
def key(manage, workspace):
    """An agent's key. A file that uses it names a `workspace` of its own in a fixture."""
    return manage("createkey", "--workspace", workspace, "--role", "agent")


@pytest.fixture(scope="module")
def session(chromium, manage, workspace, key):
    with chromium.new_context() as context:
        page = context.new_page()
        page.goto(manage("signin", "--workspace", workspace))
        page.wait_for_url(lambda now: "/link/" not in now)
        return context.storage_state()


@pytest.fixture
def visit(open_page, session):
    """Opens a path of the file's `workspace` in a new browser, signed in as the owner."""
    return lambda path: open_page(path, storage_state=session)
