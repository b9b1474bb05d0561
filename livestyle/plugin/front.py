"""What the user sees of the helper: the log, and the live page while the Page switch is on."""

import logging
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from livestyle.engine.events import Event, Notice, Status
from livestyle.engine.input.routes import Cast
from livestyle.engine.setup import Command
from livestyle.errors import LivestyleError
from livestyle.live.ipc import Lend, Perform, Play, Report
from livestyle.live.remote import Listener, Ready
from livestyle.music.key import Key
from livestyle.plugin.host import Host
from livestyle.plugin.parameters import ACCOMPANIMENTS, KEYS
from livestyle.plugin.values import Values

LOG = logging.getLogger("livestyle.plugin")

_NOT_SAVED = Notice(
    "a change made here lasts until Stop; to keep it, set the plugin's parameter in the DAW", "info"
)
_NOT_IN_PLACE = Notice("while the plugin works in place, only the DAW can do this", "info")


class Front:
    """To the page it is a `Remote`, and to the timing loop an `Outlet`."""

    def __init__(self, host: Host) -> None:
        self._host = host
        self._orders: deque[object] = deque(maxlen=4096)
        self._taker: Callable[[object], None] = self._orders.append
        self._listener: Listener | None = None
        self._close_page: Callable[[], None] | None = None
        self._status: Status | None = None
        self._bypass = False
        self._last_problem: Notice | None = None

    @property
    def watched(self) -> bool:
        return self._close_page is not None

    def follow(self, values: Values, offline: bool) -> None:
        """Open or close the page as its switch says, and show the plugin's own bypass there."""
        if values.page and not self._close_page and not offline:
            self._open_page()
        elif not values.page and self._close_page:
            threading.Thread(target=self._close_page, daemon=True).start()
            self._close_page = self._listener = None
        if self._bypass != bool(values.bypass):
            self._bypass = bool(values.bypass)
            self.tell([self._status] if self._status else [])

    def tell(self, events: Iterable[Event]) -> None:
        for event in events:
            if isinstance(event, Status):
                self._status, event = event, replace(event, bypass=event.bypass or self._bypass)
            elif isinstance(event, Notice) and event.level != "info" and event != self._last_problem:
                self._last_problem = event
                LOG.warning(event.text)
            if listener := self._listener:
                listener(event)

    # Orders for the engine, from any thread.

    def order(self, order: object) -> None:
        self._taker(order)

    def orders(self) -> Iterator[object]:
        while self._orders:
            yield self._orders.popleft()

    def send_orders_to(self, taker: Callable[[object], None] | None) -> None:
        """With None they are kept for `orders`."""
        self._taker = taker or self._orders.append
        for order in self.orders() if taker else ():
            self._taker(order)

    def overridden(self, values: Values, order: object) -> Values | None:
        """Returns the values as a control of the page changes them, or None if it has no place there."""
        bank = [name for name in self._status.bank if name] if self._status else []
        match order:
            case Command("style", int(number)) if self._status and 0 <= number < len(self._status.bank):
                return values._replace(style=self._status.bank[number])
            case Command("style", str(name)):
                return values._replace(style=name)
            case Command("next" | "previous" as way, _) if values.style in bank:
                return values._replace(
                    style=bank[(bank.index(values.style) + (1 if way == "next" else -1)) % len(bank)]
                )
            case Command("amount", int(amount) | float(amount)):
                return values._replace(amount=amount)
            case Command("variation", number) if number is None or isinstance(number, int):
                return values._replace(variation=values.variation + 1 if number is None else number)
            case Command("accompaniment", word) if word is None or word in ACCOMPANIMENTS:
                following = (values.accompaniment + 1) % len(ACCOMPANIMENTS)
                return values._replace(accompaniment=ACCOMPANIMENTS.index(word) if word else following)
            case Command("key", text) if text is None or str(text) in map(str, KEYS):
                return values._replace(key=KEYS.index(None if text is None else Key.parse(str(text))))
        self.tell([_NOT_IN_PLACE])
        return None

    # For the timing loop.

    def send(self, value: object) -> None:
        if isinstance(value, Report):
            self.tell(value.events)

    offer = send

    # For the page.

    def listen(self, callback: Listener) -> None:
        self._listener = callback

    def control(self, command: Command) -> None:
        self.tell([_NOT_SAVED])
        self.order(command)

    def play(self, data: bytes, at_ns: int | None = None) -> None:
        self.order(Play(data, at_ns))

    def lend(self, cast: Cast | None) -> None:
        if cast and not self._host.values.mode:
            raise LivestyleError(_NOT_IN_PLACE.text)
        self.order(Lend(cast))

    def perform(self, data: bytes | None, at_ns: int) -> None:
        self.order(Perform(data, at_ns))

    def now_ns(self) -> int:
        """The page shows what is being heard, which came in one latency ago."""
        return self._host.present_ns() - self._host.latency_ns

    def stop(self) -> None:
        """Only the host ends the helper."""

    def _open_page(self) -> None:
        import webbrowser

        from livestyle.ui.page.server import WebServer

        self._close_page = lambda: None
        try:
            server = WebServer(self, 0).__enter__()
        except LivestyleError as error:
            LOG.warning(error)
            return
        self._close_page = lambda: server.__exit__()
        assert self._listener
        for event in (
            Ready("the DAW track", "the DAW track", server.url, "plugin"),
            self._status,
            self._last_problem,
        ):
            if event:
                self._listener(event)
        LOG.info("the page is at %s", server.url)
        threading.Thread(target=webbrowser.open, args=(server.url,), daemon=True).start()
