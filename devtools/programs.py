"""Finding outside programs, and installing them on first use."""

import fcntl
import shutil
import subprocess
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

ROOT = Path(__file__).parents[1]
TOOLS = ROOT / ".tools"

_failed_installs: dict[Path, str] = {}


class ToolError(Exception):
    """A tool cannot do its work. The message says what to change."""


class MissingProgram(ToolError):
    """A program is not here, and could not be installed. A test that needs it is skipped."""


def system_program(name: str, *packages: str) -> str:
    """The path of `name`, which the user installs from Debian's `packages`."""
    if path := shutil.which(name) or shutil.which(name, path="/usr/sbin"):
        return path
    raise MissingProgram(f"This needs {name}. On Debian: apt-get install {' '.join(packages)}")


def program(name: str, package: str, fits: Callable[[str], bool] = lambda _: True) -> str:
    """The path of `name`: from PATH if `fits` accepts it, or else from conda-forge's `package`."""
    if (found := shutil.which(name)) and fits(found):
        return found
    prefix = TOOLS / package
    create = ["micromamba", "create", "-y", "-p", str(prefix), "--override-channels", "-c", "conda-forge"]
    try:
        install_once(prefix, [[*create, package]])
    except MissingProgram as error:
        raise MissingProgram(f"No suitable {name} is on PATH, nor could it be installed. {error}") from None
    if not (path := prefix / "bin" / name).exists():
        raise MissingProgram(f"No suitable {name} is on PATH, or in conda-forge's {package}.")
    return str(path)


def install_once(
    folder: Path,
    commands: Iterable[Sequence[str | Path]],
    version: str = "",
    *,
    stamp: Path | None = None,
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
) -> None:
    """Runs `commands` to make `folder` afresh, unless the `stamp` file says that it holds `version`.

    A failure is remembered, so that a hundred tests do not each wait for the same one.
    """
    if folder in _failed_installs:
        raise MissingProgram(_failed_installs[folder])
    stamp = stamp or folder / ".installed"
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / f"{folder.name}.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Another process may be installing it now.
        if folder.exists() and stamp.exists() and stamp.read_text() == version:
            return
        stamp.unlink(missing_ok=True)
        shutil.rmtree(folder, ignore_errors=True)
        for command in commands:
            if failure := _run(command, cwd, env):
                _failed_installs[folder] = failure
                raise MissingProgram(failure)
        stamp.write_text(version)


def _run(command: Sequence[str | Path], cwd: Path | None, env: Mapping[str, str] | None) -> str | None:
    """What went wrong, if anything did."""
    try:
        result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    except FileNotFoundError:
        return f"{command[0]} is not on PATH."
    if result.returncode:
        return f"`{' '.join(map(str, command))}` failed: {result.stderr.strip()[-300:]}"
    return None
