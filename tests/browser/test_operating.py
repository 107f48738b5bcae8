"""The first run, and every screen of the demo."""

import subprocess
import sys
import tarfile
from io import BytesIO

import pytest
from playwright.sync_api import expect

from benchmarks.screens.faults import faults_of


def test_the_first_run_gives_a_key_and_snippets_that_work(manage, open_page, tmp_path):
    page = open_page(manage("signin", "--workspace", "default"))
    expect(page.locator("#secret")).to_contain_text("ma_")
    expect(page.get_by_text("Waiting for the first write")).to_be_visible()
    _curl, install, python = page.locator(".copy code").all_text_contents()[1:4]

    archive = page.request.get(install.removeprefix("pip install ")).body()
    with tarfile.open(fileobj=BytesIO(archive)) as packed:
        for member in packed:
            (tmp_path / member.name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / member.name).write_bytes(packed.extractfile(member).read())
    subprocess.run(
        [sys.executable, "-c", python], cwd=tmp_path / "memoryadmin-client/src", check=True
    )

    page.get_by_role("link", name="Open the memories").click()
    page.get_by_label("Select all").check()
    page.get_by_role("button", name="Stop using").click()
    expect(page.get_by_role("link", name="Prefers short answers")).to_have_count(0)


def test_the_api_docs_load_with_no_other_host(instance, open_page):
    page = open_page(f"{instance.url}/api/v1/docs/")

    expect(page.get_by_text("Remember something")).to_be_visible()


@pytest.mark.parametrize(
    "options",
    [
        {"viewport": {"width": 1280, "height": 800}},
        {"viewport": {"width": 375, "height": 740}, "color_scheme": "dark", "locale": "ru"},
    ],
    ids=["wide, light, English", "phone, dark, Russian"],
)
@pytest.mark.long
def test_every_screen_fits_and_has_no_serious_accessibility_fault(manage, open_page, options):
    page = open_page(manage("signin", "--workspace", "demo"), **options)

    def href(path, text):
        page.goto(path)
        return page.locator("#content a", has_text=text).first.get_attribute("href")

    memory, subject = href("/memories/", "moved to Lisbon"), href("/subjects/", "alice.sample")
    thread = href("/threads/", "quiet hotel")
    checkpoint = href(f"{thread}checkpoints/", "Demo support desk")
    screens = [
        *[thread, f"{thread}checkpoints/", f"{thread}state/", checkpoint, f"{checkpoint}diff/"],
        f"{checkpoint}edit/?message=0",
        *["/", "/subjects/", "/memories/", "/threads/", "/audit/", "/health/", "/connect/"],
        *["/playground/?subject=alice.sample", "/evaluations/", "/evaluations/new/"],
        *["/evaluations/cases/", href("/evaluations/cases/", "train station")],
        href("/playground/", "Playground: "),
        "/overview/",
        *["/settings/clients/", "/imports/", href("/imports/", "customers.csv"), "/exports/"],
        *["/settings/", "/settings/people/", "/settings/people/invite/", "/signin/"],
        *[memory, f"{memory}correct/", subject, href("/threads/", "Big news")],
        subject.replace("/subjects/", "/erase/subject/"),
    ]
    faults = [fault for path in screens for fault in _faults(page, path)]

    page.goto(subject)
    page.locator("form[action$='/review-link/'] button").click()
    member = open_page(page.locator("#secret code").text_content(), **options)
    faults += [fault for path in ("/me/", "/review/") for fault in _faults(member, path)]

    assert faults == []


def _faults(page, path):
    assert page.goto(path).ok, path
    return faults_of(page)


def test_a_bar_is_reached_by_keyboard_and_opens_its_day(manage, open_page):
    page = open_page(manage("signin", "--workspace", "demo"))
    page.goto("/overview/")
    second = page.locator(".writes [data-columns] a").nth(1)
    count = int(second.locator("b").text_content())

    page.locator(".writes .latest-day").focus()
    for key in ("Tab", "Home", "ArrowRight"):
        page.keyboard.press(key)
    expect(second.locator(".readout")).to_have_css("opacity", "1")
    page.keyboard.press("Enter")

    expect(page.locator("#results [data-item]")).to_have_count(count)


def test_a_phone_folds_the_filters_unless_one_is_in_use(manage, open_page):
    page = open_page(
        manage("signin", "--workspace", "demo"), viewport={"width": 375, "height": 740}
    )
    page.goto("/operations/")
    outcome = page.get_by_label("Outcome")
    expect(outcome).to_be_hidden()

    page.get_by_role("button", name="Filters").click()
    outcome.select_option("conflict")
    expect(page.locator("#results [data-item]")).to_have_count(1)

    page.reload()
    expect(outcome).to_be_visible()
