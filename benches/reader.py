#!/usr/bin/env python3
"""Measures reading and viewing a large recording, beside the JDK's `jfr view`.

    benches/reader.py [RECORDING] [--runs N]

Without a recording it makes one, which takes five minutes. Runs are interleaved, and medians are printed.
With JFRCONV set to async-profiler's converter, that is measured too.
"""

import argparse
import json
import os
import struct
import subprocess
import time
import urllib.parse
import urllib.request
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
JETLAG = os.environ.get("JETLAG_BINARY", str(ROOT / "target/release/jetlag"))
WORK = ROOT / "target/benches"
KINDS = ["cpu", "wall", "io", "alloc", "lock"]


@dataclass
class Cost:
    cpu_seconds: float
    wall_seconds: float
    peak_bytes: int


def measure(command: list[str], use: Callable[[str], None] | None = None) -> Cost:
    """Runs a command to its end or, for a server, until `use` has finished with its URL."""
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.PIPE if use else subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    if use and process.stdout:
        try:
            use(process.stdout.readline().decode().strip())
        finally:
            process.terminate()
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0 and not use:
        raise SystemExit(f"{command} failed")
    return Cost(usage.ru_utime + usage.ru_stime, time.perf_counter() - started, usage.ru_maxrss * 1024)


def view(url: str, route: str, **query: str) -> Any:
    with urllib.request.urlopen(f"{url}api/{route}?{urllib.parse.urlencode(query)}") as response:
        return json.load(response)


def show_every_kind(url: str) -> None:
    for kind in KINDS:
        view(url, "flame", kind=kind)


def first_tenth(recording: Path) -> Path:
    """The leading chunks that come nearest to a tenth of the file."""
    ends = [0]
    with recording.open("rb") as file:
        while header := os.pread(file.fileno(), 16, ends[-1]):
            ends.append(ends[-1] + struct.unpack(">q", header[8:])[0])
        part = WORK / "tenth.jfr"
        # Not through memory, since a child's peak includes ours.
        with part.open("wb") as copy:
            os.sendfile(copy.fileno(), file.fileno(), 0, min(ends[1:], key=lambda end: abs(end - ends[-1] / 10)))
    return part


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording", nargs="?", type=Path, default=WORK / "big.jfr")
    parser.add_argument("--runs", type=int, default=3)
    arguments = parser.parse_args()
    WORK.mkdir(parents=True, exist_ok=True)
    big, small = arguments.recording, WORK / "small.jfr"
    if "JETLAG_BINARY" not in os.environ:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    for file, seconds in [(big, "300"), (small, "2")]:
        if not file.exists():
            subprocess.run([ROOT / "scripts/big-recording", seconds, file], check=True)
    tenth = first_tenth(big)
    jfr = subprocess.check_output([ROOT / "scripts/jdk", "25"], text=True).strip() + "/bin/jfr"

    def serve(file: Path, use: Callable[[str], None]) -> Callable[[], Cost]:
        return lambda: measure([JETLAG, "open", "--no-browser", str(file)], use)

    cases: dict[str, tuple[Path, Callable[[], Cost]]] = {
        "jfr view hot-methods": (big, lambda: measure([jfr, "view", "hot-methods", str(big)])),
        "top": (big, lambda: measure([JETLAG, "top", str(big)])),
        "open: every kind loaded": (big, serve(big, lambda url: None)),
        "open: every kind's flame graph": (big, serve(big, show_every_kind)),
        "top, a tenth": (tenth, lambda: measure([JETLAG, "top", str(tenth)])),
        "open, a tenth": (tenth, serve(tenth, lambda url: None)),
        "top, a small file": (small, lambda: measure([JETLAG, "top", str(small)])),
    }
    if converter := os.environ.get("JFRCONV"):
        cases["jfrconv, collapsed"] = (big, lambda: measure([converter, "-o", "collapsed", str(big), str(WORK / "out.collapsed")]))

    rounds = [{name: run() for name, (_, run) in cases.items()} for _ in range(arguments.runs)]
    peer = median(each["jfr view hot-methods"].cpu_seconds for each in rounds)
    print(f"{'':32}{'file MB':>9}{'CPU s':>9}{'wall s':>9}{'peak MB':>9}{'jfr view / this':>17}")
    for name, (file, _) in cases.items():
        costs = [each[name] for each in rounds]
        cpu, wall = median(cost.cpu_seconds for cost in costs), median(cost.wall_seconds for cost in costs)
        peak, ratio = median(cost.peak_bytes for cost in costs), f"{peer / cpu:.1f}" if file == big else ""
        print(f"{name:32}{file.stat().st_size / 1e6:9.1f}{cpu:9.3f}{wall:9.3f}{peak / 1e6:9.0f}{ratio:>17}")


if __name__ == "__main__":
    main()
