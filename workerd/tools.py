"""Node, wrangler and the Workers SDK, each installed on first use."""

import os
import shutil
import subprocess
import sys
import tomllib
from functools import cache
from pathlib import Path

from devtools.programs import ROOT, TOOLS, ToolError, install_once, program
from sayonce_edge.remote.settings import Misconfigured, Settings

HERE = Path(__file__).parent
_OLDEST_NODE = (22, 19)
_SDK = "workers-runtime-sdk==1.9.5"
_NO_CALLS_HOME = {
    "WRANGLER_SEND_METRICS": "false",
    "WRANGLER_SEND_ERROR_REPORTS": "false",
    "WRANGLER_HIDE_BANNER": "true",  # The banner looks for updates.
    "WRANGLER_NO_SKILLS_UPDATE_PROMPTS": "true",
    "WRANGLER_WRITE_LOGS": "false",
    "DO_NOT_TRACK": "1",
    "NPM_CONFIG_UPDATE_NOTIFIER": "false",
}


def _is_recent(node: str) -> bool:
    version = subprocess.run([node, "--version"], capture_output=True, text=True, check=True).stdout
    return tuple(map(int, version.lstrip("v").split(".")[:2])) >= _OLDEST_NODE


@cache
def environment() -> dict[str, str]:
    """For a process that runs `node`, once everything it needs is in place."""
    node = Path(program("node", "nodejs", fits=_is_recent))
    variables = os.environ | _NO_CALLS_HOME | {"PATH": f"{node.parent}{os.pathsep}{os.environ['PATH']}"}
    npm = ["npm", "install", "--no-package-lock", "--no-audit", "--no-fund", "--ignore-scripts"]
    install_once(
        HERE / "node_modules",
        [npm],
        (HERE / "package.json").read_text(),
        stamp=TOOLS / "npm.installed",
        cwd=HERE,
        env=variables,
    )
    # Only the SDK: pywrangler would vendor the origin's dependencies too. This folder is uploaded whole, so
    # its stamp is kept outside it.
    target = ROOT / "python_modules"
    pip = [sys.executable, "-m", "pip", "install", "--disable-pip-version-check", "--no-compile", "--no-deps"]
    pip += ["--python-version", "3.14", "--only-binary", ":all:", "--target", str(target), _SDK]
    install_once(target, [pip], _SDK, stamp=TOOLS / "workers-sdk.installed")
    return variables


def wrangler(*arguments: str, quiet: bool = False) -> "subprocess.CompletedProcess[str]":
    command = ["node", str(HERE / "node_modules/wrangler/bin/wrangler.js"), *arguments]
    return subprocess.run(command, cwd=ROOT, env=environment(), capture_output=quiet, text=True, check=False)


def bundle(folder: Path) -> str:
    """Fills `folder` with what a deploy would upload, and gives wrangler's report."""
    shutil.rmtree(folder, ignore_errors=True)
    result = wrangler("deploy", "--dry-run", "--outdir", str(folder), quiet=True)
    if result.returncode:
        raise ToolError(f"wrangler could not bundle the Worker:\n{result.stdout}{result.stderr}")
    (folder / "README.md").unlink(missing_ok=True)
    return result.stdout


def deploy() -> int:
    """Secrets cannot be read back, so only the variables are checked first."""
    variables = tomllib.loads((ROOT / "wrangler.toml").read_text())["vars"]
    unseen = dict.fromkeys(("SAYONCE_SECRET", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), "x" * 32)
    try:
        Settings.read(unseen | variables)
    except Misconfigured as error:
        raise ToolError(f"Fill in [vars] in wrangler.toml. {error}") from None
    return wrangler("deploy").returncode
