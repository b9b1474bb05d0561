// Decides what the browser plays, and when.
//
// The daemon's notes are scheduled from their timestamps, not played as they arrive. If they come too
// late for that, all of them are put back by the same `lagMs`, so that the rhythm stays exact.

import { byId } from "./dom.js";
import { CONTROL, NOTE_ON, SUSTAIN } from "./midi.js";
import { isDrum } from "./score.js";
import { Synth } from "./synth.js";

const STALE_MS = 250; // a note later than this is left out
const EXPECTED_MS = 1000; // how long the daemon may take to report a note that the page has sounded
const MAX_LAG_MS = 120;
const LAG_STEP_MS = 10;
const DELAYS_KEPT = 40;

export class Sound {
  lagMs = 0;
  turn = null; // whose it is, when trading
  #pedals = new Map(); // for each lane whose pedal is down, the released notes that ring on
  #synth = new Synth();
  #link;
  #delaysMs = [];
  #sounded = []; // played notes that this page has sounded itself, and the daemon has yet to report

  constructor(link) {
    this.#link = link;
    for (const gesture of ["pointerdown", "pointerup", "keydown"]) {
      addEventListener(gesture, () => this.#synth.wake(), { capture: true });
    }
  }

  // A message from the page's keys or a MIDI keyboard, which is sounded at once.
  input(data) {
    this.#message("key", data, performance.now(), 0, byId("hear-played").checked);
  }

  // A message of the tune. It would clash with its own answer, so it is heard only when that is silent.
  cue({ data, time_ns }) {
    const audible = byId("hear-played").checked && (!byId("hear-restyled").checked || this.turn === "play");
    this.#message("tune", data, this.#link.pageMs(time_ns), this.lagMs, audible);
  }

  note({ track, channel, pitch, velocity, time_ns, part }) {
    if (track === "played" && velocity) {
      const index = this.#sounded.findIndex((note) => note.pitch === pitch && note.channel === channel);
      if (index >= 0) return void this.#sounded.splice(index, 1);
    }
    const voice = isDrum({ channel, part }) ? "drum" : track === "restyled" && part === null ? "backing" : track;
    if (velocity && !byId(`hear-${track}`).checked) return;
    this.#play(voice, `${track} ${channel}`, pitch, velocity, this.#dueMs(track, time_ns));
  }

  pedal({ track, channel, down, time_ns }) {
    this.#pedal(`${track} ${channel}`, down, this.#dueMs(track, time_ns));
  }

  beat({ beat, click, time_ns }) {
    const timeMs = this.#link.pageMs(time_ns);
    // A downbeat may have been started by a note, and so have had no chance to come early.
    if (beat > 1) this.#adjustLag(performance.now() + this.#synth.latencyMs - timeMs);
    if (click && performance.now() - timeMs < STALE_MS) this.#synth.click(beat === 1, timeMs + this.lagMs);
  }

  // A tune that is stopped or replaced sends no releases.
  endTune() {
    for (const lane of this.#pedals.keys()) if (lane.startsWith("tune")) this.#pedals.delete(lane);
    this.#synth.silence("tune");
  }

  silence() {
    this.#pedals.clear();
    this.#synth.silence();
  }

  #dueMs(track, timeNs) {
    return this.#link.pageMs(timeNs) + (track === "played" ? 0 : this.lagMs);
  }

  #message(source, [status, number, value], timeMs, lagMs, audible) {
    const [kind, channel] = [status & 0xf0, (status & 15) + 1];
    const lane = `${source} ${channel}`;
    if (kind === CONTROL && number === SUSTAIN) this.#pedal(lane, value >= 64, timeMs + lagMs);
    if (kind > NOTE_ON) return;
    const velocity = kind === NOTE_ON ? value : 0;
    if (velocity) {
      this.#sounded = this.#sounded.filter((note) => note.timeMs > performance.now() - EXPECTED_MS);
      this.#sounded.push({ channel, pitch: number, timeMs });
    }
    if (audible || !velocity) this.#play(isDrum({ channel }) ? "drum" : "played", lane, number, velocity, timeMs + lagMs);
  }

  // A lane is one channel of one source, and has a pedal of its own.
  #play(voice, lane, pitch, velocity, timeMs) {
    const id = `${lane} ${pitch}`;
    const ringing = this.#pedals.get(lane);
    if (!velocity) return void (ringing ? ringing.add(id) : this.#synth.release(id, timeMs));
    if (performance.now() - timeMs >= STALE_MS) return;
    ringing?.delete(id);
    if (voice === "drum") this.#synth.hit(pitch, velocity, timeMs);
    else this.#synth.strike(voice, id, pitch, velocity, timeMs);
  }

  #pedal(lane, down, timeMs) {
    if (down) return void (this.#pedals.has(lane) || this.#pedals.set(lane, new Set()));
    for (const id of this.#pedals.get(lane) ?? []) this.#synth.release(id, timeMs);
    this.#pedals.delete(lane);
  }

  // Enough for nine beats in ten. Each change bends one beat, so small ones are not made.
  #adjustLag(delayMs) {
    this.#delaysMs = [delayMs, ...this.#delaysMs].slice(0, DELAYS_KEPT);
    const sorted = this.#delaysMs.toSorted((a, b) => a - b);
    const neededMs = sorted[Math.floor(0.9 * (sorted.length - 1))];
    if (neededMs > this.lagMs || neededMs < this.lagMs - 3 * LAG_STEP_MS) {
      this.lagMs = Math.min(MAX_LAG_MS, Math.max(0, neededMs + LAG_STEP_MS));
    }
  }
}
