"""Reading a page's HTML as a person would."""

import re
from html import unescape


def words(html):
    """The text of the page's content, in one line."""
    content = html.partition("<main")[2].partition("</main>")[0] or html
    content = content.replace("<wbr>", "")
    return " ".join(unescape(re.sub(r"<[^>]+>", " ", content)).split())


def link(html, text):
    """Where the first link with this text leads."""
    found = re.findall(r'<a [^>]*href="([^"]*)"[^>]*>(.*?)</a>', html, re.DOTALL)
    return next(unescape(href) for href, inner in found if text in words(inner))


def typed(html):
    return unescape(re.search(r"<textarea[^>]*>\n(.*?)</textarea>", html, re.DOTALL)[1])


def expected_latest(html):
    return unescape(re.search(r'name="expected_latest" value="([^"]*)"', html)[1])
