import pickle

import pytest
from support.jack import Livestyle, Player, attacks, hanging, tune_messages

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
