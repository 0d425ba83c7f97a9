"""Using the admin through Django's test client as a browser would."""

from html import unescape
from html.parser import HTMLParser

from django.urls import reverse
from django.utils.html import strip_tags


def url(name, study=None, *arguments):
    return reverse(f"admin:{name}", args=[study.slug, *arguments] if study else arguments)


def text_of(response):
    return " ".join(unescape(strip_tags(response.content.decode())).split())


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.data, self.area, self.select = {}, None, None

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name = given.get("name")
        if tag == "input" and "disabled" not in given:
            if given.get("type") not in ("checkbox", "radio"):
                self.data[name] = given.get("value") or ""
            elif "checked" in given:
                self.data.setdefault(name, []).append(given.get("value", "on"))
        elif tag == "textarea":
            self.area = name
        elif tag == "select":
            self.select = name
        elif tag == "option" and ("selected" in given or self.select not in self.data):
            self.data[self.select] = given["value"]

    def handle_data(self, data):
        if self.area:
            self.data[self.area] = data.removeprefix("\n").replace("\n", "\r\n")

    def handle_endtag(self, tag):
        self.area = None


def submit(client, address, changes=None):
    """Posts a page's controls as they stand, but for `changes`, in which None unticks."""
    controls = _Controls()
    controls.feed(client.get(address).content.decode())
    data = {name: value for name, value in (controls.data | (changes or {})).items() if name and value is not None}
    return client.post(address, data, follow=True)
