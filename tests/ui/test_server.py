import asyncio
import json
import re
import socket
import sys
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from urllib.parse import urlsplit

import psutil
import pytest
from support.front import BAR, FakeRemote, beat, status
from support.jack import wait_until
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from livestyle.engine.events import Notice
from livestyle.engine.setup import Command
from livestyle.errors import LivestyleError
from livestyle.music.tunes import JIG
from livestyle.ui.page.errands import read_loops
from livestyle.ui.page.server import WebServer


@pytest.fixture
def remote():
    return FakeRemote()


@pytest.fixture
def port(remote):
    with WebServer(remote, 0) as server:
        yield urlsplit(server.url).port


def get(port, path="/", **headers):
    with closing(HTTPConnection("127.0.0.1", port, timeout=30)) as connection:
        connection.request("GET", path, headers=headers)
        response = connection.getresponse()
        return response.status, response.read().decode()


def page(port, **options):
    return connect(f"ws://127.0.0.1:{port}/events", proxy=None, close_timeout=0.2, **options)


def send(connection, kind, **fields):
    connection.send(json.dumps({"type": kind, **fields}))


def receive(connection, kind):
    while (event := json.loads(connection.recv(30)))["event"] != kind:
        pass
    return event


def test_it_listens_on_loopback_only(port):
    owner = psutil if sys.platform == "win32" else psutil.Process()  # Wine does not say whose a socket is
    listening = [each.laddr for each in owner.net_connections() if each.status == "LISTEN"]
    assert [address.ip for address in listening if address.port == port] == ["127.0.0.1"]


def test_it_serves_its_own_files_and_no_others(port):
    code, html = get(port, Host=f"localhost:{port}")
    assert code == 200
    for path in re.findall(r'(?:src|href)="(.*?)"', html):
        assert get(port, f"/{path}")[0] == 200
    assert get(port, "/../server.py")[0] == 404


@pytest.mark.parametrize("path", ["/", "/events"])
@pytest.mark.parametrize("host", ["foreign.test", "127.0.0.1.foreign.test", "localhost@foreign.test", ""])
def test_a_foreign_host_is_refused(port, path, host):
    assert get(port, path, Host=host, Origin=f"http://{host}")[0] == 403


@pytest.mark.parametrize("origin", ["http://foreign.test", "null", "http://127.0.0.1:1"])
def test_a_foreign_origin_is_refused(port, origin):
    assert get(port, Origin=origin)[0] == 403
    with pytest.raises(InvalidStatus, match="403"), page(port, origin=origin):
        pass


def test_a_port_in_use_is_explained(port):
    with pytest.raises(LivestyleError, match=f"port {port}"), WebServer(FakeRemote(), port):
        pass


def test_a_late_page_is_told_the_situation(remote, port):
    remote.emit(status(style="jazz"), status(style="reel"), BAR)
    with page(port, origin=f"http://127.0.0.1:{port}") as late:
        past = receive(late, "hello")["past"]
    assert [(event["event"], event["style"]) for event in past] == [("status", "reel"), ("bar", "jig")]


@pytest.mark.parametrize("how", ["closed", "cut off"])
def test_a_page_that_goes_with_a_key_down_releases_it(remote, port, how):
    with page(port) as leaving:
        for pitch, down in ((60, True), (62, True), (60, False)):
            send(leaving, "midi", data=[0x90, pitch, 88 * down], time_ns=1e30)
        wait_until(lambda: len(remote.played) == 3)
        if how == "cut off":
            leaving.socket.shutdown(socket.SHUT_RDWR)
    wait_until(lambda: len(remote.played) == 4)
    messages, times = zip(*remote.played, strict=True)
    assert messages[3] == bytes([0x80, 62, 0])
    assert [*times, now := remote.now_ns()] == sorted([*times, now])


def test_a_bad_request_is_answered_and_the_page_plays_on(remote, port):
    with page(port) as connection:
        for bad in (
            "{",
            '{"type":"midi","data":[144,200,1],"time_ns":0}',
            '{"type":"midi","data":[144],"time_ns":0}',
            '{"type":"control","action":"x"}',
        ):
            connection.send(bad)
            assert "bad request" in receive(connection, "notice")["text"]
        send(connection, "control", action="amount", value=0.5)
        wait_until(lambda: remote.commands)
    assert (remote.commands, remote.played) == ([Command("amount", 0.5)], [])


