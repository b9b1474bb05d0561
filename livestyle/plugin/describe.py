"""The generated texts of a plugin: the header that the native code includes, and what hosts read."""

import json
from collections.abc import Sequence
from importlib.metadata import version

from livestyle.plugin.parameters import PARAMETERS, SWITCH, Condition, Parameter
from livestyle.plugin.records import EXIT_OUTDATED, STAMP

LV2_URI = "urn:livestyle:plugin"

_PREFIXES = """\
@prefix atom: <http://lv2plug.in/ns/ext/atom#> .
@prefix doap: <http://usefulinc.com/ns/doap#> .
@prefix lv2: <http://lv2plug.in/ns/lv2core#> .
@prefix midi: <http://lv2plug.in/ns/ext/midi#> .
@prefix props: <http://lv2plug.in/ns/ext/port-props#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix state: <http://lv2plug.in/ns/ext/state#> .
@prefix time: <http://lv2plug.in/ns/ext/time#> .
@prefix units: <http://lv2plug.in/ns/extensions/units#> .
@prefix urid: <http://lv2plug.in/ns/ext/urid#> .
"""
_MIDI = "atom:AtomPort ; atom:bufferType atom:Sequence ; atom:supports midi:MidiEvent"
_SWITCH = "lv2:minimum 0 ; lv2:maximum 1 ; lv2:portProperty lv2:toggled, props:notOnGUI"
# In the order of `Port` in ext/plugin/lv2.cpp.
_FIXED_PORTS = (
    ("in", "Played", f"a lv2:InputPort, {_MIDI}, time:Position ; lv2:designation lv2:control"),
    ("out", "Restyled", f"a lv2:OutputPort, {_MIDI}"),
    (
        "reported_latency",
        "Reported latency",
        "a lv2:OutputPort, lv2:ControlPort ; lv2:designation lv2:latency ; lv2:minimum 0 ; "
        "lv2:maximum 7680000 ; lv2:portProperty lv2:reportsLatency, lv2:integer, props:notOnGUI",
    ),
    (
        "freewheeling",
        "Freewheeling",
        f"a lv2:InputPort, lv2:ControlPort ; lv2:designation lv2:freeWheeling ; lv2:default 0 ; {_SWITCH}",
    ),
    (
        "enabled",
        "Enabled",
        f"a lv2:InputPort, lv2:ControlPort ; lv2:designation lv2:enabled ; lv2:default 1 ; {_SWITCH}",
    ),
)


def _text(text: str) -> str:
    """Returns a quoted string. JSON's escapes are also Turtle's and C's."""
    return json.dumps(text, ensure_ascii=False)


def header() -> str:
    """Returns generated.h."""
    lines = [
        "#pragma once",
        "#include <cstdint>",
        f"#define VERSION {_text(version('livestyle'))}",
        f"#define LV2_URI {_text(LV2_URI)}",
        f"constexpr uint32_t STAMP = {STAMP}u, PARAMETER_COUNT = {len(PARAMETERS)};",
        f"constexpr int EXIT_OUTDATED = {EXIT_OUTDATED};",
        *(f"constexpr uint32_t STATUS_{condition.name} = {condition.value};" for condition in Condition),
        "struct Parameter { const char *symbol, *name; double low, high, initial;",
        "    const char* const* labels; bool whole, automatable, stored; };",
    ]
    rows = []
    for number, p in enumerate(PARAMETERS):
        lines.append(f"constexpr int P_{p.symbol.upper()} = {number};")
        if p.labels:
            lines.append(f"constexpr const char* LABELS_{number}[] = {{{', '.join(map(_text, p.labels))}}};")
        labels = f"LABELS_{number}" if p.labels else "nullptr"
        flags = ", ".join(map(json.dumps, (p.whole, p.automatable, p.stored)))
        rows.append(
            f"{{{_text(p.symbol)}, {_text(p.name)}, {p.low}, {p.high}, {p.initial:g}, {labels}, {flags}}},"
        )
    return "\n".join([*lines, "constexpr Parameter PARAMETERS[] = {", *rows, "};", ""])


def lv2_manifest(library: str) -> str:
    return (
        f"{_PREFIXES}\n<{LV2_URI}> a lv2:Plugin ; lv2:binary <{library}> ; rdfs:seeAlso <livestyle.ttl> .\n"
    )


def lv2_description(styles: Sequence[str]) -> str:
    ports = [*_FIXED_PORTS, *((p.symbol, p.name, _control_port(p, styles)) for p in PARAMETERS)]
    described = ", ".join(
        f"[\n        lv2:index {index} ; lv2:symbol {_text(symbol)} ; lv2:name {_text(name)} ;\n"
        f"        {rest}\n    ]"
        for index, (symbol, name, rest) in enumerate(ports)
    )
    return f"""{_PREFIXES}
<{LV2_URI}> a lv2:Plugin, lv2:MIDIPlugin ;
    doap:name "livestyle" ;
    doap:license <http://opensource.org/licenses/MIT> ;
    rdfs:comment "Restyles the melody on this track. Put it ahead of the synthesiser." ;
    lv2:requiredFeature urid:map ;
    lv2:extensionData state:interface ;
    lv2:port {described} .
"""


def _control_port(parameter: Parameter, styles: Sequence[str]) -> str:
    labels = styles if parameter.symbol == "style" else parameter.labels
    facts = [
        f"a lv2:{'Output' if parameter.symbol == 'status' else 'Input'}Port, lv2:ControlPort",
        f"lv2:minimum {parameter.low} ; lv2:maximum {parameter.high} ; lv2:default {parameter.initial:g}",
    ]
    if parameter.whole:
        facts.append("lv2:portProperty lv2:integer")
    if not parameter.automatable:
        facts.append("lv2:portProperty props:notAutomatic")
    if parameter.symbol == "latency":
        facts.append("units:unit units:s")
    if labels == SWITCH:
        facts.append("lv2:portProperty lv2:toggled")
    elif labels:
        facts.append("lv2:portProperty lv2:enumeration")
        facts += [
            f"lv2:scalePoint [ rdfs:label {_text(text)} ; rdf:value {n} ]" for n, text in enumerate(labels)
        ]
    return " ;\n        ".join(facts)


def info_plist() -> str:
    """Returns what makes a folder a bundle on macOS."""
    import plistlib

    facts = {
        "CFBundleExecutable": "livestyle",
        "CFBundleIdentifier": "livestyle.vst3",
        "CFBundlePackageType": "BNDL",
    }
    return plistlib.dumps(facts).decode()
