// What has been played and restyled lately, in the daemon's musical time (quarter notes).

const KEPT = 1500;
const DRUM_CHANNEL = 10;

export const isDrum = ({ channel, part }) => channel === DRUM_CHANNEL && part == null;

function keep(list, item) {
  if (list.push(item) > KEPT) list.shift();
}

export class Score {
  status = null;
  beats = [];
  bars = [];
  notes = { played: [], restyled: [] };
  delayQuarters = 0;
  #sounding = new Map();
  backing = []; // the channels of a playing tune's accompaniment

  addBeat(beat) {
    // A plugin starts afresh at each jump of its host.
    if (beat.quarters < this.beats.at(-1)?.quarters - 1) {
      Object.assign(this, { beats: [], bars: [], notes: { played: [], restyled: [] } });
    }
    keep(this.beats, beat);
  }

  addBar(bar) {
    keep(this.bars, bar);
  }

  // A restyled note is filed with its delay taken out, under the played bar that it came from.
  // When trading, that bar has scrolled away, so the note stays where it is heard.
  addNote({ track, channel, pitch, velocity, quarters, delay_quarters, part }) {
    if (isDrum({ channel, part })) return;
    const id = `${track} ${channel} ${pitch} ${part}`;
    const before = this.#sounding.get(id);
    if (before) before.end = quarters - before.delay;
    this.#sounding.delete(id);
    if (!velocity) return;
    const delay = this.status?.mode === "trade" ? 0 : delay_quarters;
    const backing = track === "played" ? this.backing.includes(channel) : part === null;
    const note = { pitch, start: quarters - delay, end: Infinity, delay, backing };
    this.#sounding.set(id, note);
    keep(this.notes[track], note);
    if (track === "restyled") this.delayQuarters = delay;
  }

  // Runs on from the last beat, and comes to rest if no more arrive.
  quartersAt(timeNs) {
    const beat = this.beats.at(-1);
    if (!beat || !this.status) return 0;
    const [upper, lower] = this.status.meter.split("/").map(Number);
    const beatQuarters = lower === 8 && upper > 3 && upper % 3 === 0 ? 1.5 : 1;
    return beat.quarters + Math.min(1.5, ((timeNs - beat.time_ns) / 60e9) * this.status.bpm) * beatQuarters;
  }

  // How many melody notes the last bar that has come back whole had, as played and as restyled.
  counts(nowQuarters) {
    const bar = this.bars.findLast((bar) => bar.quarters + bar.length_quarters + this.delayQuarters <= nowQuarters);
    const within = ({ start, backing }) =>
      !backing && start + 0.125 >= bar.quarters && start + 0.125 < bar.quarters + bar.length_quarters;
    return bar && [this.notes.played.filter(within).length, this.notes.restyled.filter(within).length];
  }
}
