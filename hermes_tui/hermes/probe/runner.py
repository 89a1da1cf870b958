"""Runs a module of `scripts` on Hermes' interpreter, with JSON in and out.

An answer is cached for as long as nothing that it depends on has changed.
"""

import json
import os
import re
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ...engine.display import one_line
from ...engine.errors import RefusedError, WorkbenchError, plain_reason
from ...engine.secrets.masking import find_secrets, mask_secrets
from ...engine.values import digest, json_object, strings_in
from ...files import file_stamp, read_file
from ..answers import read_cached, write_cached
from ..config import read_config
from ..home import Home
from ..install import Install
from .mirror import build_mirror, mirrored_files, share_logins
from .process import ask, without_network

SCRIPTS = Path(__file__).with_name("scripts")
_LAUNCHER = Path(__file__).with_name("launcher.py")
_NO_SIDE_EFFECTS = {"HERMES_DISABLE_LAZY_INSTALLS": "1", "GIT_OPTIONAL_LOCKS": "0", "PYTHONDONTWRITEBYTECODE": "1"}
_NO_DOWNLOADS = {"PIP_NO_INDEX": "1", "UV_OFFLINE": "1", "npm_config_offline": "true", "HF_HUB_OFFLINE": "1"}
_CREDENTIAL_ENDINGS = ("_KEY", "_TOKEN", "_URL")

Arguments = Mapping[str, Any]
LIFETIME_S = 24 * 3600
"""Some inputs cannot be watched, such as the tools that an MCP server offers."""
MOST_KEPT = 24
_CREDENTIAL = re.compile(r"(?:key|token|secret|password)\"?[ \t]{0,9}[=:][ \t]{0,9}[\"']?([^\s\"']{8,})", re.IGNORECASE)

_this_run: dict[Path, tuple[float, str]] = {}
_COMPAT_HINT = "`hermes-tui doctor compat` says what works with it."


class ProbeError(WorkbenchError):
    """Hermes was found, and gave no answer."""


