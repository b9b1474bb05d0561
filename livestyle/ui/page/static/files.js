// Opening a file, and saving what was just heard. Both go over the page's one connection, in pieces.

import { byId, notify } from "./dom.js";

const TYPES = { mid: "audio/midi", wav: "audio/wav" };
const DOWNLOAD_MS = 60000; // how long the browser has to fetch a saved file from the page's memory

export class Files {
  #link;
  #bank;
  #limits = null;
  #chunks = [];

  constructor(link, bank) {
    this.#link = link;
    this.#bank = bank;
    byId("open").onclick = () => byId("file").click();
    byId("file").onchange = async ({ target }) => {
      await this.#open(target.files[0]);
      target.value = ""; // so that the same file can be opened again after an edit
    };
    for (const kind of Object.keys(TYPES)) {
      const heard = (track) => byId(`hear-${track}`).checked;
      byId(kind).onclick = () => link.send("save", { kind, played: heard("played"), restyled: heard("restyled") });
    }
    addEventListener("dragover", (event) => {
      event.preventDefault();
      document.body.classList.toggle("dropping", event.dataTransfer.types.includes("Files"));
    });
    addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
    addEventListener("drop", (event) => {
      event.preventDefault();
      document.body.classList.remove("dropping");
      this.#open(event.dataTransfer.files[0]);
    });
  }

  connected(limits) {
    this.#limits = limits;
    this.#chunks = [];
    for (const name of ["open", ...Object.keys(TYPES)]) this.showErrand({ name, busy: false });
  }

  showErrand({ name, busy }) {
    byId(name).setAttribute("aria-busy", busy);
  }

  addChunk(chunk) {
    this.#chunks.push(chunk);
  }

  // The name says how to get the same answer again.
  download(kind, { style, variation }) {
    const href = URL.createObjectURL(new Blob(this.#chunks.splice(0), { type: TYPES[kind] }));
    Object.assign(document.createElement("a"), { href, download: `livestyle-${style}-${variation}.${kind}` }).click();
    setTimeout(() => URL.revokeObjectURL(href), DOWNLOAD_MS);
  }

  async #open(file) {
    if (!file || !this.#limits) return;
    const { chunk_bytes, max_file_bytes } = this.#limits;
    try {
      // A file that is too large is only announced, and the server says why it is refused.
      const tooLarge = file.size > max_file_bytes;
      const bytes = new Uint8Array(tooLarge ? 0 : await file.arrayBuffer());
      this.#link.send("open", { name: file.name, size: tooLarge ? file.size : bytes.length, part: this.#bank.part ?? 0 });
      for (let at = 0; at < bytes.length; at += chunk_bytes) this.#link.sendBytes(bytes.subarray(at, at + chunk_bytes));
    } catch {
      notify(`${file.name}: cannot be read; it may be a folder, or may have been moved`);
    }
  }
}
