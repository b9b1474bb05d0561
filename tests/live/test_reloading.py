import pickle

import mido
import pytest
from support.jack import Livestyle, Player, attacks, hanging, note, tune_messages

from livestyle.engine.setup import Binding
from livestyle.engine.time.delay import LOOP
from livestyle.errors import LivestyleError
from livestyle.live.ipc import Replan, Stock
from livestyle.live.preset_store import PresetStore
from livestyle.live.reload import Planner
from livestyle.music.tunes import HYMN


def reload(planner):
    orders, notices = [], []
    for _ in range(3):
        planner.reload(orders.append, notices.append)
    return orders, " ".join(notice.text for notice in notices)


def watching(rig=None, **options):
    planner = Planner(rig, options)
    planner.watch()
    return planner


def test_options_win_over_the_rig_and_a_style_file_joins_the_bank(tmp_path):
    (tmp_path / "rig.yaml").write_text("bank: [reel, jig]\nbpm: 90\namount: 0.5\n")
    (tmp_path / "mine.yaml").write_text("extends: pop\n")
    plan = watching(tmp_path / "rig.yaml", bpm=100, style=str(tmp_path / "mine.yaml")).plan
    assert (plan.setup.bpm, plan.setup.amount, plan.setup.style) == (100, 0.5, "mine")
    assert [path.stem for path in plan.bank] == ["reel", "jig", "mine"]
    with pytest.raises(LivestyleError, match="no style called"):
        watching(style="jigg")


def test_options_win_over_every_part_and_a_parts_style_joins_the_bank(tmp_path):
    (rig := tmp_path / "rig.yaml").write_text(
        "bank: [reel]\nmode: trade\nparts: [{channel: 1, style: mine.yaml, amount: 2}, {channel: 2}]"
    )
    (tmp_path / "mine.yaml").write_text("extends: pop\n")
    plan = watching(rig, amount=0.5, delay=LOOP).plan
    assert [(part.style, part.amount) for part in plan.setup.all_parts] == [("mine", 0.5), (None, 0.5)]
    assert ([path.stem for path in plan.bank], plan.setup.mode) == (["reel", "mine"], "bar")
    for options in ({"split": 60}, {"mode": "instant", "delay": LOOP}):
        with pytest.raises(LivestyleError, match="--"):
            watching(rig, **options)


def test_parts_have_their_own_controls_and_tracks_and_may_change_while_playing(jack, tmp_path):
    rig, take = tmp_path / "rig.yaml", tmp_path / "take.mid"
    flute = "- {name: flute, channel: 1, out-channel: 5, style: jig}\n"
    keys = "- {name: keys, channel: 2, style: jazz, bindings: [{cc: 20, action: amount}]}\n"
    head = "bpm: 400\nmeter: 2/4\nchord-channel: 3\nparts:\n"
    rig.write_text(head + flute + keys)
    notes = [m for n in range(200) for c in range(3) for m in note(n * 0.3, 72 - 12 * c, 0.28, channel=c)]
    with Livestyle(jack, "--config", rig, "--record", take) as daemon:

        def parts_are(*wanted):
            def seen(status):
                return tuple((part["name"], part["style"], part["amount"]) for part in status["parts"])

            daemon.event("status", lambda status: seen(status) == wanted)

        with Player(jack, [(0, b"\xb0\x14\x00"), *notes], ["livestyle:in"], ["livestyle:out"]) as player:
            parts_are(("flute", "jig", 1), ("keys", "jazz", 0))
            player.until(lambda: {data[0] for _, data in attacks(player.heard())} == {0x94, 0x91})
            rig.write_text(head + keys)
            parts_are(("keys", "jazz", 0))
            rig.write_text(head + keys + flute.replace("jig", "reel"))
            parts_are(("keys", "jazz", 0), ("flute", "reel", 1))
            daemon.event("bar", lambda bar: bar["styles"] == ["jazz", "reel"])
            assert daemon.stop() == 0
            player.until(lambda: not hanging(player.heard()))
    assert 0x92 not in {data[0] for _, data in player.heard()}
    channels = {t.name: {m.channel for m in t if m.type == "note_on"} for t in mido.MidiFile(take).tracks}
    assert (channels["Restyled flute"], channels["Restyled keys"]) == ({4}, {1})


