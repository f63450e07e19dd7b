"""The engine's process. All filters share one, which is started again if it dies."""

from __future__ import annotations

import atexit
import subprocess
import tempfile
from contextlib import suppress
from typing import IO, Any

from . import FilterError, wire
from .locate import engine_command, engine_environment


class Engine:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._log: IO[bytes] | None = None
        self.released: list[str] = []
        """Filters that are gone; the next request passes that on."""
        atexit.register(self.stop)

    def start(self) -> subprocess.Popen[bytes]:
        """The running process. What was sent to an earlier one is not known to it."""
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._log = tempfile.TemporaryFile()  # noqa: SIM115
            try:
                self._process = subprocess.Popen(
                    engine_command(),
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=self._log,
                    env=engine_environment(),
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
            except OSError as error:
                raise FilterError(
                    f"Cannot start the engine: {error}. Run `ai-surrogate doctor`."
                ) from error
        return self._process

    def ask(
        self, what: str, arrays: wire.Arrays | None = None, **request: Any
    ) -> tuple[dict[str, Any], wire.Arrays]:
        process = self.start()
        assert process.stdin is not None
        if what in ("bind", "predict"):
            request["release"], self.released = self.released, []
        try:
            wire.send(process.stdin, {"ask": what, **request}, arrays or {})
            reply, values = wire.receive(process.stdout)
        except (wire.WireError, OSError) as error:
            last_words = self._last_words()
            self.stop()
            raise FilterError(
                f"The engine stopped{last_words}. Apply again to restart it; if it keeps stopping, "
                "run `ai-surrogate doctor`."
            ) from error
        except BaseException:
            self.stop()  # An answer left in the pipe would be taken for the next one.
            raise
        if "error" in reply:
            raise FilterError(reply["error"])
        return reply, values

    def stop(self) -> None:
        process, self._process = self._process, None
        if process is not None:
            process.kill()
            with suppress(OSError, ValueError):
                process.communicate()
        if self._log is not None:
            self._log.close()

    def _last_words(self) -> str:
        assert self._log is not None
        self._log.seek(0)
        lines = self._log.read().decode(errors="replace").strip().splitlines()
        return f" ({lines[-1][:300]})" if lines else ""


ENGINE = Engine()
