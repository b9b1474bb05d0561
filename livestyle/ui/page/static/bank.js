// The style pads, and the choice of the part that they and the other controls work.

import { byId, element, press } from "./dom.js";

const nameOf = (part, number) => part.name || `part ${number + 1}`;

export class Bank {
  part = null; // counted from 0; null works every part
  #link;
  #onChoice;
  #status = null;

  constructor(link, onChoice) {
    this.#link = link;
    this.#onChoice = onChoice;
  }

  // The status of the chosen part. With one part or none chosen, that is the first.
  get shown() {
    return this.part === null ? this.#status : this.#status.parts[this.part];
  }

  get shownName() {
    return nameOf(this.#status.parts[this.part ?? 0], this.part ?? 0);
  }

  // A channel that reaches that part, for the page's keys.
  get channel() {
    const parts = this.#status?.parts ?? [];
    const named = parts.flatMap((part) => part.channels);
    const free = Array.from({ length: 16 }, (_, index) => index + 1).find((channel) => !named.includes(channel));
    return parts[this.part ?? 0]?.channels[0] ?? free ?? 1;
  }

  get size() {
    return this.#status?.bank.length ?? 0;
  }

  chooseStyle(number) {
    this.#link.send("control", { action: "style", value: number, part: this.part });
  }

  chooseNextPart() {
    const [next, count] = [(this.part ?? -1) + 1, this.#status?.parts.length ?? 0];
    if (count > 1) this.#choosePart(next < count ? next : null);
  }

  showStatus(status) {
    this.#status = status;
    if (status.parts.length < 2 || this.part >= status.parts.length) this.part = null;
    this.#showParts(status.parts);
    this.#showPads(status);
  }

  #choosePart(part) {
    this.part = part;
    this.showStatus(this.#status);
    this.#onChoice();
  }

  #showParts(parts) {
    byId("parts").hidden = byId("part-key").hidden = parts.length < 2;
    byId("heard").textContent = parts.length < 2 ? "Your playing" : nameOf(parts[0], 0); // the detector hears one part
    fill(byId("parts"), ["All parts", ...parts.map(nameOf)], (name, index) => {
      const button = element("button", "", name);
      if (index) button.append(element("small"));
      return Object.assign(button, { onclick: () => this.#choosePart(index ? index - 1 : null) });
    });
    const [all, ...buttons] = byId("parts").children;
    press(all, this.part === null);
    parts.forEach(({ style, pending, amount, bypass }, number) => {
      press(buttons[number], number === this.part);
      const doing = bypass ? "original" : `${style}${pending ? ` → ${pending}` : ""} ${amount.toFixed(2)}`;
      buttons[number].lastChild.textContent = doing;
    });
  }

  #showPads({ bank, broken }) {
    const brokenNames = broken.values();
    const pads = bank.map((name) => ({ name: name || (brokenNames.next().value ?? ""), isBroken: !name }));
    fill(byId("bank"), pads, ({ name, isBroken }, number) => {
      const pad = element("button", isBroken ? "broken" : "", isBroken ? `${name} (broken)` : name);
      pad.prepend(element("small", "", number));
      return Object.assign(pad, { title: name, onclick: () => this.chooseStyle(number) });
    });
    for (const pad of byId("bank").children) {
      press(pad, pad.title === this.shown.style);
      pad.classList.toggle("pending", pad.title === this.shown.pending);
    }
  }
}

// Buttons are made again only when the list changes, or one would vanish under a finger.
function fill(box, items, make) {
  const listed = JSON.stringify(items);
  if (box.dataset.listed !== listed) box.replaceChildren(...items.map(make));
  box.dataset.listed = listed;
}
