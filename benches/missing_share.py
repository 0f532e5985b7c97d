#!/usr/bin/env python3
"""Compares `jetlag fidelity`'s estimate of what the JDK's recorder misses with the truth, on Truth.java.

    benches/missing_share.py [--seconds N] [JDK...]

Each JDK is recorded with its `profile` settings, from launch and by attaching part way. The truth is one minus
the worker's samples over its CPU time during the recording, which Linux reports. Fails past 5 points.
"""

import argparse
import bisect
import json
import os
import subprocess
import tempfile
import threading
import time
from datetime import datetime
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
JETLAG = os.environ.get("JETLAG_BINARY", str(ROOT / "target/release/jetlag"))
SECONDS_BEFORE_ATTACH = 6
TARGET_POINTS = 5

# Unix time, and each thread's CPU nanoseconds by then.
Reading = tuple[float, dict[str, int]]


def watch(java: subprocess.Popen[bytes], readings: list[Reading]) -> None:
    used: dict[str, int] = {}
    while java.poll() is None:
        try:
            for task in Path(f"/proc/{java.pid}/task").iterdir():
                used[task.name] = int((task / "schedstat").read_text().split()[0])
        except OSError:
            continue  # A thread has just ended.
        readings.append((time.time(), dict(used)))
        time.sleep(0.02)


def view(*arguments: str | Path) -> Any:
    return json.loads(subprocess.check_output([JETLAG, *arguments, "--json"]))


def run(home: Path, folder: Path, seconds: int, attaches: bool) -> tuple[float, float]:
    """The true missing share, and the estimate."""
    recording = folder / f"{attaches}.jfr"
    options = ["settings=profile", f"filename={recording}"]
    flags = [] if attaches else ["-XX:StartFlightRecording=" + ",".join(options)]
    lasts = seconds + (SECONDS_BEFORE_ATTACH + 6 if attaches else 0)
    java = subprocess.Popen([home / "bin/java", *flags, "-cp", folder, "Truth", str(lasts)], stdout=subprocess.DEVNULL)
    readings: list[Reading] = []
    watcher = threading.Thread(target=watch, args=(java, readings))
    watcher.start()
    if attaches:
        time.sleep(SECONDS_BEFORE_ATTACH)
        subprocess.check_output([home / "bin/jcmd", str(java.pid), "JFR.start", *options, f"duration={seconds}s"])
    watcher.join()

    top, final = view("top", "--thread", "^worker$", recording), readings[-1][1]
    worker = max(final, key=lambda task: final[task])

    def used_by(instant: str) -> int:
        position = bisect.bisect([when for when, _ in readings], datetime.fromisoformat(instant).timestamp())
        return readings[max(position - 1, 0)][1].get(worker, 0)

    truth = 1 - top["total"] / (used_by(top["to"]) - used_by(top["from"]))
    return max(truth, 0), view("fidelity", recording)["missing_share"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("jdks", nargs="*", default=["8", "11", "17", "21", "25"], metavar="JDK")
    parser.add_argument("--seconds", type=int, default=15)
    arguments = parser.parse_args()
    if "JETLAG_BINARY" not in os.environ:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    print(f"{'JDK':4}{'':10}{'truth':>8}{'estimate':>10}{'points off':>12}")
    worst = 0.0
    for version in arguments.jdks:
        home = Path(subprocess.check_output([ROOT / "scripts/jdk", version], text=True).strip())
        with tempfile.TemporaryDirectory() as folder:
            subprocess.run([home / "bin/javac", "-d", folder, ROOT / "tests/workloads/Truth.java"], check=True)
            for name, attaches in [("launched", False), ("attached", True)]:
                truth, estimate = run(home, Path(folder), arguments.seconds, attaches)
                worst = max(worst, abs(estimate - truth) * 100)
                print(f"{version:4}{name:10}{truth:8.1%}{estimate:10.1%}{(estimate - truth) * 100:+12.1f}", flush=True)
    if worst > TARGET_POINTS:
        raise SystemExit(f"The estimate was {worst:.1f} points off, and the target is {TARGET_POINTS}.")


if __name__ == "__main__":
    main()
