from dataclasses import replace

from support import folk

from livestyle.training.duplicates import find_duplicates


def first_notes(melody, count):
    columns = ("pitches", "onset_ticks", "length_ticks")
    return replace(melody, **{name: getattr(melody, name)[:count] for name in columns})


def test_different_tunes_are_all_kept():
    assert find_duplicates(folk.tunes(200, "major pentatonic", ((6, 6),))) == {}


def test_copies_transpositions_and_excerpts_point_to_the_whole_tune():
    whole, other = folk.tune(1, bars=32), folk.tune(2)
    misprinted = folk.transposed(whole, 0)
    misprinted.pitches[50] += 1
    melodies = [first_notes(whole, 40), other, whole, folk.transposed(whole, 3), other, misprinted]
    assert find_duplicates(melodies) == {0: 2, 3: 2, 4: 1, 5: 2}


def test_the_same_pitches_in_another_rhythm_are_another_tune():
    melody = folk.tune(1)
    assert find_duplicates([melody, replace(melody, onset_ticks=melody.onset_ticks * 2)]) == {}


def test_fragments_are_too_short_to_tell():
    fragment = first_notes(folk.tune(1), 3)
    assert find_duplicates([fragment, fragment]) == {}


def test_a_few_notes_that_a_longer_tune_also_has_are_no_copy_of_it():
    whole = folk.tune(1)
    assert find_duplicates([whole, first_notes(whole, 10)]) == {}
