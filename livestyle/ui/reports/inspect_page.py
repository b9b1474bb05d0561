"""The `inspect` page: one file, with no script and nothing fetched."""

from importlib.resources import files
from xml.etree.ElementTree import Element, tostring

from livestyle.models.describe import scale_name
from livestyle.ui import palette
from livestyle.ui.reports.inspect_findings import Figure, Findings, Substyle
from livestyle.ui.reports.inspect_markup import tag
from livestyle.ui.reports.inspect_plots import figure_roll, heat_map, pitch_circle, rhythm_circle

_UNFOLDED = 3  # sub-styles; the rarer ones open on a click


def render_page(findings: Findings) -> bytes:
    sheet = Element("style")
    colours = "".join(f"--{name.lower()}:{value};" for name, value in vars(palette).items() if name.isupper())
    sheet.text = f":root{{{colours}}}\n" + (files("livestyle.ui.reports") / "inspect.css").read_text("utf-8")
    head = [
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag(
            "meta",
            http_equiv="Content-Security-Policy",
            content="default-src 'none'; style-src 'unsafe-inline'",
        ),
        tag("title", f"{findings.name} · livestyle"),
        sheet,
    ]
    body = [
        _header(findings),
        _substyles(findings),
        tag("div.pair", [_automaton(findings), _nearest(findings)]),
    ]
    page = tag("html", [tag("head", head), tag("body", body)], lang="en")
    return f"<!doctype html>\n{tostring(page, encoding='unicode', method='html')}\n".encode()


def _header(findings: Findings) -> Element:
    title = [
        tag("p.label", "livestyle · what a style has learned"),
        tag("h1", findings.name),
        tag("p.lead", findings.credits.get("description", "")),
    ]
    facts = [part for label, text in findings.facts() for part in (tag("dt.label", label), tag("dd", text))]
    return tag("header", [tag("div", title), tag("dl", facts)])


def _substyles(findings: Findings) -> Element:
    guide = {
        "Pitch": "Degrees of the scale, with the tonic on top. A dot's area shows how common a degree is. "
        "Bands narrow towards the next note: amber goes up, blue down.",
        "Rhythm": "Four beats, clockwise from the downbeat. Bands run from each note to the next, "
        "and blue ones are held over a beat. In 6/8 an eighth is a third of a beat.",
        "Edits": "Each row is a degree of this style. Its bright cells are the degrees of "
        f"{findings.other_name} that play the same part in a melody, and that it stands in for.",
    }
    columns = [tag("p", [tag("b", f"{name}. "), tag("span", text)]) for name, text in guide.items()]
    cards = [_substyle(findings, substyle) for substyle in findings.substyles]
    return tag("section", [tag("h2", "Sub-styles"), tag("div.three.guide", columns), *cards])


def _substyle(findings: Findings, substyle: Substyle) -> Element:
    torus = substyle.torus
    heading = [
        tag("h3", f"Sub-style {substyle.number}"),
        _bar(torus.weight),
        tag("span.faint", f"{torus.weight:.0%} of bars"),
        tag("span.words", f"{substyle.scale}; {substyle.rhythm}"),
    ]
    plots = {
        "Pitch": (substyle.scale, pitch_circle(torus)),
        "Rhythm": (substyle.rhythm, rhythm_circle(torus)),
        "Edits": (
            f"from {findings.other_name}, in {scale_name(findings.other)}",
            heat_map(substyle.edits, findings.other, torus),
        ),
    }
    figures = [
        tag("figure", [tag("figcaption", [tag("span.label", name), tag("span", words)]), plot])
        for name, (words, plot) in plots.items()
    ]
    card = tag("details", [tag("summary", heading), tag("div.three", figures)])
    if substyle.number <= _UNFOLDED:
        card.set("open", "")
    return card


def _automaton(findings: Findings) -> Element:
    about = (
        f"The automaton has {findings.automaton}. These are its commonest rhythms, in beats, and its "
        "commonest turns, in semitones. Each has the share of notes that begin it, here and in all styles."
    )
    figures = tag("ol.figures", map(_figure, findings.rhythms + findings.turns))
    return tag("section", [tag("h2", "Figures"), tag("p.guide", about), figures])


def _figure(figure: Figure) -> Element:
    parts = [
        tag("b", f"{figure.share:.1%}"),
        figure_roll(figure.intervals, figure.gap_ticks),
        tag("span", figure.words),
        tag("span.share", f"all styles: {figure.usual_share:.1%}"),
    ]
    return tag("li", parts)


def _nearest(findings: Findings) -> Element:
    about = "How far each is from this one, in bits a note." if findings.nearest else "There are no others."
    farthest = max([1e-9, *(bits for _, bits in findings.nearest)])
    rows = [
        tag("li", [tag("span", name), _bar(bits / farthest), tag("span.faint", f"{bits:.2f}")])
        for name, bits in findings.nearest
    ]
    return tag("section", [tag("h2", "Nearest styles"), tag("p.guide", about), tag("ol.nearest", rows)])


def _bar(share: float) -> Element:
    return tag("span.bar", [tag("span", style=f"width:{max(share, 0):.1%}")])
