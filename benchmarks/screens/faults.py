"""What is wrong with a page as it stands: a sideways scroll, or a serious fault by axe's rules."""

from collections.abc import Iterator

from axe_playwright_python.base import AXE_SCRIPT  # type: ignore[import-untyped]
from playwright.sync_api import Page

# Contrast is most of axe's work, and the rows of a list repeat it. So of the visible texts that
# are painted alike, on ancestors that are painted alike, only the first is measured.
_SPARE_REPEATS = r"""() => {
    const PAINT = ["color", "background", "opacity", "fontSize", "fontWeight", "position"];
    const looks = new Map([[null, ""]]), seen = new Set();
    for (const element of document.querySelectorAll("*")) {
        const style = getComputedStyle(element);
        const own = [element.tagName, element.className, element.disabled, element.ariaDisabled];
        const look = [looks.get(element.parentElement), own, PAINT.map(name => style[name])].join();
        looks.set(element, look);
        const texts = [...element.childNodes].filter(node => node.nodeType === Node.TEXT_NODE);
        const hasWords = texts.some(text => /[\p{L}\p{N}]{2}/u.test(text.data));
        const isShown = hasWords && element.checkVisibility({visibilityProperty: true});
        element.toggleAttribute("data-repeat", isShown && seen.has(look));
        if (isShown) seen.add(look);
    }
    axe.configure({rules: [{id: "color-contrast", selector: ":not([data-repeat])"}]});
}"""
# Only the faults leave the browser: axe's whole report takes longer to send than to make.
_SERIOUS_FAULTS = """async coloursOnly => {
    const lesser = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(lesser.map(rule => [rule.id, {enabled: false}]));
    const chosen = coloursOnly ? {runOnly: ["color-contrast", "link-in-text-block"]} : {rules};
    const {violations} = await axe.run({...chosen, resultTypes: ["violations"]});
    return violations.map(({id, nodes}) => `${id} ${nodes.slice(0, 3).map(node => node.target)}`);
}"""
# A drawer scrolls by itself, and so hides its overflow from the document.
_SCROLLS_SIDEWAYS = """() => [...document.querySelectorAll("html, #drawer-body")]
    .some(box => box.scrollWidth > box.clientWidth)"""


def faults_of(page: Page) -> Iterator[str]:
    if scrolls_sideways(page):
        yield f"{page.url} scrolls sideways"
    yield from (f"{page.url} {fault}" for fault in axe_faults(page))


def scrolls_sideways(page: Page) -> bool:
    return bool(page.evaluate(_SCROLLS_SIDEWAYS))


def axe_faults(page: Page, *, colours_only: bool = False) -> list[str]:
    if not page.evaluate("'axe' in window"):
        page.evaluate(AXE_SCRIPT)
    page.evaluate(_SPARE_REPEATS)
    return list(page.evaluate(_SERIOUS_FAULTS, colours_only))
