// Wires the parts together, and hands each of the daemon's events to those that need it.

import { Controls } from "./controls.js";
import { byId } from "./dom.js";
import { Keyboard } from "./keyboard.js";
import { Link } from "./link.js";
import { showHearing } from "./meters.js";
import { Roll } from "./roll.js";
import { Score } from "./score.js";
import { Sound } from "./sound.js";

const NOTICE_MS = 8000;
const REST_MS = 5000; // drawing stops this long after the last event

let score = new Score();
let shownBeat;
let noticeTimer;
let drawUntilMs = 0;
let frameRequested = false;

const link = new Link(receive);
const sound = new Sound(link);
const roll = new Roll(byId("roll"));
const controls = new Controls(link, () => sound.silence());
const keyboard = new Keyboard(byId("keyboard"), (pitch, down, timeMs) => {
  sound.key(pitch, down);
  // The player keeps time with what is heard, and that is lagMs behind the daemon.
  link.send("key", { pitch, down, time_ns: link.daemonNs(timeMs - sound.lagMs) });
});
new ResizeObserver(wake).observe(byId("roll"));

const SHOW = {
  hello({ tunes, past }) {
    score = new Score();
    document.body.classList.remove("offline");
    controls.showTunes(tunes);
    showHearing([]);
    for (const event of past) SHOW[event.event]?.(event);
  },
  lost() {
    document.body.classList.add("offline");
    byId("link").textContent = "livestyle is not running. Trying again…";
    sound.silence();
  },
  ready({ input, output }) {
    byId("link").textContent = input ? `MIDI in ${input}, out ${output}` : "No MIDI ports: sound comes from this page";
  },
  status(status) {
    score.status = status;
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
  tune: ({ name }) => controls.showPlaying(name),
  notice({ text }) {
    byId("notice").textContent = text;
    clearTimeout(noticeTimer);
    noticeTimer = setTimeout(() => byId("notice").replaceChildren(), NOTICE_MS);
  },
};

function receive(event) {
  if (["note", "beat", "cue"].includes(event.event)) sound[event.event](event);
  SHOW[event.event]?.(event);
  wake();
}

function wake() {
  drawUntilMs = performance.now() + REST_MS;
  requestFrame();
}

function requestFrame() {
  if (!frameRequested) requestAnimationFrame(draw);
  frameRequested = true;
}

function draw() {
  frameRequested = false;
  const nowNs = link.daemonNs(performance.now() - sound.lagMs);
  const now = score.quartersAt(nowNs);
  const running = score.status && score.status.state !== "waiting";
  const gliding = roll.draw(score, now);
  const sounding = score.notes.restyled.filter(({ start, end, delay }) => start + delay <= now && now < end + delay);
  keyboard.light(new Set(sounding.map((note) => note.pitch)));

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
