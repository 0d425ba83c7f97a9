"""A page that stays open: its forms can be sent later, or again, exactly as a browser would send them."""

from dataclasses import dataclass, field
from html.parser import HTMLParser
from urllib.parse import urldefrag, urljoin


@dataclass
class Form:
    client: object
    page: str
    action: str
    data: dict = field(default_factory=dict)
    #: By label: the button's address, and what it adds to the data.
    buttons: dict = field(default_factory=dict)

    def press(self, label, changes=None, follow=True):
        """In `changes`, None unticks."""
        address, own = self.buttons[label]
        data = {name: value for name, value in (self.data | own | (changes or {})).items() if value is not None}
        return self.client.post(address, data, follow=follow, headers={"Referer": f"http://testserver{self.page}"})


class Tab(HTMLParser):
    def __init__(self, client, address, response=None):
        """With `response`, it is the page that came back from a form."""
        super().__init__()
        self.client, self.address, self.forms = client, address, []
        self._form = self._text = self._select = self._button = None
        self._disabled = False
        self.feed((response or client.get(address)).text)

    def form(self, label):
        return next(form for form in self.forms if label in form.buttons)

    def press(self, label, changes=None, follow=True):
        return self.form(label).press(label, changes, follow)

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        if tag == "form" and given.get("method") == "post":
            self._form = Form(self.client, self.address, self._resolved(given.get("action", "")))
            self.forms.append(self._form)
        if tag == "fieldset" and "disabled" in given:
            self._disabled = True
        if self._form is None or self._disabled or "disabled" in given:
            return
        data, name, kind = self._form.data, given.get("name"), given.get("type")
        if tag == "input" and name and kind != "file":
            if kind not in ("checkbox", "radio"):
                data.setdefault(name, []).append(given.get("value") or "")
            elif "checked" in given:
                data.setdefault(name, []).append(given.get("value", "on"))
        elif tag == "textarea":
            self._text, data[name] = name, [""]
        elif tag == "select":
            self._select = name
        elif tag == "option" and self._select and ("selected" in given or self._select not in data):
            data[self._select] = [given.get("value", "")]
        elif tag == "button" and kind != "button":
            self._button = given | {"text": ""}

    def handle_data(self, text):
        if self._text:
            self._form.data[self._text] = [text.removeprefix("\n").replace("\n", "\r\n")]
        if self._button:
            self._button["text"] += text

    def handle_endtag(self, tag):
        if tag == "button" and (button := self._button):
            address = self._resolved(button["formaction"]) if "formaction" in button else self._form.action
            own = {button["name"]: [button.get("value", "")]} if "name" in button else {}
            self._form.buttons[button.get("aria-label") or " ".join(button["text"].split())] = address, own
            self._button = None
        elif tag == "textarea":
            self._text = None
        elif tag == "select":
            self._select = None
        elif tag == "fieldset":
            self._disabled = False
        elif tag == "form":
            self._form = None

    def _resolved(self, address):
        return urldefrag(urljoin(self.address, address)).url
