// The connection to the daemon, and the translation between its clock and the page's.

const RETRY_MS = 1000;
const SYNC_MS = 1000;
const SYNCS_KEPT = 12;

export class Link {
  #socket;
  #syncs = [];
  #offsetMs = 0; // the daemon's clock less the page's

  // onEvent gets each of the daemon's events, a "chunk" for each piece of a saved file, and "lost" when the
  // connection fails.
  constructor(onEvent) {
    this.#connect(onEvent);
    setInterval(() => this.#sync(), SYNC_MS);
  }

  send(type, fields) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(JSON.stringify({ type, ...fields }));
  }

  sendBytes(bytes) {
    if (this.#socket.readyState === WebSocket.OPEN) this.#socket.send(bytes);
  }

  pageMs(timeNs) {
    return timeNs / 1e6 - this.#offsetMs;
  }

  daemonNs(pageMs) {
    return (pageMs + this.#offsetMs) * 1e6;
  }

  #connect(onEvent) {
    this.#socket = new WebSocket(`ws://${location.host}/events`);
    this.#socket.onmessage = ({ data }) => {
      if (data instanceof Blob) return onEvent({ event: "chunk", data });
      const event = JSON.parse(data);
      if (event.event === "sync") return this.#synced(event);
      if (event.event === "hello") {
        this.#syncs = [];
        this.#offsetMs = event.now_ns / 1e6 - performance.now();
        this.#sync();
      }
      onEvent(event);
    };
    this.#socket.onclose = () => {
      onEvent({ event: "lost" });
      setTimeout(() => this.#connect(onEvent), RETRY_MS);
    };
  }

  #sync() {
    this.send("sync", { page_ms: performance.now() });
  }

  // The quickest of the recent round trips has the least room for error.
  #synced({ page_ms, now_ns }) {
    const tripMs = performance.now() - page_ms;
    this.#syncs = [{ tripMs, offsetMs: now_ns / 1e6 - page_ms - tripMs / 2 }, ...this.#syncs].slice(0, SYNCS_KEPT);
    this.#offsetMs = this.#syncs.reduce((best, sync) => (sync.tripMs < best.tripMs ? sync : best)).offsetMs;
  }
}
