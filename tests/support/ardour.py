"""Headless Ardour 7 with one MIDI track: a clip, the plugin, and a tap that shows what came out."""

import os
import subprocess
import xml.etree.ElementTree as ET
from pathlib import Path

import numpy as np

RATE, TICKS = 48_000, 1920
_SCALE = 1 << 23  # a float sample holds this many whole numbers exactly

# In a bounce the tap writes each message as one sample on the left. Messages that share a frame take the
# following samples, and the right channel says by how many they were moved. It also keeps a list of them.
_TAP = f"""
ardour {{ ["type"] = "dsp", name = "tap", license = "MIT", author = "livestyle", description = "" }}
function dsp_ioconfig() return {{{{ midi_in = 1, audio_in = -1, audio_out = 2 }}}} end
function dsp_init() self:shmem():allocate(20001) self:shmem():clear() end
local waiting, elapsed, last = {{}}, 0, nil
function dsp_run(_, outs, frames)
  -- At a loop's wrap Ardour runs a script twice, and shows it the block's messages both times.
  local first = midiin[1] and midiin[1].time .. " " .. table.concat(midiin[1].data, " ")
  local again = first == last
  last = first
  for _, event in ipairs(again and {{}} or midiin) do
    local word = (event.data[1] - 128) * 16384 + event.data[2] * 128 + (event.data[3] or 0)
    table.insert(waiting, {{ frame = elapsed + event.time, word = word + 1 }})
    local list = self:shmem():to_int(0):array()
    local count = math.min(list[1] + 1, 10000)
    list[1], list[2 * count], list[2 * count + 1] = count, elapsed + event.time, word
  end
  ARDOUR.DSP.memset(outs[1], 0, frames)
  ARDOUR.DSP.memset(outs[2], 0, frames)
  local index = 1
  while waiting[1] and index <= frames do
    local next = table.remove(waiting, 1)
    index = math.max(index, next.frame - elapsed)
    outs[1]:array()[index] = next.word / {_SCALE}
    outs[2]:array()[index] = (elapsed + index - next.frame) / {_SCALE}
    index = index + 1
  end
  elapsed = elapsed + frames
end
"""
_CREATE = """
create_session(folder, "song", 48000)
local one = ARDOUR.ChanCount(ARDOUR.DataType("midi"), 1)
local track = Session:new_midi_track(one, one, false, ARDOUR.PluginInfo(), nil, nil, 1, "line", -1,
  ARDOUR.TrackMode.Normal, false, false):front()
local plugin = ARDOUR.LuaAPI.new_plugin(Session, "livestyle", ARDOUR.PluginType[kind], "")
assert(not plugin:isnil(), "Ardour does not list the plugin")
track:add_processor_by_index(plugin, -1, nil, true)
track:add_processor_by_index(ARDOUR.LuaAPI.new_luaproc(Session, "tap"), -1, nil, true)
sleep(0.5)
for side = 0, 1 do track:output():audio(side):connect(Session:master_out():input():audio(side):name()) end
"""
_OPEN = """
load_session(folder, "song")
local plugin = Session:route_by_name("line"):nth_plugin(0)
function number_of(name)
  local about = plugin:to_insert():plugin(0)
  for number = 0, 30 do
    if about:parameter_label((about:nth_parameter(number, false))) == name then return number end
  end
end
function set(name, value) assert(ARDOUR.LuaAPI.set_processor_param(plugin, number_of(name), value)) end
function automate(name, points)
  local _, control = ARDOUR.LuaAPI.plugin_automation(plugin, number_of(name))
  for _, point in ipairs(points) do control:editor_add(Temporal.timepos_t(point[1]), point[2], false) end
  local port = plugin:to_insert():plugin(0):nth_parameter(number_of(name), false)
  local parameter = Evoral.Parameter(ARDOUR.AutomationType.PluginAutomation, 0, port)
  plugin:to_automatable():automation_control(parameter, false):set_automation_state(ARDOUR.AutoState.Play)
end
UI = ARDOUR.TransportRequestSource.TRS_UI
sleep(1.5)
"""
_PRINT = """
local tap = Session:route_by_name("line"):nth_plugin(1):to_insert():plugin(0):to_luaproc()
local list = tap:shmem():to_int(0):array()
for count = 1, list[1] do print("tap", list[2 * count], list[2 * count + 1]) end
"""
_SAVE = 'sleep(0.5) Session:save_state("", false, false, false, false, false)'
_PRESET_ID, _FLOAT_ID = "7a0d5c52-6f1e-4a55-9f0b-3c1d2e4f5a6b", "20b4ab09-6452-4cb3-bd66-b921cdbd2942"


def _message(word):
    return bytes([128 + (word >> 14), word >> 7 & 127, word & 127])


