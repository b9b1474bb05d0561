"""The elastic search's objective, written out for one whole line at a time, and random problems for it."""

from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, product, takewhile

import numpy as np

from livestyle.kernels.search import Memory, Tariff, search

BREACH = 60
SCALARS = "note crowding pitch_noise rhythm_noise rub smear cadence implied alter lose function"
SCALARS += " restrike see_saw unsteady fatigue silence accompanied"
TABLES = {
    "keep": (48, 3),
    "add": (48, 3),
    "shift": (12, 13),
    "away": (13,),
    "merge": (12, 25),
    "strike": (3, 5),
    "hold": (5,),
    "leap": (5,),
}
TERMS = (*SCALARS.split(), *TABLES, "stray")


@dataclass
class Problem:
    memory: Memory
    history: list  # (tick, pitch), before the window
    prices: dict
    start_tick: int
    seed: int
    tonic: int
    home: set
    allowed: set
    shortest: int
    closed_tick: int
    losing: float
    sources: list  # as the kernel takes them
    functions: np.ndarray
    places: list
    chords: list
    soundings: list
    rubs: list
    pedal: list
    last: tuple

    def without(self, term):
        return replace(self, prices=self.prices | {term: 0 * self.prices[term]})

    def searched(self, limits=(4096, 4096, 1000.0, 99)):
        setting = (self.start_tick, self.seed, self.tonic, bits(self.home), bits(self.allowed), self.shortest)
        return search(
            self.memory,
            Tariff(self.prices),
            (*setting, self.closed_tick, self.losing, 0.4, self.prices["stray"], 0.7),
            self.sources,
            self.functions,
            self.places,
            [
                bits(chord) << 12 | bits(heard)
                for chord, heard in zip(self.chords, self.soundings, strict=True)
            ],
            self.rubs,
            self.pedal,
            self.last,
            limits,
        )


def bits(pitch_classes):
    return sum(1 << pitch_class for pitch_class in pitch_classes)


def paced(pace, gap):
    return pace + min(gap, 12) * (12 / min(gap, 24) - pace) / 24


