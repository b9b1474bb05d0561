// The on-screen keys and the computer's keys, as one keyboard.

import { element } from "./dom.js";

// Codes name places on the keyboard, so these two rows make a piano in any national layout.
const CODES = [..."AWSEDFTGYHUJKOLP"].map((letter) => `Key${letter}`).concat("Semicolon", "Quote");
const LEGENDS = "AWSEDFTGYHUJKOLP;'";
const OCTAVE_STEPS = { KeyZ: -12, KeyX: 12 };
const LOWEST = 48;
const HIGHEST = 84;
const PHONE_RANGE = [60, 76];

export const isBlack = (pitch) => [1, 3, 6, 8, 10].includes(pitch % 12);
export const octaveName = (pitch) => `C${pitch / 12 - 1}`;

export class Keyboard {
  #keys = new Map();
  #held = new Map(); // the pitch under each finger or computer key
  #base = 60;
  #onKey;

  // onKey(pitch, down, timeMs) is called once a pitch, however many fingers are on it.
  constructor(board, onKey) {
    this.#onKey = onKey;
    for (let pitch = LOWEST; pitch <= HIGHEST; pitch++) {
      const key = element("div", `key ${isBlack(pitch) ? "black" : "white"}`);
      key.dataset.pitch = pitch;
      key.classList.toggle("outer", pitch < PHONE_RANGE[0] || pitch > PHONE_RANGE[1]);
      key.append(element("kbd"), element("small", "", pitch % 12 ? "" : octaveName(pitch)));
      board.append(key);
      this.#keys.set(pitch, key);
    }
    this.#shift(0);

    const slide = (event) => {
      const pitch = document.elementFromPoint(event.clientX, event.clientY)?.closest(".key")?.dataset.pitch;
      this.#hold(event.pointerId, pitch && Number(pitch), event);
    };
    board.addEventListener("pointerdown", (event) => {
      if (event.button !== 0) return;
      board.setPointerCapture(event.pointerId);
      slide(event);
    });
    board.addEventListener("pointermove", (event) => board.hasPointerCapture(event.pointerId) && slide(event));
    board.addEventListener("lostpointercapture", (event) => this.#hold(event.pointerId, undefined, event));
    board.addEventListener("contextmenu", (event) => event.preventDefault());

    addEventListener("keydown", (event) => this.#typed(event));
    addEventListener("keyup", (event) => this.#hold(event.code, undefined, event));
    // A key let go in another window sends this one nothing.
    addEventListener("blur", (event) => this.#releaseAll(event));
  }

  // Colour the keys of the restyled notes that are sounding.
  light(pitches) {
    for (const [pitch, key] of this.#keys) key.classList.toggle("lit", pitches.has(pitch));
  }

  #typed(event) {
    // macOS sends no keyup while Command is down.
    if (event.metaKey) this.#releaseAll(event);
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = CODES.indexOf(event.code);
    if (step < 0 && !(event.code in OCTAVE_STEPS)) return;
    event.preventDefault();
    if (event.target.matches("select")) event.target.blur(); // or Firefox would search the menu for the letter
    if (event.repeat) return;
    if (step >= 0) this.#hold(event.code, this.#base + step, event);
    else this.#shift(OCTAVE_STEPS[event.code]);
  }

  #shift(semitones) {
    this.#base = Math.min(HIGHEST - 12, Math.max(LOWEST, this.#base + semitones));
    for (const [pitch, key] of this.#keys) key.firstChild.textContent = LEGENDS[pitch - this.#base] ?? "";
  }

  #hold(holder, pitch, event) {
    const before = new Set(this.#held.values());
    if (pitch === undefined) this.#held.delete(holder);
    else this.#held.set(holder, pitch);
    const after = new Set(this.#held.values());
    for (const changed of new Set([...before, ...after])) {
      const down = after.has(changed);
      if (down === before.has(changed)) continue;
      this.#keys.get(changed)?.classList.toggle("down", down);
      this.#onKey(changed, down, event.timeStamp);
    }
  }

  #releaseAll(event) {
    for (const holder of this.#held.keys()) this.#hold(holder, undefined, event);
  }
}
