// The dials and the switches. They only ask: what they show is the daemon's own status.

import { byId, choose, element, notify, press } from "./dom.js";

const SWITCHES = { click: "click", hold: "hold", lock_key: "key_locked" }; // action: field of the status
const ANSWER_MS = 400; // a request that has changed nothing by now was refused, so the control goes back

export class Controls {
  #link;
  #bank;
  #onPanic;
  #status = null;
  #typing = null; // the field with a number half typed, which must not be overwritten
  #answerTimer;

  constructor(link, bank, onPanic) {
    this.#link = link;
    this.#bank = bank;
    this.#onPanic = onPanic;
    for (const action of [...Object.keys(SWITCHES), "bypass", "panic"]) byId(action).onclick = () => this.ask(action);
    byId("vary").onclick = () => this.ask("variation");
    // A tap counts when the finger lands. A click with no pointer comes from the keyboard.
    byId("tap").onpointerdown = () => this.ask("tap");
    byId("tap").onclick = (event) => event.detail === 0 && this.ask("tap");
    byId("amount").oninput = ({ target }) => this.ask("amount", target.valueAsNumber);
    for (const action of ["meter", "accompaniment"]) byId(action).onchange = ({ target }) => this.ask(action, target.value);
    byId("delay").onchange = ({ target }) => this.ask(target.value === "trade" ? "mode" : "delay", target.value);
    for (const action of ["bpm", "variation"]) {
      const field = byId(action);
      field.onfocus = () => field.select();
      field.oninput = () => (this.#typing = field);
      field.onkeydown = (event) => event.key === "Enter" && field.blur();
      field.onchange = () => {
        this.#typing = null;
        if (field.value) this.ask(action, field.valueAsNumber);
        else this.refresh();
      };
      field.onblur = () => {
        if (this.#typing) this.#refreshSoon();
        this.#typing = null;
      };
    }
  }

  ask(action, value = null) {
    if (this.#typing && action === "tap") this.#typing.blur();
    this.#link.send("control", { action, value, part: this.#bank.part });
    if (action === "panic") this.#onPanic();
    this.#refreshSoon();
  }

  stepAmount(steps) {
    byId("amount").stepUp(steps);
    this.ask("amount", byId("amount").valueAsNumber);
  }

  stepVariationBack() {
    if (this.#bank.shown?.variation) this.ask("variation", this.#bank.shown.variation - 1);
  }

  showStatus(status) {
    if (status.hold && !this.#status?.hold && status.state === "waiting") notify("Hold will loop the next bars that you play");
    this.#status = status;
    this.refresh();
  }

  refresh() {
    const [status, part] = [this.#status, this.#bank.shown];
    if (!status) return;
    byId("style").textContent = part.style;
    byId("pending").textContent = part.pending ? `→ ${part.pending}` : "";
    byId("doing").textContent = (status.parts.length > 1 ? `${this.#bank.shownName} · ` : "") + doing(status, part);
    byId("key").textContent = status.key ?? "–";
    byId("clock").textContent = ["stopped", "lost"].includes(status.state) ? status.state : status.clock;
    byId("amount-value").value = part.amount.toFixed(2);
    if (!byId("amount").matches(":active")) byId("amount").value = part.amount;
    this.#fill(byId("bpm"), Math.round(status.bpm));
    this.#fill(byId("variation"), part.variation);
    choose(byId("meter"), status.pending_meter ?? status.meter);
    choose(byId("delay"), status.mode === "trade" ? "trade" : status.delay, status.delay.replace(/\d+/, "$& ") + " later");
    choose(byId("accompaniment"), status.accompaniment);
    for (const [action, field] of Object.entries(SWITCHES)) press(byId(action), status[field]);
    press(byId("bypass"), part.bypass);
    waiting(byId("meter"), status.pending_meter !== null);
    waiting(byId("delay"), status.pending_delay);
    waiting(byId("hold"), status.hold !== status.looping);
  }

  // With no beat, the clock is waiting for a first note.
  showBeat(beat) {
    byId("bar").textContent = beat?.bar ?? "–";
    const lamp = (_, index) => element("i", index + 1 === beat?.beat ? "on" : "");
    byId("beats").replaceChildren(...Array.from({ length: Math.min(12, beat?.beats ?? 4) }, lamp));
  }

  #fill(field, value) {
    if (field !== this.#typing && field.valueAsNumber !== value) field.value = value;
  }

  #refreshSoon() {
    clearTimeout(this.#answerTimer);
    this.#answerTimer = setTimeout(() => this.refresh(), ANSWER_MS);
  }
}

// Marks a control whose setting has been chosen and has not yet taken over.
function waiting(control, isWaiting) {
  control.classList.toggle("pending", isWaiting);
  control.title = isWaiting ? "Takes over at a bar line" : "";
}

function doing({ looping, turn, pending_delay }, { bypass }) {
  if (pending_delay) return "New delay from the next bar";
  if (bypass) return "The original, in place of";
  if (looping) return "Looping in";
  return turn === "play" ? "Your turn, then" : "Answering in";
}
