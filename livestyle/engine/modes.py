"""Ways to play: which bar is heard from the next bar line."""

from collections import deque

from livestyle.engine.input.bars import InputBar
from livestyle.engine.setup import MAX_BARS, Setup


class Playlist:
    def __init__(self) -> None:
        self._recent: deque[InputBar] = deque(maxlen=2 * MAX_BARS)
        self._loop: deque[InputBar] = deque()
        self._turn: list[InputBar] = []  # when trading: the bars played so far,
        self._answer: deque[InputBar] = deque()  # and those still to be heard
        self.listening = False  # the open bar is the engine's turn

    @property
    def loop(self) -> tuple[InputBar, ...]:
        return tuple(self._loop)

    @property
    def takes_input(self) -> bool:
        """Whether what is played now will be answered."""
        return not self._loop and not self.listening

    @property
    def busy(self) -> bool:
        return bool(self._turn) or not self.takes_input

    def upcoming(self, open_bar: InputBar) -> InputBar | None:
        """What will probably follow the bar that is being heard."""
        if queue := self._loop or self._answer:
            return queue[0]
        return open_bar if open_bar.mode == "bar" else None

    def after(self, bar: InputBar, setup: Setup, *, hold: bool, cut: bool, last: bool) -> InputBar | None:
        """Take a bar that has closed, and give the one to play next. `last` ends a turn early."""
        if not hold:
            self._loop.clear()
        if not self._loop:
            self._recent.append(bar)
            if hold and self._catch_loop(setup.hold_bars) and bar.mode == "bar" and bar.notes:
                return bar  # it is heard once as usual, and the loop follows
        if self._loop:
            if cut:  # the bar that is being heard has not ended
                return None
            self._loop.rotate(-1)
            return self._loop[-1]
        if bar.mode != "trade":
            self._stop_trading()
            return bar
        if not self.listening and (self._turn or bar.notes):
            self._turn.append(bar)
        if self._turn and (len(self._turn) >= setup.trade_bars or last or setup.mode != "trade"):
            self._answer, self._turn = deque(self._turn), []
        self.listening = bool(self._answer)
        return self._answer.popleft() if self._answer and not cut else None

    def _catch_loop(self, length: int) -> bool:
        bars = list(self._recent)
        while bars and not bars[-1].notes:
            bars.pop()
        self._loop.extend(bar.for_loop(bars[-1].end) for bar in bars[-length:])
        if bars:
            self._stop_trading()
        return bool(bars)

    def _stop_trading(self) -> None:
        self._turn, self._answer, self.listening = [], deque(), False