def problem(language, seed, ticks, notes, allowed):
    """A window of so many ticks, with so many played notes in or just before it and pitch classes allowed."""
    random = np.random.default_rng(seed)
    start_tick, tonic = int(random.integers(100, 200)), int(random.integers(12))
    memory, history = Memory(language), []
    memory.lay(tonic, 1)
    past = (
        np.sort(random.choice(np.arange(-30, 0), 4, replace=False)).tolist() if seed % 4 else range(-99, 0, 3)
    )
    for tick in past if seed % 7 else ():
        history.append((tick, int(random.integers(62, 68))))
        memory.hear(start_tick + tick, history[-1][1], (start_tick + tick) % 48)
    prices = {name: random.uniform(0.2, 1.5) for name in SCALARS.split()}
    prices |= {name: -random.uniform(0, 2, shape) for name, shape in TABLES.items()}
    prices |= {"salience": random.uniform(0.3, 2, 25), "noises": random.gumbel(size=256), "stray": 0.02}
    prices |= {"pace": random.uniform(1, 3), "note": 6.0}
    onsets = np.sort(random.choice(np.arange(-14, ticks), notes, replace=False)).tolist()
    sources = []
    for tick, gap in zip(onsets, np.diff(onsets, append=ticks + 8).tolist(), strict=True):
        flags = [
            bool(gap > 8 and random.random() < 0.6),
            bool(random.random() < 0.2),
            bool(random.random() < 0.2),
        ]
        flags.append(bool(random.random() < 0.4))
        pitch, fill = int(random.integers(62, 68)), int(random.integers(gap + 1))
        sources.append((tick, pitch, (start_tick + tick) % 48, gap, tick + fill, *flags))

    def some(count):
        return set(random.choice(12, count, replace=False).tolist())

    harmonies = [(some(3 * (random.random() < 0.8)), some(4 * (random.random() < 0.7))) for _ in range(ticks)]
    may_use = some(allowed)
    return Problem(
        memory,
        history,
        prices,
        start_tick,
        seed,
        tonic,
        {pitch_class for pitch_class in may_use if random.random() < 0.7},
        may_use,
        int(random.integers(1, 4)),
        ticks - int(seed % 5 == 0) * (ticks // 3),
        random.uniform(0.5, 2),
        sources,
        random.normal(size=(notes, 12)).astype(np.float32),
        [(start_tick + tick) % 48 for tick in range(ticks)],
        *map(list, zip(*[harmonies[tick // 5] for tick in range(ticks)], strict=True)),
        (random.random(ticks) < 0.3).tolist(),
        (random.random(ticks) < 0.5).tolist(),
        (int(random.integers(sum(tick < 0 for tick in onsets) + 1)), False, bool(history and seed % 2)),
    )


class Oracle:
    def __init__(self, problem):
        self.p, self.prices = problem, problem.prices
        self.ticks = len(problem.places)

    def under(self, tick):
        return next((source for source in reversed(self.p.sources) if source[0] <= tick), None)

    def within_reach(self, tick):
        return [j for j, source in enumerate(self.p.sources) if abs(source[0] - tick) <= 6]

    def centre(self, tick):
        return (self.under(tick) or self.p.sources[self.within_reach(tick)[0]])[1]

    def is_played(self, tick, pitch):
        return pitch in (self.centre(tick), *(self.p.sources[j][1] for j in self.within_reach(tick)))

    def is_foreign(self, tick, pitch):
        home = self.p.home | self.p.chords[tick] & self.p.soundings[tick] & self.p.allowed
        return not self.is_played(tick, pitch) and pitch % 12 not in home

    def options(self, tick):
        """Each pitch and match that a note at this tick may have."""
        under, found = self.under(tick), []
        for pitch in (
            range(40, 90) if (under or self.within_reach(tick)) and tick < self.p.closed_tick else ()
        ):
            if self.is_played(tick, pitch) or pitch % 12 in self.p.allowed:
                if under and tick <= under[4] and abs(pitch - under[1]) <= 12:
                    found.append((tick, pitch, -1))
                if not self.is_foreign(tick, pitch):
                    near = [j for j in self.within_reach(tick) if abs(pitch - self.p.sources[j][1]) <= 2]
                    found += [(tick, pitch, j) for j in near]
        return found

    def every_line(self):
        options = [self.options(tick) for tick in range(self.ticks)]
        for count in range(self.ticks + 1):
            for chosen in combinations(options, count):
                for line in product(*chosen):
                    matches = [self.p.last[0] - 1, *(match for _, _, match in line if match >= 0)]
                    if matches == sorted(set(matches)):
                        yield line

    def noise(self, tick, what):
        x = (self.p.seed + (self.p.start_tick + tick) * 0x9E3779B1 + what * 0x7FEB352D) % 2**32
        x = (x ^ x >> 16) * 0x85EBCA6B % 2**32
        return self.prices["noises"][(x ^ x >> 13) * 0xC2B2AE35 % 2**32 >> 24]

    def function(self, pitch):
        return 2 if pitch % 12 not in self.p.home else int((pitch - self.p.tonic) % 12 not in (0, 3, 4, 7))

    def harmony(self, table, tick, pitch):
        chord, sounding, own = self.p.chords[tick], self.p.soundings[tick], pitch % 12
        heard = sounding or chord
        if own in heard:
            relation = 0 if own in chord else 1
        elif (own - 1) % 12 in heard or (own + 1) % 12 in heard:
            relation = 4 if (own - 1) % 12 in heard else 3
        else:
            relation = 1 if own in chord else 2
        return table[relation] * (1 if sounding else self.prices["implied"] if chord else 0)

    def salience(self, source):
        return self.prices["salience"][min(source[3], 24)]

    def moved(self, source, pitch, ticks):
        place = (source[2] + ticks) % 48
        return self.prices["keep"][place, self.function(pitch)] + self.prices["shift"][place % 12, ticks + 6]

    def score(self, line):
        p, memory = self.p, self.p.memory.copy()
        notes = [(tick, pitch, False, p.last[2]) for tick, pitch in p.history]  # with foreign, and as played
        total, used = 0.0, p.last[0]
        for tick, pitch, match in line:
            wait, gap, interval = memory.log_chances(p.start_tick + tick, pitch, p.places[tick])
            total += gap + interval + self.onset(notes, tick) + self.leaving(notes, tick, pitch)
            total += self.edit(notes, tick, pitch, match, used)
            used = match + 1 if match >= 0 else used
            memory.hear(p.start_tick + tick, pitch, p.places[tick])
            as_played = match >= 0 and p.sources[match][:2] == (tick, pitch)
            notes.append((tick, pitch, self.is_foreign(tick, pitch), as_played))
        wait = memory.log_chances(p.start_tick + self.ticks, 60, 0)[0]
        if notes and (gap := self.ticks - notes[-1][0]) >= 12:
            slowness = min(paced(self.pace(notes), gap) / self.prices["pace"], 1)
            total -= self.prices["unsteady"] * np.log(slowness) ** 2
        total += wait - BREACH * bool(notes and notes[-1][2] and self.ticks - notes[-1][0] > 8)
        return total + sum(self.sounding(notes, tick) for tick in range(self.ticks)) + self.unmatched(line)

    def pace(self, notes):
        return reduce(paced, [gap for gap in np.diff([note[0] for note in notes]) if gap < 24], 2)

    def onset(self, notes, tick):
        p, prices = self.p, self.prices
        score = prices["rhythm_noise"] * self.noise(tick, 128) - prices["rub"] * p.rubs[tick]
        score += prices["accompanied"] * bool(p.soundings[tick])
        if not notes or tick - notes[-1][0] > 48:
            score += self.log_places[p.places[tick]]
        if not notes:
            return score
        pace, run, last_gap = self.pace(notes), 0, 49
        for gap in np.diff([note[0] for note in notes]).tolist():
            run, last_gap = run + gap if gap == last_gap else 0, gap
        score -= prices["fatigue"] * (tick - notes[-1][0] == last_gap) * max(0, min(run, 192) - 60) / 48
        gap, usual = tick - notes[-1][0], prices["pace"]
        score -= prices["unsteady"] * np.log(paced(pace, gap) / usual) ** 2 * min(gap, 12) / 12
        before = next((source for source in reversed(p.sources) if source[0] < tick), None)
        if before and before[5] and max(before[4], before[0] + 6) < tick <= before[0] + before[3]:
            score -= BREACH * (tick - max(notes[-1][0], before[0]) < 12)
        return score + prices["note"] - prices["crowding"] * np.log(pace / usual)

    def leaving(self, notes, tick, pitch):
        if not notes:
            return -BREACH * (not self.is_played(tick, pitch))
        last_tick, last_pitch, foreign, as_played = notes[-1]
        score = -BREACH * (foreign and (abs(pitch - last_pitch) != 1 or tick - last_tick > 8))
        score -= self.prices["see_saw"] * (len(notes) > 1 and notes[-2][1] == pitch != last_pitch)
        if (
            not as_played
            and abs(pitch - last_pitch) not in (1, 2)
            and self.p.places[max(last_tick, 0)] % 12 == 0
        ):
            score += self.harmony(self.prices["leap"], max(last_tick, 0), last_pitch)
        return score

    def edit(self, notes, tick, pitch, match, used):
        p, prices, place, away = self.p, self.prices, self.p.places[tick], pitch - self.centre(tick)
        score = prices["pitch_noise"] * self.noise(tick, away)
        score -= prices["smear"] * (
            p.pedal[tick] and not self.is_played(tick, pitch) and pitch % 12 not in p.chords[tick]
        )
        strike = self.harmony(prices["strike"][0 if place % 12 else 1 if place % 24 else 2], tick, pitch)
        too_soon = bool(notes) and tick - notes[-1][0] < p.shortest
        if match < 0:
            score += prices["add"][place, self.function(pitch)] + prices["away"][abs(away)] + strike
            return score - self.restrike(notes, pitch) - BREACH * too_soon
        source = p.sources[match]
        if not (0 < match == used and source[1] == p.sources[match - 1][1]):
            score -= self.restrike(notes, pitch)
        score += self.moved(source, pitch, tick - source[0]) + strike * (
            0.4 if source[:2] == (tick, pitch) else 1
        )
        score -= (
            prices["alter"]
            * max(p.losing, source[3] >= 12)
            * self.salience(source)
            * (pitch - source[1]) ** 2
        )
        new, played = p.functions[match, (np.array([pitch, source[1]]) - p.tonic) % 12]
        score += prices["function"] * 0.7 * (new - played)
        return score - BREACH * (too_soon and not (notes[-1][3] and tick == source[0]))

    def restrike(self, notes, pitch):
        return self.prices["restrike"] * len(list(takewhile(lambda note: note[1] == pitch, reversed(notes))))

    def sounding(self, notes, tick):
        source, note = self.under(tick), next((note for note in reversed(notes) if note[0] <= tick), None)
        if not source:
            return 0
        entry = max([each[0] for each in self.p.sources if each[8] and each[0] <= tick], default=-999)
        if not note or note[0] < entry - 6:
            return -self.prices["silence"]
        distance = abs(note[1] - source[1])
        score = -self.prices["stray"] * (distance**2 if distance <= 6 else 12 * distance - 36)
        if distance and source[5] and source[4] < tick < source[0] + source[3] - 6:
            score -= self.prices["cadence"]
        if self.p.places[tick] % 12 == 6 and 6 <= tick - note[0] < 18:
            score += self.harmony(self.prices["hold"], tick, note[1]) * (
                0.4 if note[3] and not distance else 1
            )
        return score

    def unmatched(self, line):
        """Merged or lost; or, near the open end, still to be matched as well as it can be."""
        p, total = self.p, 0.0
        matches = [match for _, _, match in line if match >= 0]
        for j, source in enumerate(p.sources):
            if j < p.last[0] or j in matches or source[0] < -6:
                continue
            merged = source[7] or any(
                abs(tick - source[0]) <= 6
                and abs(pitch - source[1]) <= (source[3] <= 8)
                and not self.is_foreign(tick, pitch)
                for tick, pitch, _ in line
            )
            score = self.prices["merge"][source[2] % 12, min(source[3], 24)] - BREACH * source[6]
            score -= self.prices["lose"] * p.losing * self.salience(source) * (not merged)
            later = range(max(self.ticks - source[0], -6), 7) if j > max(matches, default=-1) else ()
            total += max([score, *(self.moved(source, source[1], ticks) for ticks in later)])
        return total
