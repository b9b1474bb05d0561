import itertools

import numpy as np
import pytest
from support import folk

from livestyle.models.coding import TYPES, encode
from livestyle.models.sdfa import END, joined
from livestyle.training.sdfa import learn_sdfa, mdi

# For each state, {symbol: (probability, next state)}.
KNOWN = {
    "one loop": [{1: (0.6, 0), 2: (0.3, 0), END: (0.1, 0)}],
    "parity": [{1: (0.5, 1), 2: (0.3, 0), END: (0.2, 0)}, {1: (0.2, 0), 2: (0.8, 1)}],
    "alike until the second symbol": [
        {1: (0.5, 1), 2: (0.5, 2)},
        {3: (1.0, 3)},
        {3: (1.0, 0)},
        {1: (0.3, 3), END: (0.7, 0)},
    ],
    "Reber": [
        {1: (0.5, 1), 2: (0.5, 2)},
        {3: (0.6, 1), 4: (0.4, 3)},
        {1: (0.7, 2), 5: (0.3, 4)},
        {4: (0.5, 2), 3: (0.5, 5)},
        {2: (0.5, 3), 5: (0.5, 5)},
        {END: (1.0, 0)},
    ],
}


def sample(automaton, strings, seed):
    random, symbols, state = np.random.default_rng(seed), [], 0
    while strings:
        draw = random.random()
        symbol = next(s for s, (p, _) in automaton[state].items() if (draw := draw - p) < 1e-12)
        symbols.append(symbol)
        state, strings = automaton[state][symbol][1], strings - (symbol == END)
    return np.array(symbols, np.intc)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", KNOWN)
def test_mdi_recovers_a_known_automaton(name, seed):
    known = KNOWN[name]
    learned = mdi(sample(known, 4000, seed), np.zeros(6, np.intc), 3.0)
    assert learned.state_count == len(known)
    same = {0: 0}
    for state, edges in enumerate(known):
        for symbol, (probability, following) in edges.items():
            assert np.exp(learned.log_probabilities[same[state], symbol]) == pytest.approx(
                probability, abs=0.04
            )
            reached = learned.destinations[same[state], symbol]
            assert same.setdefault(following, reached) == reached


def test_all_strings_together_have_probability_one():
    brief = [{1: (0.2, 1), END: (0.8, 0)}, {2: (0.3, 0), END: (0.7, 0)}]
    learned = mdi(sample(brief, 2000, 0), np.zeros(3, np.intc), 3.0)
    strings = (string for length in range(9) for string in itertools.product((1, 2), repeat=length))
    assert sum(np.exp(learned.log_likelihood(joined([s, [END]]))) for s in strings) == pytest.approx(
        1, abs=1e-4
    )


@pytest.fixture(scope="module")
def tunes():
    return [encode(melody) for melody in folk.tunes(30)]


@pytest.mark.parametrize("typed", [True, False])
def test_every_state_sums_to_one_and_no_melody_is_impossible(tunes, typed):
    sdfa = learn_sdfa(tunes, typed=typed).sdfa
    assert np.allclose(np.exp(sdfa.log_probabilities).sum(axis=1), 1, atol=1e-5)
    assert np.isfinite(sdfa.log_probabilities).all()
    foreign = encode(folk.tune(1, "blues", folk.TRIPLETS))
    assert sdfa.perplexity(tunes[0]) < sdfa.perplexity(foreign) < np.inf


def test_only_an_untyped_automaton_mixes_pitches_and_durations_in_a_state(tunes):
    def mixed_states(typed):
        counts = mdi(joined(tunes), TYPES, 1e6, typed=typed).counts
        return (counts[:, TYPES == 0].any(axis=1) & counts[:, TYPES == 1].any(axis=1)).sum()

    assert (mixed_states(True), mixed_states(False)) == (0, 1)


def test_the_chosen_alpha_beats_merging_everything_on_new_tunes(tunes):
    learned, new = learn_sdfa(tunes), joined(map(encode, folk.tunes(10, first_seed=100)))
    assert learned.sdfa.perplexity(new) < 0.9 * mdi(joined(tunes), TYPES, 1e6).perplexity(new)
    assert learned.held_out_bits == pytest.approx(2 * np.log2(learned.sdfa.perplexity(new)), abs=0.3)
