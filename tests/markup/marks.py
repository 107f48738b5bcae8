"""Text that tries to be markup, and the reading of a page that tells whether it became any."""

import re
from dataclasses import dataclass, field
from html.parser import HTMLParser

# It is short enough for a label, and its name comes early, since a list shows only the start.
_MARK = (
    "javascript:zq{name}z\" zq=1 ' zq=1 hx-get=zq ><i-marked></textarea></title>"
    "zq{{{{1|add:1}}}}{{%zq%}}"
)
_NAME = re.compile(r"zq(\w+?)z\b")
_ADDRESSES = {"href", "src", "action", "formaction", "hx-get", "hx-post", "data-upload"}
_FIELDS = {"input", "textarea", "select", "button"}


def mark(name):
    return _MARK.format(name=name)


@dataclass
class Form:
    method: str
    action: str
    target: str
    values: dict = field(default_factory=dict)
    texts: list = field(default_factory=list)  # the names of the fields that are typed into


class Page(HTMLParser):
    """`faults` is what a mark became, and `shown` has the names of those that a person reads."""

    def __init__(self, html):
        super().__init__()
        self.faults, self.links, self.forms = [], [], []
        self._texts, self._open, self._form, self._field = [], "", None, ""
        self.feed(html)
        self.close()
        text = "".join(self._texts)
        self.shown = set(_NAME.findall(text))
        if "zq2{" in text:
            self.faults.append("it was run as a template")

    def handle_starttag(self, tag, attrs):
        self._open = tag
        if tag == "i-marked":
            self.faults.append("an element")
        for name, value in ((name, value or "") for name, value in attrs):
            if "zq" in name or (name == "hx-get" and value == "zq"):
                self.faults.append(f"an attribute of <{tag}>")
            elif name in _ADDRESSES and value.strip().lower().startswith("javascript:"):
                self.faults.append(f"the {name} of <{tag}>")
            elif name.startswith(("on", "style", "hx-on", "hx-trigger")) and "zq" in value:
                self.faults.append(f"code in the {name} of <{tag}>")
            elif name in ("href", "hx-get") and value.startswith(("/", "?")):
                self.links.append(value)
        attributes = {name: value or "" for name, value in attrs}
        if tag == "form":
            action = attributes.get("hx-post") or attributes.get("action", "")
            target = attributes.get("hx-target", "").lstrip("#")
            self._form = Form(attributes.get("method", "get").upper(), action, target)
            self.forms.append(self._form)
        elif tag in _FIELDS:
            self._start_field(tag, attributes)
        elif tag == "option" and self._form and self._field:
            self._form.values.setdefault(self._field, attributes.get("value", ""))
            if "selected" in attributes:
                self._form.values[self._field] = attributes.get("value", "")

    def handle_endtag(self, tag):
        self._open = ""
        if tag == "form":
            self._form = None

    def handle_data(self, data):
        if self._open in ("script", "style") and "zq" in data:
            self.faults.append(f"code in <{self._open}>")
        elif self._open == "textarea" and self._form and self._field:
            self._form.values[self._field] = data.removeprefix("\n")
        self._texts.append(data)

    def _start_field(self, tag, attributes):
        kind = attributes.get("type", "text") if tag == "input" else tag
        is_typed = kind in ("text", "search", "email", "url", "password", "textarea")
        if is_typed:
            self._texts.append(f" {attributes.get('value', '')} ")
        self._field = name = attributes.get("name", "")
        if not (name and self._form) or kind == "select":
            return
        if is_typed:
            self._form.texts.append(name)
        if kind in ("button", "radio") and "checked" not in attributes:
            self._form.values.setdefault(name, attributes.get("value", ""))
        elif kind != "checkbox" or "checked" in attributes:
            self._form.values[name] = attributes.get("value", "on" if kind == "checkbox" else "")
