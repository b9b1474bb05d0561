// Decides what the browser plays, and when.
//
// The daemon's notes are scheduled from their timestamps, not played as they arrive. If they come too
// late for that, all of them are put back by the same `lagMs`, so that the rhythm stays exact.

import { byId } from "./dom.js";
import { Synth } from "./synth.js";

const STALE_MS = 250; // a note later than this is left out
const MAX_LAG_MS = 120;
const LAG_STEP_MS = 10;
const DELAYS_KEPT = 40;

export class Sound {
  lagMs = 0;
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

  key(pitch, down) {
    if (down) this.#expect(pitch, performance.now());
    this.#play("played", `key ${pitch}`, pitch, down ? 88 : 0, performance.now());
  }

  cue({ pitch, velocity, chord, time_ns }) {
    const timeMs = this.#link.pageMs(time_ns);
    if (velocity) this.#expect(pitch, timeMs);
    // The answer has the tune's chords too, a bar later, and the two would clash.
    if (chord && velocity && byId("hear-restyled").checked) return;
    this.#play("played", `tune ${pitch}`, pitch, velocity, timeMs + this.lagMs);
  }

  note({ track, channel, pitch, velocity, time_ns }) {
    const timeMs = this.#link.pageMs(time_ns);
    if (track === "played" && velocity) {
      const index = this.#sounded.findIndex((note) => note.pitch === pitch);
      if (index >= 0) return void this.#sounded.splice(index, 1);
    }
    this.#play(track, `${channel} ${pitch}`, pitch, velocity, track === "played" ? timeMs : timeMs + this.lagMs);
  }

  beat({ beat, click, time_ns }) {
    const timeMs = this.#link.pageMs(time_ns);
    // A downbeat may have been started by a note, and so have had no chance to come early.
    if (beat > 1) this.#adjustLag(performance.now() + this.#synth.latencyMs - timeMs);
    if (click && performance.now() - timeMs < STALE_MS) this.#synth.click(beat === 1, timeMs + this.lagMs);
  }

  silence() {
    this.#synth.silence();
  }

  #expect(pitch, timeMs) {
    this.#sounded = this.#sounded.filter((note) => note.timeMs > performance.now() - 1000);
    this.#sounded.push({ pitch, timeMs });
  }

  #play(voice, id, pitch, velocity, timeMs) {
    if (!velocity) this.#synth.release(voice, id, timeMs);
    else if (byId(`hear-${voice}`).checked && performance.now() - timeMs < STALE_MS) {
      this.#synth.strike(voice, id, pitch, velocity, timeMs);
    }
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