class Ardour:
    def __init__(self, home, bundle, clip):
        self._home, self._folder, self._bounces = Path(home), Path(home, "song"), 0
        self._env = os.environ | {name: str(home) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME")}
        self._env |= {"LV2_PATH": f"{home}/.lv2:/usr/lib/lv2", "LD_LIBRARY_PATH": "/usr/lib/ardour7"}
        preset = f'<ExportPreset id="{_PRESET_ID}" name="f"><ExportFormat id="{_FLOAT_ID}"/></ExportPreset>'
        link = self._home / bundle.suffix / bundle.name
        for path, text in [("scripts/tap.lua", _TAP), ("export/float.preset", preset)]:
            (self._home / "ardour7" / path).parent.mkdir(parents=True)
            (self._home / "ardour7" / path).write_text(text)
        link.parent.mkdir()
        link.symlink_to(bundle)
        if bundle.suffix == ".vst3":  # without its window, Ardour does not scan
            self._run(["/usr/lib/ardour7/ardour-vst3-scanner", link])
        self._lua(f'kind = "{bundle.suffix[1:].upper()}"', _CREATE, _SAVE)
        self._add(clip)

    def _run(self, command, seconds=90):
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, timeout=seconds)
        if done.returncode:
            raise subprocess.SubprocessError(f"{done.stdout[-500:]}status {done.returncode}")
        return done.stdout

    def _lua(self, *parts):
        script = self._home / "script.lua"
        script.write_text("\n".join([f'folder = "{self._folder}"', *parts, "close_session()"]))
        failures = 0
        while True:  # on a busy machine an export sometimes hangs
            try:
                return self._run(["ardour7-lua", script])
            except subprocess.SubprocessError as error:
                print("Ardour failed:", str(error)[-300:])
                if (failures := failures + 1) == 4:
                    raise

    def _add(self, clip):
        """Lua cannot import a file, so the clip and its tempos go straight into the project's XML."""
        path = self._folder / "song.ardour"
        tree = ET.parse(path)
        (self._folder / "interchange/song/midifiles/clip.mid").write_bytes(clip.midi())
        ET.SubElement(
            tree.find("Sources"), "Source", name="clip.mid", type="midi", flags="", id="9001", origin=""
        )
        region = {"name": "clip", "type": "midi", "id": "9002", "start": "b0", "length": f"b{TICKS * 400}@b0"}
        ET.SubElement(
            tree.find("Playlists")[0], "Region", region | {"source-0": "9001", "master-source-0": "9001"}
        )
        tempo_map = tree.find("TempoMap")
        self._second = second = int(tempo_map.get("superclocks-per-second"))

        def place(quarters):
            bars, line, length = 1, 0, 4
            for at, upper, lower in (meter for meter in clip.meters if meter[0] <= quarters):
                bars, line, length, unit = bars + (at - line) // length, at, 4 * upper / lower, lower
            bar, past = divmod(quarters - line, length)
            return {
                "sclock": str(round(clip.seconds(quarters) * second)),
                "quarters": f"{int(quarters)}:{round(quarters % 1 * TICKS)}",
                "bbt": f"{int(bars + bar)}|{int(past * unit / 4) + 1}|0",
            }

        for kind, points in [
            ("Tempo", [place(at) | {"npm": str(bpm), "enpm": str(bpm)} for at, bpm in clip.tempos]),
            (
                "Meter",
                [place(at) | {"divisions-per-bar": str(n), "note-value": str(d)} for at, n, d in clip.meters],
            ),
        ]:
            group = tempo_map.find(f"{kind}s")
            first = dict(group[0].attrib)
            group.clear()
            for point in points:
                ET.SubElement(group, kind, first | point)
        self._tree_path = path
        self._locate(tree, "IsSessionRange", 0, 60)

    def _locate(self, tree, flags, start, end):
        times = {"start": f"a{round(start * self._second)}", "end": f"a{round(end * self._second)}"}
        if flags == "IsSessionRange":
            tree.find("Locations").clear()
        ET.SubElement(
            tree.find("Locations"),
            "Location",
            times,
            id=str(9100 + len(flags)),
            name=flags,
            flags=flags,
            locked="0",
        )
        tree.write(self._tree_path)

    def set_loop(self, start, end):
        self._locate(ET.parse(self._tree_path), "IsAutoLoop", start, end)

    def bounce(self, start, end, first=""):
        """Opens the project, runs the Lua in `first`, saves, and returns the bounce as (seconds, bytes)."""
        self._bounces += 1
        folder = self._home / f"bounce{self._bounces}"
        export = f"""
            local export = Session:simple_export()
            export:set_name("bounce") export:set_folder("{folder}")
            export:set_range({round(start * RATE)}, {round(end * RATE)})
            assert(export:set_preset("{_PRESET_ID}") and export:run_export())
            export = nil collectgarbage()"""
        self._lua(_OPEN, first, _SAVE, export)
        wav = max(folder.glob("*.wav"), key=lambda path: path.stat().st_mtime).read_bytes()
        samples = wav[wav.index(b"data") + 8 :][: round((end - start) * RATE) * 8]
        words, moves = np.rint(np.frombuffer(samples, "<f4").reshape(-1, 2) * _SCALE).astype(int).T
        return [
            ((round(start * RATE) + int(frame - moves[frame])) / RATE, _message(int(words[frame]) - 1))
            for frame in np.flatnonzero(words)
        ]

    def perform(self, script):
        """Runs Lua that works the transport in real time. Returns the output, timed from its start."""
        lines = [
            line.split() for line in self._lua(_OPEN, script, _PRINT).splitlines() if line.startswith("tap")
        ]
        return [((int(line[-2]) - int(lines[0][-2])) / RATE, _message(int(line[-1]))) for line in lines]
