"""Markup that is typed into any field stays text on every page, drawer and toast."""

import re

import pytest
from django.utils.html import escape

from agents.access import accounts
from tests.access.routes import ANN, PAGES
from tests.access.test_every_route import (
    anns,
    anns_case,
    anns_evaluations,
    anns_imports,
    anns_work,
)
from tests.cast import run_jobs
from tests.markup import planting
from tests.markup.crawling import Crawl
from tests.markup.marks import Page, mark
from tests.markup.unseen import UNSEEN
from tests.visitors import Visitor, through_review_link

__all__ = ["anns", "anns_case", "anns_evaluations", "anns_imports", "anns_work"]

# Kept, these would lock the visitor out or take them to another workspace.
UNDONE = {"settings/danger/erase/", "workspaces/new/", "account/", "signin/"}


@pytest.mark.long
def test_markup_in_any_field_stays_text_on_every_page(acme, admin, anns):
    marks, crawl = planting.Marks(), Crawl()
    owner, ann = Visitor(), through_review_link(acme, ANN)
    owner.open_link(accounts.issue_signin_link(email="owner@example.com", workspace="acme").url)

    starts = visit_every_route(crawl, owner, ann, anns)
    planting.through_the_api(marks, admin, anns)
    planting.through_mem0(marks, admin)
    planting.through_files(marks, admin)
    starts += [f"/checkpoints/{each['id']}/" for each in admin.get("checkpoints/")["results"]]
    crawl.follow_links(ann, ["/", "/me/", "/privacy/"])
    crawl.follow_links(Visitor(), ["/signin/"])
    crawl.follow_links(owner, starts)
    crawl.fill_in_forms(marks, undone=UNDONE)
    run_jobs()
    lists_and_things = [url for url in starts if not re.search(r"-\w{12}/.", url)]
    crawl.follow_links(owner, lists_and_things)

    assert sorted(crawl.faults) == []
    assert PAGES.keys() - crawl.asked == set()
    shown = {place for name, place in marks.places.items() if name in crawl.shown}
    assert sorted(set(marks.places.values()) - shown - UNSEEN) == []


def visit_every_route(crawl, owner, ann, ids):
    """With Ann's things, which are marked all over. Gives the addresses that can be read."""
    values, readable = ids | {"email": "owner@example.com"}, []
    for name, entry in PAGES.items():
        method, pattern = name.split(" ")
        sent = entry.sent(values)
        for path in entry.paths(f"/{pattern}", ids):
            visitor = ann if entry.roles == "M" else Visitor() if entry.roles == "*" else owner
            if method == "GET" and visitor is owner:
                readable.append(path)
            if method == "POST" or visitor is not owner or sent:
                crawl.try_out(visitor, method, path, sent, into="toasts" * (method == "POST"))
    return readable


@pytest.mark.parametrize(
    ("html", "fault"),
    [
        ("<p>%s</p>", "an element"),
        ("<textarea>%s</textarea>", "an element"),
        ('<p title="%s">', "an attribute of <p>"),
        ("<p title='%s'>", "an attribute of <p>"),
    ],
)
def test_a_mark_that_is_not_escaped_is_noticed(html, fault):
    assert fault in Page(html % mark("1")).faults
    assert Page(html % escape(mark("1"))).faults == []


@pytest.mark.parametrize(
    "html", ['<a href="%s">', "<p title=%s>", "<script>%s</script>", '<p onclick="%s">']
)
def test_a_mark_is_noticed_where_escaping_does_not_help(html):
    assert Page(html % escape(mark("1"))).faults


def test_a_mark_that_was_run_as_a_template_is_noticed():
    assert Page(escape(mark("1").replace("{{1|add:1}}", "2"))).faults
