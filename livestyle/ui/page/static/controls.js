// The dials, the style bank and the switches. They only ask: what they show is the daemon's own status.

import { byId, element } from "./dom.js";

const SWITCHES = { click: "click", hold: "hold", lock_key: "key_locked", bypass: "bypass" }; // action: field
const SHORTCUTS = { ArrowLeft: "previous", ArrowRight: "next", KeyB: "tap", Escape: "panic" };
const AMOUNT_STEPS = { ArrowUp: 2, ArrowDown: -2 };

const press = (button, pressed) => button.setAttribute("aria-pressed", pressed);

export class Controls {
  #link;
  #tunes = [];
  #playing = false;
  #bank = "";

  constructor(link, onPanic) {
    this.#link = link;
    const ask = (action, value) => {
      this.#ask(action, value);
      if (action === "panic") onPanic();
    };
    for (const action of [...Object.keys(SWITCHES), "panic"]) byId(action).onclick = () => ask(action);
    // A tap counts when the finger lands. A click with no pointer comes from the keyboard.
    byId("tap").onpointerdown = () => ask("tap");
    byId("tap").onclick = (event) => event.detail === 0 && ask("tap");
    byId("amount").oninput = ({ target }) => ask("amount", target.valueAsNumber);
    byId("bpm").onchange = ({ target }) => target.reportValidity() && ask("bpm", target.valueAsNumber);
    for (const action of ["meter", "mode"]) byId(action).onchange = ({ target }) => ask(action, target.value);
    byId("play").onclick = () => link.send("tune", { name: this.#playing ? null : byId("tune").value });
    byId("tune").onchange = ({ target }) => {
      ask("bpm", this.#tunes[target.selectedIndex].bpm);
      if (this.#playing) link.send("tune", { name: target.value });
    };

    addEventListener("keydown", (event) => {
      if (event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.code.startsWith("Arrow") && event.target.matches("select, #bpm, #amount")) return;
      if (event.code in AMOUNT_STEPS) {
        byId("amount").stepUp(AMOUNT_STEPS[event.code]);
        ask("amount", byId("amount").valueAsNumber);
      } else if (!(event.code in SHORTCUTS)) return;
      else if (!event.repeat) ask(SHORTCUTS[event.code]);
      event.preventDefault();
    });
  }

  showTunes(tunes) {
    this.#tunes = tunes;
    byId("tune").replaceChildren(...tunes.map(({ name, title }) => new Option(title, name)));
    this.showPlaying(null);
  }

  showPlaying(name) {
    this.#playing = name !== null;
    if (this.#playing) byId("tune").value = name;
    press(byId("play"), this.#playing);
    byId("play").textContent = this.#playing ? "■ Stop" : "▶ Play a tune";
  }

  showStatus(status) {
    byId("style").textContent = status.style;
    byId("pending").textContent = status.pending ? `→ ${status.pending}` : "";
    byId("doing").textContent = doing(status);
    byId("key").textContent = status.key ?? "–";
    byId("clock").textContent = ["stopped", "lost"].includes(status.state) ? status.state : status.clock;
    byId("amount-value").value = status.amount.toFixed(2);
    if (!byId("amount").matches(":active")) byId("amount").value = status.amount;
    if (!byId("bpm").matches(":focus")) byId("bpm").value = Math.round(status.bpm);
    if (![...byId("meter").options].some(({ value }) => value === status.meter)) {
      byId("meter").add(new Option(status.meter));
    }
    byId("meter").value = status.meter;
    byId("mode").value = status.mode;
    for (const [action, field] of Object.entries(SWITCHES)) press(byId(action), status[field]);
    this.#showBank(status);
  }

  // With no beat, the clock is waiting for a first note.
  showBeat(beat) {
    byId("bar").textContent = beat?.bar ?? "–";
    const lamp = (_, index) => element("i", index + 1 === beat?.beat ? "on" : "");
    byId("beats").replaceChildren(...Array.from({ length: Math.min(12, beat?.beats ?? 4) }, lamp));
  }

  #ask(action, value = null) {
    this.#link.send("control", { action, value });
  }

  #showBank({ bank, style, pending }) {
    // The pads are made again only when the bank changes, or one would vanish under a finger.
    if (this.#bank !== JSON.stringify(bank)) {
      this.#bank = JSON.stringify(bank);
      const pads = bank.map((name, number) => {
        const pad = element("button", "", name || "(broken)");
        pad.prepend(element("small", "", number));
        return Object.assign(pad, { title: name, onclick: () => this.#ask("style", number) });
      });
      byId("bank").replaceChildren(...pads);
    }
    for (const pad of byId("bank").children) {
      press(pad, pad.title === style);
      pad.classList.toggle("pending", pad.title === pending);
    }
  }
}

function doing({ bypass, hold, turn }) {
  if (bypass) return "Bypassed";
  if (hold) return "Looping in";
  return turn === "play" ? "Your turn, then" : "Answering in";
}
