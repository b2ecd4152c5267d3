"""A page object that locates elements by their accessible names."""

from urllib.parse import urljoin

from playwright.sync_api import expect

POLL_SCRIPT = """async (selector) => {
    for (let attempt = 0; attempt < 200 && !document.querySelector(selector); attempt++) {
        await new Promise((resolve) => setTimeout(resolve, 10));
    }
}"""
READY_DIALOG = "dialog[open]:not(.input-locked)"


class PageDriver:
    def __init__(self, page):
        self.page = page
        self.dialog, self.main = page.locator("#dialog"), page.locator("main")

    def poll_for(self, selector):
        """Wait up to 2 s for `selector`, asserting nothing. Playwright's own polling backs off to 500 ms."""
        self.page.evaluate(POLL_SCRIPT, selector)

    def navigate_to(self, path):
        self.page.goto(urljoin(self.page.url, path))
        expect(self.page.locator("#analysis[aria-busy=true]")).to_have_count(0)

    def get_button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def get_card(self, name):
        return self.page.locator(".unit").filter(has=self.page.get_by_role("heading", name=name, exact=True))

    def get_field(self, label):
        return self.dialog.get_by_label(label, exact=True)

    def open_dialog(self, button_name, menu=None):
        """Click `button_name`, which is in the overflow menu of the unit `menu` if that is given."""
        if menu:
            self.page.get_by_label(f"More for {menu}", exact=True).click()
        self.get_button(button_name).first.click()
        self.poll_for(READY_DIALOG)
        expect(self.dialog).to_be_visible()

    def fill_fields(self, values):
        """Type each of `values` into the control with that label. True checks the control."""
        for label, value in values.items():
            if value is True:
                self.dialog.get_by_label(label).check()
            else:
                self.get_field(label).fill(str(value))

    def submit_form(self):
        self.dialog.locator("footer .primary").click()

    def run_command(self, button_name, values=None, menu=None):
        """Open, fill in and submit the form of a command whose result closes the dialog."""
        self.open_dialog(button_name, menu)
        self.fill_fields(values or {})
        self.submit_form()
        self.poll_for("dialog:not([open])")
        expect(self.dialog).to_be_hidden()

    def submit_dice(self, *faces):
        self.get_field("Use real dice").check()
        inputs = self.dialog.locator("[name=dice]")
        expect(inputs).to_have_count(len(faces))
        for die_input, face in zip(inputs.all(), faces, strict=True):
            die_input.fill(str(face))
        self.submit_form()
        expect(self.dialog.locator(".die")).to_have_text([str(face) for face in faces])

    def dismiss_result(self):
        self.poll_for(READY_DIALOG)
        self.get_button("Done").click()
        expect(self.dialog).to_be_hidden()
