// The menu of tunes, with the Play button, the place in the tune and the choice of its melody.

import { byId, press } from "./dom.js";

export class Tunes {
  #link;
  #bank;
  #tunes = [];
  #playing = false;

  constructor(link, bank) {
    this.#link = link;
    this.#bank = bank;
    byId("play").onclick = () => (this.#playing ? link.send("tune", { name: null }) : this.#play());
    byId("tune").onchange = () => {
      this.#showChosen(1);
      if (this.#playing) this.#play();
    };
    byId("place").oninput = () => this.#showPlace();
    byId("place").onchange = () => this.#playing && this.#play();
    byId("melody").onchange = ({ target }) => link.send("melody", { name: byId("tune").value, instrument: target.selectedIndex });
  }

  showList(tunes) {
    this.#tunes = tunes;
    const chosen = byId("tune").value;
    const options = (list) => list.map(({ name, title }) => new Option(title, name, false, name === chosen));
    const opened = tunes.filter((tune) => tune.file !== null);
    byId("tune").replaceChildren(...options(tunes.filter((tune) => tune.file === null)));
    if (opened.length) {
      const group = Object.assign(document.createElement("optgroup"), { label: opened[0].file });
      group.append(...options(opened));
      byId("tune").append(group);
    }
    this.#showChosen(byId("place").valueAsNumber);
  }

  showPlaying({ name, bar, reached }) {
    const stopped = this.#playing && name === null;
    const isNews = !reached || !this.#playing;
    this.#playing = name !== null;
    press(byId("play"), this.#playing);
    byId("play").textContent = this.#playing ? "■ Stop" : "▶ Play a tune";
    if (this.#playing && isNews) {
      byId("tune").value = name;
      this.#showChosen(bar + 1);
    } else if (stopped || (this.#playing && !byId("place").matches(":active"))) {
      byId("place").value = stopped ? 1 : bar + 1;
      this.#showPlace();
    }
  }

  #play() {
    const bar = byId("place").valueAsNumber - 1;
    this.#link.send("tune", { name: byId("tune").value, bar, part: this.#bank.part ?? 0 });
  }

  #showChosen(bar) {
    const { bars, instruments, melody } = this.#tunes.find(({ name }) => name === byId("tune").value);
    Object.assign(byId("place"), { max: bars, value: bar });
    byId("lead").hidden = instruments.length < 2;
    byId("melody").replaceChildren(...instruments.map((text, index) => new Option(text, index, false, index === melody)));
    this.#showPlace();
  }

  #showPlace() {
    byId("place-value").value = `${byId("place").value} of ${byId("place").max}`;
  }
}
