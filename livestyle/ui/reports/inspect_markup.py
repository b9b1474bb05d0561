"""HTML and SVG as a tree, so that text can never turn into markup."""

from collections.abc import Iterable
from xml.etree.ElementTree import Element

from livestyle.ui.text import printable


def tag(name: str, content: str | Iterable[Element] = "", /, **attributes: object) -> Element:
    """Return an element. `name` may carry classes, as in `p.note`. In attributes, `_` becomes `-`."""
    name, *classes = name.split(".")
    element = Element(name, {"class": " ".join(classes)} if classes else {})
    for key, value in attributes.items():
        element.set(key.replace("_", "-"), f"{value:.4g}" if isinstance(value, float) else printable(value))
    if isinstance(content, str):
        element.text = printable(content)
    else:
        element.extend(content)
    return element
