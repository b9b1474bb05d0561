"""The helper process: `python -m livestyle.plugin.helper LIBRARY PRESET_FOLDER STYLE... TICKET`.

It ends when the plugin or its host does. If it ends for any other reason, the plugin starts another.
"""

import gc
import logging
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import NoReturn

from livestyle.plugin.host import Afresh, Host

_MOST_LOG_BYTES = 1_000_000


def log_path() -> Path:
    from platformdirs import user_log_path

    return user_log_path("livestyle", appauthor=False) / "plugin.log"


class _LogFile(logging.Handler):
    """All instances share one file, which is opened only when there is something to say."""

    def emit(self, record: logging.LogRecord) -> None:
        with suppress(OSError):
            path = log_path()
            path.parent.mkdir(parents=True, exist_ok=True)
            full = path.exists() and path.stat().st_size > _MOST_LOG_BYTES
            with path.open("w" if full else "a", encoding="utf-8", errors="replace") as file:
                print(self.format(record), file=file)


def serve(host: Host) -> NoReturn:
    from livestyle.live.timing import TimingLoop
    from livestyle.live.wiring import Wiring
    from livestyle.plugin.front import Front
    from livestyle.plugin.in_place import InPlace
    from livestyle.plugin.ports import HostPorts
    from livestyle.plugin.styles import Styles

    front = Front(host)
    styles = Styles(lambda notice: front.tell([notice]))
    styles.watch(front.order)
    gc.freeze()  # or a full collection would walk every model
    while True:
        host.begin()
        with suppress(Afresh):
            if host.latency_ns:
                front.send_orders_to(None)
                InPlace(host, styles, front).run()
            else:
                if not host.offline:
                    styles.prepare_all()
                ports = HostPorts(host, styles, front)
                loop = TimingLoop(ports, Wiring(ports, []), styles.store, front, record=False)
                front.send_orders_to(loop.order)
                loop.run()


def main() -> None:
    from livestyle.plugin.link import Link

    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    _, library, os.environ["LIVESTYLE_PRESETS"], *styles, ticket = sys.argv
    log = logging.getLogger("livestyle.plugin")
    log.setLevel(logging.INFO)
    for handler in (logging.StreamHandler(), _LogFile()):
        handler.setFormatter(logging.Formatter("%(asctime)s livestyle: %(message)s"))
        log.addHandler(handler)
    if sys.platform != "win32":
        os.closerange(5, 1 << 16)  # or we would hold the host's devices and files open; 3 and 4 are the link
    code = 1
    try:
        serve(Host(Link(library, ticket), styles))
    except SystemExit as leaving:
        code = int(leaving.code or 0)
    except Exception:
        log.exception("the helper has stopped")
    os._exit(code)  # without waiting for the page's threads


if __name__ == "__main__":
    main()
