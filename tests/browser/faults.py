"""What is wrong with a page as it stands: a sideways scroll, or a serious fault by axe's rules."""

from axe_playwright_python.base import AXE_SCRIPT

# Only the faults leave the browser: axe's whole report takes longer to send than to make.
_SERIOUS_FAULTS = """async () => {
    const lesser = axe._audit.rules.filter(rule => ["minor", "moderate"].includes(rule.impact));
    const rules = Object.fromEntries(lesser.map(rule => [rule.id, {enabled: false}]));
    const {violations} = await axe.run({rules, resultTypes: ["violations"]});
    return violations.map(({id, nodes}) => `${id} ${nodes.slice(0, 3).map(node => node.target)}`);
}"""


def faults_of(page):
    path = page.url
    if page.evaluate("document.documentElement.scrollWidth > innerWidth"):
        yield f"{path} scrolls sideways"
    page.evaluate(AXE_SCRIPT)
    for fault in page.evaluate(_SERIOUS_FAULTS):
        yield f"{path} {fault}"
