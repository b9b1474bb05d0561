// A real keyboard, heard through the browser's Web MIDI.

import { byId, notify } from "./dom.js";

export const NOTE_ON = 0x90;
export const CONTROL = 0xb0;
export const SUSTAIN = 64;
const SYSTEM = 0xf0; // clock and the like, whose timing would not survive the way through a browser

export class MidiKeyboard {
  ownPort = null; // livestyle's output, which must not be played back into it
  #access;
  #input = null;
  #wanted = null; // the name of the chosen keyboard, which is taken again if it comes back. Empty is none
  #onMessage;
  #onGone;

  // onMessage(data, timeMs) gets each message, and onGone() is called when its releases will not come.
  constructor(onMessage, onGone) {
    this.#onMessage = onMessage;
    this.#onGone = onGone;
    byId("midi").hidden = !navigator.requestMIDIAccess;
    byId("midi").onclick = () => this.#ask();
    byId("device").onchange = ({ target }) => {
      this.#wanted = target.value;
      this.#connect();
    };
  }

  async #ask() {
    try {
      this.#access = await navigator.requestMIDIAccess();
    } catch (error) {
      return notify(`The browser gave no access to MIDI: ${error.message}`);
    }
    this.#access.onstatechange = () => this.#connect();
    byId("midi").hidden = true;
    byId("device").hidden = false;
    this.#connect();
  }

  #connect() {
    const client = this.ownPort?.split(":")[0];
    const isOwn = ({ name, manufacturer }) => [name, manufacturer].some((text) => text?.includes("livestyle") || (client && text?.startsWith(`${client}:`)));
    const inputs = [...this.#access.inputs.values()].filter((input) => input.state === "connected" && !isOwn(input));
    this.#wanted ??= inputs.find(({ name }) => !/through/i.test(name))?.name;
    const input = inputs.find(({ name }) => name === this.#wanted) ?? null;
    const none = new Option(inputs.length ? "No MIDI keyboard" : "No keyboard found", "");
    byId("device").replaceChildren(none, ...inputs.map(({ name }) => new Option(name, name, false, name === input?.name)));
    if (input === this.#input) return;
    if (this.#input) {
      this.#input.onmidimessage = null;
      this.#onGone();
    }
    this.#input = input;
    if (input) input.onmidimessage = ({ data, timeStamp }) => data[0] < SYSTEM && this.#onMessage([...data], timeStamp);
  }
}
