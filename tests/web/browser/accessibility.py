"""Accessibility checks with axe-core."""

from axe_playwright_python.sync_playwright import Axe

AXE_SCRIPT = Axe().axe_script
LIST_VIOLATIONS_SCRIPT = """async (options) => (await axe.run({resultTypes: ["violations"], ...options})).violations
    .filter((violation) => ["serious", "critical"].includes(violation.impact))
    .flatMap((violation) => violation.nodes.map((node) => [violation.id, node.html, node.failureSummary]))"""


def assert_accessible(driver):
    """Assert that the page fits a 360 px viewport, and has no serious violation in either colour scheme."""
    page = driver.page
    assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
    if page.evaluate("!window.axe"):
        page.evaluate(AXE_SCRIPT)
    # The dark scheme changes only colours.
    for scheme, options in (("light", {}), ("dark", {"runOnly": ["color-contrast", "link-in-text-block"]})):
        page.emulate_media(color_scheme=scheme)
        assert page.evaluate(LIST_VIOLATIONS_SCRIPT, options) == [], (page.url, scheme)
