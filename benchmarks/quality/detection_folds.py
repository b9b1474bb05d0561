"""Detection of tunes that were never tuned on: `python -m benchmarks.quality.detection_folds`.

The train tunes are dealt into folds by work. Each fold is heard by automata learned from the others.
"""

import re
import zlib

import numpy as np

from benchmarks.corpus import corpus_folder
from benchmarks.quality.detection import TEN, cut_excerpts
from livestyle.detect.evidence import Ear
from livestyle.files.config.presets import load_general
from livestyle.files.song.reading import find_scores, read_melodies
from livestyle.files.song.song import Reading
from livestyle.models.context_models import CONTEXT_MODELS
from livestyle.models.note_features import note_rows
from livestyle.music.notes import Melody
from livestyle.training.automata import learn_pool, learn_to_detect

FOLDS = 4
EXCERPTS = 250  # of each style in each fold


def work(style: str, name: str) -> str:
    """Return what files of one work share: a quartet's name, a jazz tune's, or a song's place in a cycle."""
    if style == "classical":
        return re.sub(r"-\d(-[a-z])?$", "", name)
    if style == "lied":  # the songs of a cycle were given neighbouring numbers
        return re.sub(r"-.*-(\d{4})\d{3}(-[a-z])?$", r"\1", name)
    return name.split("-", 3)[-1] if style == "jazz" else name


def dealt(style: str) -> list[list[Melody]]:
    """Return the style's train tunes in each fold."""
    paths = find_scores([corpus_folder("train", style)])
    works = sorted({work(style, path.stem) for path in paths}, key=lambda name: zlib.crc32(name.encode()))
    folds: list[list[Melody]] = [[] for _ in range(FOLDS)]
    for path in paths:
        folds[works.index(work(style, path.stem)) % FOLDS] += read_melodies(path, Reading(pickup=0))
    return folds


def held_out_evidence() -> tuple[np.ndarray, dict[int, np.ndarray]]:
    """Return each excerpt's style, and the evidence [excerpt, style, term] after 16 and 32 notes.

    The last term is the allowance for few tunes.
    """
    styles, truth, early, late = [dealt(style) for style in TEN], [], [], []
    for fold in range(FOLDS):
        kept = [[m for i, part in enumerate(parts) if i != fold for m in part] for parts in styles]
        pool = learn_pool(kept)
        learned = [learn_to_detect(melodies, pool) for melodies in kept]
        ear, allowances = Ear(learned), np.array([[style.allowance_nats] for style in learned])
        for number, (style, parts) in enumerate(zip(TEN, styles, strict=True)):
            for rows in map(note_rows, cut_excerpts(parts[fold], style, 32, EXCERPTS)):
                ear.restart()
                truth.append(number)
                early.append(np.hstack([ear.hear(rows[:16]), 16 * allowances]))
                late.append(early[-1] + np.hstack([ear.hear(rows[16:]), 16 * allowances]))
    return np.array(truth), {16: np.array(early), 32: np.array(late)}


def main() -> None:
    background, contexts = load_general().background, len(CONTEXT_MODELS)
    truth, heard = held_out_evidence()
    for notes, terms in heard.items():
        whole = terms @ np.append(background.weights, 1)
        sdfas = terms[..., contexts:-1] @ background.weights[contexts:]
        alone = terms[..., :contexts] @ background.context_weights
        for name, evidence in (("all", whole), ("Sdfas alone", sdfas), ("context models alone", alone)):
            right = [np.mean(evidence[truth == i].argmax(axis=1) == i) for i in range(len(TEN))]
            by_style = ", ".join(f"{style} {share:.0%}" for style, share in zip(TEN, right, strict=True))
            print(f"{notes} notes, {name}: {np.mean(right):.1%} ({by_style})")
        rows = np.arange(len(truth))
        rival = np.where(np.arange(len(TEN)) == truth[:, None], -np.inf, whole).argmax(axis=1)
        part, lead = ((evidence[rows, truth] - evidence[rows, rival]).sum() for evidence in (sdfas, whole))
        print(f"{notes} notes: the Sdfas give {part / lead:.0%} of the true style's lead over its best rival")


if __name__ == "__main__":
    main()