def test_a_stalled_page_holds_up_none_of_the_others_and_is_cut_off(remote, port):
    with ExitStack() as stack:
        stalled = stack.enter_context(page(port, max_queue=1))
        send(stalled, "midi", data=[0x90, 60, 88], time_ns=0)
        wait_until(lambda: remote.played)
        others = [stack.enter_context(page(port)) for _ in range(4)]
        for other in others:
            receive(other, "hello")
        for batch in range(100):
            texts = [f"{batch} {number}".ljust(4000) for number in range(200)]
            remote.emit(*map(Notice, texts))
            for other in others:
                assert [receive(other, "notice")["text"] for _ in texts] == texts
            if len(remote.played) == 2:
                break
        assert remote.played[-1][0] == bytes([0x80, 60, 0])


def test_a_tune_starts_on_the_next_bar_line_and_gives_the_settings_back_when_its_page_goes(remote, port):
    remote.emit(status(bpm=400, pending_meter="3/4"), beat(1))
    with page(port) as connection:
        send(connection, "tune", name="jig")
        wait_until(lambda: len(remote.commands) == 2)
        now_ns = remote.now_ns()
        remote.emit(beat(2), beat(3, now_ns))
        wait_until(lambda: len(remote.performed) > 40)
    wait_until(lambda: len(remote.commands) == 4)
    assert [command[:2] for command in remote.commands] == [
        ("bpm", JIG.bpm),
        ("meter", "6/8"),
        ("meter", "3/4"),
        ("bpm", 400),
    ]
    assert remote.casts[-1] is None
    onsets = [(data[1], at_ns) for data, at_ns in remote.performed if data and data[2] and data[0] == 0x90]
    eighth_ns = 50_000_000
    wanted = [(pitch, now_ns + (3 + n) * eighth_ns) for n, pitch in enumerate(JIG.melody.pitches[:7])]
    assert onsets[:7] == wanted


def test_a_tune_leaves_tempo_and_meter_to_a_running_transport(remote, port):
    remote.emit(status(clock="jack"))
    with page(port) as connection:
        send(connection, "tune", name="jig")
        receive(connection, "tune")
    wait_until(lambda: len(remote.casts) == 2)
    assert remote.commands == []


@pytest.mark.parametrize(
    ("name", "size", "data", "words"),
    [
        ("big.mid", 2**25 + 1, b"MThd", "big.mid: is larger than 32 MB"),
        ("none.mid", 0, b"", "none.mid: is empty"),
        ("short.mid", 2, b"MThd", "short.mid: is longer than"),
        ("photo.png", 4, b"\x89PNG", "photo.png: is not MIDI, ABC"),
    ],
)
def test_a_file_that_cannot_be_played_is_explained_and_changes_nothing(remote, port, name, size, data, words):
    with page(port) as connection:
        send(connection, "open", name=name, size=size)
        connection.send(data)
        assert words in receive(connection, "notice")["text"]
    assert remote.casts == remote.commands == []


def test_a_huge_midi_file_is_refused_before_it_is_parsed():
    with pytest.raises(LivestyleError, match=r"huge\.mid: is a MIDI file of more than 2 MB"):
        asyncio.run(read_loops("huge.mid", [b"MThd", bytes(2**21)]))


def test_a_file_comes_in_pieces_and_is_read_in_another_process(remote, port, monkeypatch):
    monkeypatch.setattr("livestyle.files.song.reading.read_tunes", None)
    book = b"X:1\nT:One\nM:3/4\nL:1/4\nQ:1/4=90\nK:C\nCDE|FGA|\n\nX:2\nT:Two\nM:2/4\nL:1/4\nK:C\ncB|AG|\n"
    remote.emit(status(state="waiting"))
    with page(port) as connection:
        send(connection, "open", name="book.abc", size=len(book))
        for piece in (book[:30], book[30:]):
            connection.send(piece)
        tunes = receive(connection, "tunes")["tunes"]
        assert [tune["title"] for tune in tunes if tune["file"] == "book.abc"] == ["One", "Two"]
        assert receive(connection, "cue")["data"][:2] == [0x90, 60]
        assert [command[:2] for command in remote.commands] == [("bpm", 90), ("meter", "3/4")]
