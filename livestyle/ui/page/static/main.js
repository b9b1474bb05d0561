// Wires the page's pieces together, and hands each of the daemon's events to those that need it.

import { Bank } from "./bank.js";
import { Controls } from "./controls.js";
import { byId, notify } from "./dom.js";
import { Files } from "./files.js";
import { Keyboard } from "./keyboard.js";
import { Link } from "./link.js";
import { showHearing } from "./meters.js";
import { MidiKeyboard, NOTE_ON } from "./midi.js";
import { Roll } from "./roll.js";
import { Score } from "./score.js";
import { listenForShortcuts } from "./shortcuts.js";
import { Sound } from "./sound.js";
import { Tunes } from "./tunes.js";

const REST_MS = 5000; // drawing stops this long after the last event
const FRAME_MS = 16;
const SLOWEST_FRAME_MS = 250;
const KEY_VELOCITY = 88;

let score = new Score();
let shownBeat;
let drawUntilMs = 0;
let restMs = 0; // between frames: about twice the time that one takes
let frameRequested = false;
const keyChannels = new Map(); // of each key that is down, since another part may be chosen meanwhile

const link = new Link(receive);
const sound = new Sound(link);
const roll = new Roll(byId("roll"));
const bank = new Bank(link, () => controls.refresh());
const controls = new Controls(link, bank, () => sound.silence());
const tunes = new Tunes(link, bank);
const files = new Files(link, bank);
const keyboard = new Keyboard(byId("keyboard"), (pitch, down, timeMs) => {
  if (down) keyChannels.set(pitch, bank.channel);
  play([NOTE_ON | (keyChannels.get(pitch) - 1), pitch, down ? KEY_VELOCITY : 0], timeMs);
});
const midi = new MidiKeyboard(play, () => {
  link.send("let go");
  sound.silence();
});
listenForShortcuts(bank, controls);
new ResizeObserver(wake).observe(byId("roll"));

function play(data, timeMs) {
  sound.input(data);
  // The player keeps time with what is heard, and that is lagMs behind the daemon.
  link.send("midi", { data, time_ns: link.daemonNs(timeMs - sound.lagMs) });
}

const SHOW = {
  hello(hello) {
    score = new Score();
    document.body.classList.remove("offline");
    tunes.showList(hello.tunes);
    tunes.showPlaying({ name: null });
    files.connected(hello);
    showHearing([]);
    for (const event of hello.past) SHOW[event.event]?.(event);
  },
  lost() {
    document.body.classList.add("offline");
    byId("link").textContent = "Not connected";
    byId("take").hidden = true;
    sound.silence();
  },
  ready({ input, output, take }) {
    byId("link").textContent = input ? `MIDI in ${input}, out ${output}` : "No MIDI ports: sound comes from this page";
    Object.assign(byId("take"), { hidden: !take, textContent: `Recording to ${take}` });
    midi.ownPort = output;
  },
  status(status) {
    score.status = status;
    sound.turn = status.turn;
    bank.showStatus(status);
    controls.showStatus(status);
  },
  beat: (beat) => score.addBeat(beat),
  note(note) {
    score.addNote(note);
    byId("hint").hidden = true;
  },
  bar(bar) {
    score.addBar(bar);
    showHearing(score.bars);
  },
  tunes: (event) => tunes.showList(event.tunes),
  tune(tune) {
    score.backing = tune.backing ?? [];
    tunes.showPlaying(tune);
  },
  errand: (errand) => files.showErrand(errand),
  chunk: ({ data }) => files.addChunk(data),
  saved: ({ kind }) => files.download(kind, bank.shown),
  notice: ({ text }) => notify(text),
};

function receive(event) {
  if (["note", "pedal", "beat", "cue"].includes(event.event)) sound[event.event](event);
  if (event.event === "tune" && !event.reached) sound.endTune();
  SHOW[event.event]?.(event);
  wake();
}

function wake() {
  drawUntilMs = performance.now() + REST_MS;
  requestFrame();
}

function requestFrame() {
  if (frameRequested) return;
  frameRequested = true;
  if (restMs < FRAME_MS / 2) requestAnimationFrame(draw);
  else setTimeout(() => requestAnimationFrame(draw), restMs);
}

function draw() {
  frameRequested = false;
  // On a slow machine the roll gives up frames, so that the page has time to schedule the sound.
  const startMs = performance.now();
  setTimeout(() => (restMs = Math.min(SLOWEST_FRAME_MS, 0.8 * restMs + 0.4 * (performance.now() - startMs))));
  const nowNs = link.daemonNs(performance.now() - sound.lagMs);
  const now = score.quartersAt(nowNs);
  const running = score.status && score.status.state !== "waiting";
  const gliding = roll.draw(score, now);
  const sounding = score.notes.restyled.filter(({ start, end, delay }) => start + delay <= now && now < end + delay);
  keyboard.light(new Set(sounding.filter((note) => !note.backing).map((note) => note.pitch)));

  const beat = (running && score.beats.findLast((beat) => beat.time_ns <= nowNs)) || null;
  if (beat !== shownBeat) {
    shownBeat = beat;
    controls.showBeat(beat);
    const counts = score.counts(now) ?? [];
    ["played", "restyled"].forEach((track, index) => {
      byId(`${track}-count`).textContent = counts.length ? `${counts[index]} a bar` : "";
    });
  }
  if (gliding || (running && performance.now() < drawUntilMs)) requestFrame();
}
