// The scrolling piano roll. Each restyled bar is drawn under the played bar that it came from, so
// there are two cursors: the player's, and livestyle's a bar behind.

import { colour } from "./dom.js";
import { octaveName } from "./keyboard.js";

const RULER = 24; // pixels, like the three below
const LEFT = 34;
const RIGHT = 28;
const FOOT = 34;
const MIN_SEMITONES = 16;

export class Roll {
  #canvas;
  #pen;
  #colours;
  #low = 58;
  #high = 76;

  constructor(canvas) {
    this.#canvas = canvas;
    this.#pen = canvas.getContext("2d");
    const names = ["ground", "panel", "pad", "line", "faint", "ink", "played", "ghost", "restyled", "backing"];
    this.#colours = Object.fromEntries(names.map((name) => [name, colour(name)]));
  }

  // Returns true while the range of pitches is still gliding.
  draw(score, nowQuarters) {
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    this.#clear(width, height);
    const quarterWidth = Math.max(28, width / 22);
    const x = (quarters) => width - RIGHT - (nowQuarters - quarters) * quarterWidth;
    const visible = (notes) => notes.filter((note) => x(note.end) > LEFT);
    const [played, restyled] = [visible(score.notes.played), visible(score.notes.restyled)];
    // A low bass would squeeze the melody flat, so the accompaniment widens the view by an octave at most.
    const notes = [...played, ...restyled];
    const melody = restyled.filter((note) => !note.backing).map((note) => note.pitch);
    const [floor, ceiling] = melody.length ? [Math.min(...melody) - 12, Math.max(...melody) + 12] : [0, 127];
    const isShown = ({ pitch, backing }) => !backing || (floor <= pitch && pitch <= ceiling);
    const gliding = this.#frame(notes.filter(isShown).map((note) => note.pitch));

    const laneHeight = (height - 2 * RULER - FOOT) / 2;
    const [upper, lower] = [RULER, 2 * RULER + laneHeight].map((top) => ({ top, height: laneHeight, width, x }));
    for (const lane of [upper, lower]) this.#rule(lane, score.beats);
    this.#notes(upper, played, nowQuarters, "played");
    this.#notes(lower, played.filter((note) => !note.backing), nowQuarters, "ghost");
    this.#notes(lower, restyled, nowQuarters, "restyled");
    for (const { beat, bar, quarters } of score.beats) {
      if (beat === 1) this.#caption(upper, quarters, bar > 0 ? bar : "count-in", "faint");
    }
    for (const { style, styles, amount, chords, quarters, length_quarters } of score.bars) {
      const styleText = styles.length > 1 ? styles.join(", ") : amount ? style : "unchanged";
      // The chords follow the bar's number.
      this.#caption(upper, quarters + 28 / quarterWidth, chords.join("  "), "played", length_quarters * quarterWidth - 34);
      this.#caption(lower, quarters, styleText, "restyled", length_quarters * quarterWidth - 6);
    }
    if (score.beats.length) this.#cursor(upper, nowQuarters, "played");
    if (restyled.length) this.#cursor(lower, nowQuarters - score.delayQuarters, "restyled");
    return gliding;
  }

  #clear(width, height) {
    const [across, down] = [width, height].map((size) => Math.round(size * devicePixelRatio));
    if (this.#canvas.width !== across || this.#canvas.height !== down) {
      Object.assign(this.#canvas, { width: across, height: down });
    }
    this.#pen.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#pen.clearRect(0, 0, width, height);
    this.#pen.font = "500 11px Inter, system-ui, sans-serif";
  }

  #frame(pitches) {
    if (!pitches.length) return false;
    const [low, high] = [Math.min(...pitches) - 1, Math.max(...pitches) + 1];
    // Stay put while the notes fit and fill a fair share: a roll that breathes is hard to read.
    const spare = Math.max(0, MIN_SEMITONES - (high - low)) / 2;
    const fits = low >= this.#low - 0.1 && high <= this.#high + 0.1;
    if (fits && this.#high - this.#low < high - low + 2 * spare + 6) return false;
    this.#low += 0.15 * (low - spare - this.#low);
    this.#high += 0.15 * (high + spare - this.#high);
    return true;
  }

  #row(lane, pitch) {
    const height = lane.height / (this.#high - this.#low + 1);
    return { y: lane.top + (this.#high - pitch) * height, height };
  }

  #box(name, x, y, width, height) {
    this.#pen.fillStyle = this.#colours[name];
    this.#pen.fillRect(x, y, width, height);
  }

  #rule(lane, beats) {
    this.#box("ground", LEFT, lane.top, lane.width, lane.height);
    for (let pitch = Math.ceil(this.#low / 12) * 12; pitch <= this.#high; pitch += 12) {
      const { y, height } = this.#row(lane, pitch);
      this.#box("panel", LEFT, y, lane.width, height);
      this.#pen.fillStyle = this.#colours.faint;
      this.#pen.fillText(octaveName(pitch), 10, y + height / 2 + 4);
    }
    for (const { beat, quarters } of beats) {
      const x = lane.x(quarters);
      if (x > LEFT) this.#box(beat === 1 ? "line" : "panel", x, lane.top, beat === 1 ? 1.5 : 1, lane.height);
    }
  }

  #notes(lane, notes, nowQuarters, name) {
    const pen = this.#pen;
    pen.save();
    pen.beginPath();
    pen.rect(LEFT, lane.top, lane.width, lane.height);
    pen.clip();
    for (const { pitch, start, end, delay, backing } of notes.toSorted((a, b) => b.backing - a.backing)) {
      const now = nowQuarters - delay;
      if (start > now) continue; // sent ahead of its time
      const { y, height } = this.#row(lane, pitch);
      const left = lane.x(start);
      pen.fillStyle = this.#colours[backing ? "backing" : name !== "ghost" && end > now ? "ink" : name];
      pen.fillRect(left, y, Math.max(3, lane.x(Math.min(end, now)) - left - 1.5), Math.max(3, height));
    }
    pen.restore();
  }

  #caption(lane, quarters, text, name, maxWidth) {
    if (lane.x(quarters) < LEFT) return;
    this.#pen.fillStyle = this.#colours[name];
    this.#pen.fillText(text, lane.x(quarters) + 1, lane.top - 7, maxWidth);
  }

  #cursor(lane, quarters, name) {
    if (lane.x(quarters) > LEFT) this.#box(name, lane.x(quarters), lane.top, 1.5, lane.height);
  }
}
