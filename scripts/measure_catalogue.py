"""Time `sayonce warm --dry-run` on catalogues of growing size, and note its peak memory."""

import argparse
import os
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

EXAMPLE = Path(__file__).parent.parent / "examples" / "phone-menu.csv"


def write_catalogue(path: Path, rows: int) -> None:
    """Distinct Marathi sentences of eight words. One row in a hundred is a template."""
    said = EXAMPLE.read_text(encoding="utf-8").split()
    words = sorted({word for word in said if all("\u0900" <= char <= "\u0963" for char in word)})
    chance = random.Random(0)
    with path.open("w", encoding="utf-8") as file:
        file.write("id,text\n")
        for row in range(rows):
            chosen = chance.sample(words, 8)
            chosen[4] = chosen[4] if row % 100 else "{order}"
            file.write(f"row-{row},{' '.join(chosen)}.\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", type=int, nargs="*", default=[10_000, 100_000])
    for rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            write_catalogue(Path(folder, "catalogue.csv"), rows)
            began = time.monotonic()
            command = [sys.executable, "-m", "sayonce", "warm", "catalogue.csv", "--dry-run"]
            _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder).pid, 0)
            if status:
                sys.exit("The command failed.")
            elapsed, busy = time.monotonic() - began, usage.ru_utime + usage.ru_stime
            print(
                f"{rows:,} rows: {elapsed:.0f} s, {busy:.0f} s of CPU, {usage.ru_maxrss >> 10} MB", flush=True
            )


if __name__ == "__main__":
    main()