@dataclass(frozen=True)
class Probe:
    """Runs scripts on one installed Hermes, for one home."""

    install: Install
    home: Home
    read_only: bool = False
    seconds: float = 90

    def run(
        self,
        script: str,
        arguments: Arguments | None = None,
        *,
        config_text: str | None = None,
        depends_on: Iterable[Path] = (),
        refresh: bool = False,
    ) -> Any:
        """Run a script offline, on a mirror, with its answer cached.

        `config_text` stands in for config.yaml; `depends_on` names any files outside the mirror that the answer rests
        on.
        """
        # A credential in the environment switches tools on. Only its name matters.
        credentials = sorted(name for name in os.environ if name.endswith(_CREDENTIAL_ENDINGS))
        files = [*sorted(SCRIPTS.glob("*.py")), *self.install.version_files(), *mirrored_files(self.home), *depends_on]
        # The config counts by its text, so that an undo finds the earlier answer again.
        files = [path for path in files if path != self.home.config_file]
        config = read_config(self.home).text if config_text is None else config_text
        entry = cache_entry(self.home, script, [arguments, config, credentials], files)
        if not refresh and "answer" in (known := json_object(cached_answer(entry))):
            return known["answer"]
        with tempfile.TemporaryDirectory(prefix="hermes-tui-", ignore_cleanup_errors=True) as scratch:
            mirror = build_mirror(self.home, Path(scratch), config_text)
            answer = self._launch(script, arguments, mirror, Path(scratch), confined=True)
        cache_answer(self.home, entry, json.dumps({"answer": answer}), on_disk=not self.read_only)
        return answer

    def run_online(self, script: str, arguments: Arguments | None = None) -> Any:
        """Run a script on a mirror, with connections allowed. Only for something that the user has just asked for."""
        with tempfile.TemporaryDirectory(prefix="hermes-tui-", ignore_cleanup_errors=True) as scratch:
            mirror = build_mirror(self.home, Path(scratch), None)
            share_logins(self.home, mirror, read_only=self.read_only)
            return self._launch(script, arguments, mirror, Path(scratch), online=True, confined=self.read_only)

    def run_on_real_home(self, script: str, arguments: Arguments | None = None) -> Any:
        """Run a script offline on the home itself, for a write that has to go through another program's API."""
        if self.read_only:
            raise RefusedError("Nothing was written, because of --read-only.", "Run it again without that flag.")
        with tempfile.TemporaryDirectory(prefix="hermes-tui-", ignore_cleanup_errors=True) as scratch:
            return self._launch(script, arguments, self.home.path, Path(scratch), confined=False)

    def _launch(
        self, script: str, arguments: Arguments | None, home: Path, scratch: Path, confined: bool, online: bool = False
    ) -> Any:
        request = {
            "script": str(SCRIPTS / f"{script}.py"),
            "arguments": dict(arguments or {}),
            "import_paths": self.install.import_paths,
            "online": online,
            "confined": confined,
            "scratch": str(scratch),
        }
        environment = {**os.environ, **_NO_SIDE_EFFECTS, **_NO_DOWNLOADS, "HERMES_HOME": str(home)}
        environment["TMPDIR"] = str(scratch)
        if self.install.import_paths:
            # A source install looks for its dependencies under the home, and we have already put them on the path.
            environment["HERMES_RUNTIME_DIR"] = str(scratch / "runtime")
        # -E and -P keep our PYTHONPATH and our own modules from shadowing Hermes'.
        argv = [*(() if online else without_network()), str(self.install.python), "-B", "-E", "-P", str(_LAUNCHER)]
        with tempfile.TemporaryFile(dir=scratch) as log:
            try:
                line = ask(argv, json.dumps(request).encode(), environment, scratch, log, self.seconds)
            except TimeoutError:
                hint = "Raise limits.probe_seconds in the settings if it is just slow."
                raise ProbeError(f"Hermes did not answer within {self.seconds:g} seconds.", hint) from None
            except OSError as error:
                raise ProbeError(f"{self.install.python} cannot be run: {error.strerror}.") from error
            if "answer" not in (reply := json_object(line)):
                log.seek(0)
                raise self._failure(reply, log.read().decode("utf-8", "replace"))
        # The mirror's path means nothing to the user, and would change a prompt's size.
        text = json.dumps(reply["answer"])
        return json.loads(
            text.replace(json.dumps(str(scratch / ".hermes"))[1:-1], json.dumps(str(self.home.root))[1:-1])
        )

    def _failure(self, reply: Mapping[str, str], log: str) -> ProbeError:
        reason = reply.get("error") or log.strip().rpartition("\n")[2] or "it stopped without a word"
        missing = reason.startswith("ModuleNotFoundError")
        hint = (
            f"Is {self.install.python} the Python that Hermes runs on? Name it with --hermes."
            if missing
            else _COMPAT_HINT
        )
        error = ProbeError(f"Hermes could not answer: {one_line(mask_secrets(plain_reason(reason)), 300)}", hint)
        error.add_note(mask_secrets(reply.get("traceback", "")))
        return error


def cache_entry(home: Home, script: str, facts: object, files: Iterable[Path]) -> Path:
    stamps = [(str(path), file_stamp(path)) for path in files]
    name = digest(json.dumps([facts, stamps], sort_keys=True), 32)
    return home.our_folder / "cache" / "probe" / f"{script}-{name}.json"


def cached_answer(entry: Path) -> str | None:
    with suppress(OSError, ValueError):
        saved_at, answer = _this_run.get(entry) or (entry.stat().st_mtime, read_cached(entry))
        if time.time() - saved_at < LIFETIME_S:
            return answer
    return None


def cache_answer(home: Home, entry: Path, answer: str, *, on_disk: bool) -> None:
    """Cache an answer.

    An answer that holds a secret is kept in memory only. A home that cannot be written just goes uncached.
    """
    _this_run[entry] = (time.time(), answer)
    for old in list(_this_run)[:-MOST_KEPT]:
        _this_run.pop(old, None)
    if on_disk and not _holds_secret(home, answer):
        with suppress(OSError):
            write_cached(entry, answer)
            for old in sorted(entry.parent.glob("*.json"), key=lambda path: path.stat().st_mtime)[:-MOST_KEPT]:
                old.unlink()


def _holds_secret(home: Home, answer: str) -> bool:
    text = "\n".join(dict.fromkeys(strings_in(json.loads(answer))))
    for name in (".env", "config.yaml", "auth.json"):
        with suppress(OSError):
            written = read_file(home.path / name).decode(errors="replace")
            if any(value in text for value in _CREDENTIAL.findall(written)):
                return True
    return bool(find_secrets(text))
