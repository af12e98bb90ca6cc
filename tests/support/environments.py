"""Python tools too heavy for the project's own environment, each in one of its own."""

import shutil
import sys

from devtools.programs import TOOLS, install_once


def environment(name, *requirements):
    """The `bin` folder of an environment that holds `requirements`, made once under .tools/.

    Pin them: the environment is made again only when they change. Skips the calling test if it cannot be had.
    """
    prefix = TOOLS / name
    install_once(prefix, _commands(prefix, requirements), "\n".join((sys.version, *requirements)))
    return prefix / "bin"


def frameworks_python():
    """A Python with Pipecat and LiveKit."""
    plugins = ("azure", "cartesia", "elevenlabs", "openai", "sarvam")
    requirements = (
        "pipecat-ai[azure,cartesia,elevenlabs,google,openai,sarvam]==1.15.0",
        "livekit-agents[codecs]==1.8.9",
        *(f"livekit-plugins-{name}==1.8.9" for name in plugins),
    )
    return environment("agent-frameworks", *requirements) / "python"


def _commands(prefix, requirements):
    """The Makefile puts uv beside this Python. Without it, pip does the same more slowly."""
    python = prefix / "bin" / "python"
    if uv := shutil.which("uv", path=f"{sys.prefix}/bin"):
        yield [sys.executable, "-m", "venv", "--without-pip", prefix]
        yield [uv, "pip", "install", "--quiet", "--python", python, *requirements]
    else:
        yield [sys.executable, "-m", "venv", prefix]
        yield [python, "-m", "pip", "install", "--quiet", "--disable-pip-version-check", *requirements]
