"""Reads a page's HTML and submits its forms over HTTP as a browser would, without running scripts."""

import re
from html.parser import HTMLParser
from urllib.parse import urlencode
from xml.etree.ElementTree import TreeBuilder

VOID_TAGS = {"input", "meta", "link", "br", "img", "hr"}
READABLE_ATTRIBUTES = ("title", "aria-label", "placeholder", "data-toast", "data-latest-headline")


class _TreeParser(HTMLParser):
    def __init__(self):
        super().__init__()
        self.builder = TreeBuilder()

    def handle_starttag(self, tag, attrs):
        self.builder.start(tag, {name: value or "" for name, value in attrs})
        if tag in VOID_TAGS:
            self.builder.end(tag)

    def handle_endtag(self, tag):
        if tag not in VOID_TAGS:
            self.builder.end(tag)

    def handle_data(self, data):
        self.builder.data(data)


def parse_page(response):
    assert response.status_code == 200, (response.url, re.findall(r'id="message">([^<]*)', response.text))
    parser = _TreeParser()
    parser.feed(f"<root>{response.text}</root>")
    return parser.builder.close()


def get_text(element):
    return " ".join("".join(element.itertext()).split())


def get_readable_text(page):
    """Return the text of `page`, with the attributes that are displayed or read aloud."""
    attributes = [element.get(name, "") for element in page.iter() for name in READABLE_ATTRIBUTES]
    return " ".join(" ".join([*page.itertext(), *attributes]).split())


def find_by_class(page, class_name):
    return [element for element in page.iter() if class_name in element.get("class", "").split()]


def find_buttons(element):
    """Map the label of each button that opens a form to the form's URL."""
    return {
        get_text(button): button.get("data-dialog-url") for button in element.iterfind(".//button[@data-dialog-url]")
    }


def get_blocking_errors(page):
    """Return the refusal and the hint that prevent the form in `page` from saving."""
    elements = find_by_class(page, "error") + find_by_class(page, "hint")
    blocking = (
        element for element in elements if "hidden" not in element.attrib and "non-blocking" not in element.get("class")
    )
    return " ".join(map(get_text, blocking))


def serialize_form(page):
    values = {}
    for element in page.find(".//form").iter():
        name = element.get("name")
        if not name or "disabled" in element.attrib:
            continue
        if element.tag == "select":
            option = next(iter(element.findall("option[@selected]") or element.findall("option")))
            values.setdefault(name, []).append(option.get("value"))
        elif element.get("type") not in ("checkbox", "radio") or "checked" in element.attrib:
            values.setdefault(name, []).append(element.get("value", ""))
    return values


def fill_form(client, page, values):
    """Return the form in `page` as it is refreshed after the user enters `values`."""
    assert all(page.find(f".//*[@name='{name}']") is not None for name in values), (values, get_text(page))
    query = urlencode(serialize_form(page) | values, doseq=True)
    return parse_page(client.get(f"{page.find('.//form').get('action')}?{query}"))


def submit_form(client, page, values=None):
    return parse_page(client.post(page.find(".//form").get("action"), data=serialize_form(page) | (values or {})))


def is_result(page):
    return bool(find_by_class(page, "result"))
