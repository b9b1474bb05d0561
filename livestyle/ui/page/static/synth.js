// The browser's sound: a voice each for the player, the answer and its accompaniment, drums and a click.
// Times are on the page's clock (performance.now()), and mean when the sound should reach the ear.

const VOICES = {
  played: { partials: [1, 0.12, 0.1, 0.02], level: 0.16, pan: -0.35, fadeSeconds: 1.2 },
  restyled: { partials: [1, 0.5, 0.24, 0.2, 0.08, 0.04, 0.05], level: 0.3, pan: 0.2, fadeSeconds: 0.8 },
  backing: { partials: [1, 0.3, 0.1, 0.04], level: 0.13, pan: -0.1, fadeSeconds: 1 },
};
const DRUMS = [
  { keys: [35, 36], type: "lowpass", frequency: 110, level: 7, fadeSeconds: 0.05 },
  { keys: [37, 38, 39, 40, 41, 43, 45, 47, 48, 50], type: "bandpass", frequency: 1400, level: 0.7, fadeSeconds: 0.045 },
  { type: "highpass", frequency: 7000, level: 0.14, fadeSeconds: 0.02 }, // cymbals and all the rest
];
const MOST_VOICES = 64; // under a pedal that stays down, the oldest notes make way
const DAMPER_SECONDS = 0.025;
const RING_SECONDS = 8;

export class Synth {
  #audio = null;
  #out = null;
  #noise = null;
  #waves = {};
  #panners = {};
  #sounding = new Map();

  // Browsers allow sound only after a gesture.
  wake() {
    if (!this.#audio) {
      this.#audio = new AudioContext({ latencyHint: "interactive" });
      this.#out = new DynamicsCompressorNode(this.#audio, { threshold: -9, ratio: 8 });
      this.#out.connect(this.#audio.destination);
      this.#out.connect(this.#room()).connect(this.#audio.destination);
      const { sampleRate } = this.#audio;
      this.#noise = new AudioBuffer({ length: sampleRate / 2, sampleRate });
      this.#noise.copyToChannel(Float32Array.from({ length: sampleRate / 2 }, () => 2 * Math.random() - 1), 0);
      for (const [name, { partials, pan }] of Object.entries(VOICES)) {
        this.#waves[name] = new PeriodicWave(this.#audio, { imag: [0, ...partials] });
        this.#panners[name] = new StereoPannerNode(this.#audio, { pan });
        this.#panners[name].connect(this.#out);
      }
    }
    this.#audio.resume();
  }

  get awake() {
    return this.#audio?.state === "running";
  }

  // The soonest that a sound started now can be heard.
  get latencyMs() {
    return this.awake ? Math.max(0, this.#audio.currentTime - this.#audioSeconds(performance.now())) * 1000 : 0;
  }

  strike(voice, id, pitch, velocity, timeMs) {
    if (!this.#audio) return;
    this.release(id, timeMs);
    if (this.#sounding.size >= MOST_VOICES) this.release(this.#sounding.keys().next().value, timeMs);
    const { level, fadeSeconds } = VOICES[voice];
    const start = this.#schedulable(timeMs);
    const touch = velocity / 127;
    const frequency = 440 * 2 ** ((pitch - 69) / 12);
    const limit = this.#audio.sampleRate / 2;
    const tone = new OscillatorNode(this.#audio, { periodicWave: this.#waves[voice], frequency });
    const filter = new BiquadFilterNode(this.#audio, { Q: 0 });
    filter.frequency.automationRate = "k-rate"; // a sweep sample by sample is too costly for a whole band
    filter.frequency.setValueAtTime(Math.min(limit, frequency * (3 + 8 * touch)), start);
    filter.frequency.setTargetAtTime(Math.min(limit, frequency * 2), start, 0.25);
    const amp = new GainNode(this.#audio, { gain: 0 });
    amp.gain.setTargetAtTime(level * touch * 1.6, start, 0.002);
    amp.gain.setTargetAtTime(0, start + 0.015, fadeSeconds);
    tone.connect(filter).connect(amp).connect(this.#panners[voice]);
    tone.onended = () => amp.disconnect();
    tone.start(start);
    tone.stop(start + RING_SECONDS);
    this.#sounding.set(id, { tone, amp, start });
  }

  hit(key, velocity, timeMs) {
    if (!this.#audio) return;
    const { type, frequency, level, fadeSeconds } = DRUMS.find(({ keys }) => keys?.includes(key) ?? true);
    const start = this.#schedulable(timeMs);
    const noise = new AudioBufferSourceNode(this.#audio, { buffer: this.#noise });
    const amp = new GainNode(this.#audio, { gain: (level * velocity) / 127 });
    amp.gain.setTargetAtTime(0, start, fadeSeconds);
    noise.connect(new BiquadFilterNode(this.#audio, { type, frequency })).connect(amp).connect(this.#out);
    noise.onended = () => amp.disconnect();
    noise.start(start);
  }

  // Ends every note whose id begins like this.
  silence(prefix = "") {
    for (const id of this.#sounding.keys()) if (id.startsWith(prefix)) this.release(id, 0);
  }

  click(accented, timeMs) {
    if (!this.awake) return;
    const start = this.#schedulable(timeMs);
    const tone = new OscillatorNode(this.#audio, { frequency: accented ? 1760 : 1175 });
    const amp = new GainNode(this.#audio, { gain: accented ? 0.3 : 0.18 });
    amp.gain.setTargetAtTime(0, start, 0.01);
    tone.connect(amp).connect(this.#audio.destination);
    tone.start(start);
    tone.stop(start + 0.1);
  }

  release(id, timeMs) {
    const note = this.#sounding.get(id);
    if (!note) return;
    this.#sounding.delete(id);
    const end = Math.max(this.#schedulable(timeMs), note.start + 0.02);
    note.amp.gain.setTargetAtTime(0, end, DAMPER_SECONDS);
    note.tone.stop(end + 8 * DAMPER_SECONDS);
  }

  #schedulable(timeMs) {
    return Math.max(this.#audio.currentTime, this.#audioSeconds(timeMs));
  }

  #audioSeconds(timeMs) {
    const { contextTime, performanceTime } = this.#audio.getOutputTimestamp();
    return performanceTime ? contextTime + (timeMs - performanceTime) / 1000 : this.#audio.currentTime;
  }

  #room() {
    const { sampleRate } = this.#audio;
    const buffer = new AudioBuffer({ numberOfChannels: 2, length: sampleRate, sampleRate });
    for (const side of [0, 1]) {
      const echo = (_, frame) => (Math.random() - 0.5) * 0.012 * Math.exp((-6 * frame) / sampleRate);
      buffer.copyToChannel(Float32Array.from({ length: sampleRate }, echo), side);
    }
    return new ConvolverNode(this.#audio, { buffer, disableNormalization: true });
  }
}
