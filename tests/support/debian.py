"""Outside programs that tests take from Debian."""

import fcntl
import os
import shutil
import subprocess
from functools import cache

from devtools.programs import TOOLS, MissingProgram, system_program

# An apt that no test started may hold the package database for a while.
_APT = ("apt-get", "-qq", "-y", "-o", "DPkg::Lock::Timeout=120")
_QUIETLY = {"DEBIAN_FRONTEND": "noninteractive"}


def debian_program(name, *packages):
    """The path of `name` on PATH. If it is missing, root under CI=true installs `packages` with apt-get.

    A developer's machine is never changed: there the calling test is skipped, with the command to run.
    """
    may_install = os.environ.get("CI") == "true" and os.geteuid() == 0 and shutil.which("apt-get")
    if may_install and (failure := _install(name, packages)):
        raise MissingProgram(f"No {name} is on PATH: {failure}")
    return system_program(name, *packages)


@cache
def _install(name, packages):
    TOOLS.mkdir(exist_ok=True)
    with (TOOLS / "apt.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # A program is on PATH before its installation has ended.
        if shutil.which(name):
            return None
        for step in (["update"], ["install", "--no-install-recommends", *packages]):
            result = subprocess.run([*_APT, *step], env=os.environ | _QUIETLY, capture_output=True, text=True)
            if result.returncode:
                return f"apt-get {step[0]} failed: {result.stderr.strip()[-300:]}"
    return None
