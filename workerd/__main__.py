"""The commands behind `make worker`, `make bundle-worker` and `make deploy-worker`."""

import argparse
import asyncio
import secrets
import shlex
import signal
import sys

from devtools.processes import sayonce
from devtools.programs import ROOT, ToolError
from workerd.runtime import check_free, running
from workerd.stack import stack
from workerd.tools import bundle, deploy, wrangler

_WELCOME = """
The Worker is listening on {url}, in front of an origin and MinIO. Ctrl-C stops all three.

  export SAYONCE_KEY={key}
  curl {url}/v1/speech -H "Authorization: Bearer $SAYONCE_KEY" \\
    -d '{{"text": "नमस्कार!", "voice": "marathi"}}' -D - -o hello.mp3
  .venv/bin/sayonce check {url}

To make other keys, or to run any command that works on the store:

  source {folder}/env
  .venv/bin/sayonce keys create --role public --config {folder}/sayonce.toml
"""


async def serve(port: int) -> None:
    check_free(port)
    stop = asyncio.Event()
    async with (
        stack(secrets.token_hex(32), {}) as behind,
        running(behind.bundle, behind.variables, port=port, echo=print) as worker,
    ):
        made = await sayonce("keys", "create", "--role", "admin", cwd=behind.folder, env=behind.variables)
        if made.code:
            raise ToolError(made.err)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        exports = (f"export {name}={shlex.quote(value)}\n" for name, value in behind.variables.items())
        (behind.folder / "env").write_text("".join(exports))
        print(_WELCOME.format(url=worker.url, key=made.out.strip(), folder=behind.folder), flush=True)
        await stop.wait()


def main() -> int:
    if sys.argv[1:2] == ["wrangler"]:
        return wrangler(*sys.argv[2:]).returncode
    parser = argparse.ArgumentParser(prog="python -m workerd")
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("serve", help="run the Worker here").add_argument("--port", type=int, default=8787)
    commands.add_parser("bundle", help="write what a deploy would upload to dist/worker")
    commands.add_parser("deploy", help="deploy to Cloudflare")
    commands.add_parser("wrangler", help="run the pinned wrangler with the arguments that follow")
    arguments = parser.parse_args()
    if arguments.command == "deploy":
        return deploy()
    if arguments.command == "bundle":
        print(bundle(ROOT / "dist/worker"))
    else:
        asyncio.run(serve(arguments.port))
    return 0


try:
    sys.exit(main())
except ToolError as error:
    sys.exit(str(error))