def test_only_what_a_change_touches_is_loaded_again(user_presets):
    (user_presets / "base.yaml").write_text("extends: jig\n")
    (user_presets / "child.yaml").write_text("extends: base\n")
    planner = watching()
    assert reload(planner) == ([], "")
    (user_presets / "base.yaml").write_text("extends: jig\namount: 0.5\n")
    orders, text = reload(planner)
    assert [(o.preset.name, o.preset.choices.amount) for o in orders[:-1]] == [("base", 0.5), ("child", 0.5)]
    assert orders[-1] == Replan(planner.plan, new_models=False) and text == "reloaded base, child"
    (user_presets / "new.yaml").write_text("extends: reel\n")
    assert [type(order) for order in reload(planner)[0]] == [Stock, Replan]
    assert planner.plan.bank[-1].stem == "new"


def test_a_tweak_keeps_the_loaded_model_and_a_new_blend_does_not(user_presets):
    mine = user_presets / "mine.yaml"
    mine.write_text("extends: jig\n")
    planner = watching(bank=("mine",))
    shelf = PresetStore(planner.plan, print)

    def saved(text):
        mine.write_text(text)
        shelf.stock(pickle.loads(pickle.dumps(reload(planner)[0][0])))
        return shelf.bank()[0]

    first, tweaked = shelf.bank()[0], saved("extends: jig\namount: 0.5\n")
    assert tweaked.model is first.model and tweaked.choices.amount == 0.5
    assert saved("extends: reel\n").model is not first.model


def test_a_change_that_needs_a_restart_says_so(tmp_path):
    (rig := tmp_path / "rig.yaml").write_text("bpm: 90")
    planner = watching(rig)
    rig.write_text("name: second")
    assert "a change of name takes effect when" in reload(planner)[1]


def test_a_learned_binding_is_kept_beside_the_rig_or_else_shown(tmp_path):
    (rig := tmp_path / "rig.yaml").write_text("bpm: 90")
    binding, notices = Binding("tap", "cc", 20, 1), []
    for planner in (watching(rig), watching()):
        planner.keep(binding, notices.append)
    assert binding in watching(rig).plan.setup.bindings
    assert "{cc: 20, channel: 1, action: tap}" in notices[1].text


def test_a_file_still_being_written_is_not_read(tmp_path):
    rig = tmp_path / "rig.yaml"
    rig.write_text("bpm: 90\n")
    planner, orders = watching(rig), []
    for text in ("", "bpm: 20", "bpm: 200"):
        rig.write_text(text)
        planner.reload(orders.append, orders.append)
    assert not orders and reload(planner)[0][-1].plan.setup.bpm == 200


def test_mistakes_while_playing_keep_the_last_good_settings(jack, tmp_path, user_presets):
    rig, preset = tmp_path / "rig.yaml", user_presets / "mine.yaml"
    preset.write_text("extends: jig\n")
    (user_presets / "broken.yaml").write_text("extends: nothing\n")
    rig.write_text("style: mine\nbpm: 120\n")
    messages = tune_messages(HYMN.melody, 100, bars=2)
    with Livestyle(jack, "--config", rig) as daemon:
        daemon.notice("until it is mended")
        assert daemon.event("status")["bank"][-2:] == ["", "mine"]
        preset.write_text("extends: jig\namount: 0\n")
        rig.write_text("style: mine\nbpm: 100\n")
        daemon.event("status", lambda status: round(status["bpm"]) == 100)
        daemon.notice("mine")
        preset.write_text("extends: jig\namuont: 1\n")
        rig.write_text("style: mine\nbpm: [\n")
        daemon.notice("amuont")
        daemon.event("notice", lambda notice: notice["level"] == "error" and "rig.yaml" in notice["text"])
        with Player(jack, messages, ["livestyle:in"], ["livestyle:out"], seconds=8, freewheel=True) as player:
            heard = player.finish()
    assert attacks(heard) == [(round((at + 2.4) * 48_000), data) for at, data in attacks(messages)]
    assert not hanging(heard)
