#!/usr/bin/env python3
"""Measures how often `jetlag diff --fail-above 3` is right on real programs, with about 3,000 samples a run.

    benches/gate.py [--folder DIR] [--jvms N] [--runs N...] [PROGRAM...]

Each program of benches/gate has a method, `planted`, that is sized to hold a fifth of its time. The column `Share` says
what it really held. A JVM warms up, and then runs the program as it is, with a quarter more work in that method, and
with half the work, each on a thread of its own. The two sides of a comparison never share a JVM. The programs take
turns on the last three JDKs of JETLAG_JDKS.

Recordings are kept in the folder and used again. It needs JDK 17 or later, Jackson in /usr/share/java, and `perf_event`.
"""

import argparse
import itertools
import json
import os
import re
import subprocess
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
JETLAG = os.environ.get("JETLAG_BINARY", str(ROOT / "target/release/jetlag"))
SOURCES = ROOT / "benches/gate"
JACKSON = [f"/usr/share/java/jackson-{part}.jar" for part in ("core", "databind", "annotations")]
VERSIONS = {"slower": 125, "same": 100, "faster": 50}
GATE_FAILED = 3
SHARE = 0.2
RUN_NS = 3e9


def profile(recording: Path, java: list[Any]) -> str:
    """Returns what the program printed."""
    command = [JETLAG, "record", "--engine", "agent", "--interval", "1ms", "-o", recording, "--", *java]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def weights(program: str, thread: str, recordings: list[Path]) -> tuple[int, int]:
    """The CPU time of `planted` and of the whole thread, in nanoseconds."""
    top = json.loads(subprocess.check_output([JETLAG, "top", "--json", "--thread", f"^{thread}", *recordings]))
    return sum(row["total"] for row in top["rows"] if row["name"] == f"gate.{program}.planted"), top["total"]


def calibrate(folder: Path, program: str, java: list[Any]) -> str:
    """The size and the rounds. They come from profiles of steady runs, since the JIT compiles a mix of sizes otherwise."""
    size, rounds = 100, 0
    for attempt in range(2):
        trial = folder / program / f"trial-{attempt}.jfr"
        (done,) = re.findall(r"^rounds (\d+)$", profile(trial, [*java, str(size)]), re.MULTILINE)
        planted, whole = weights(program, "trial", [trial])
        rest = whole - planted
        # A multiple of four, so that a quarter more is exact.
        size = 4 * max(1, round(size * rest / planted * SHARE / (1 - SHARE) / 4))
        rounds = round(int(done) * RUN_NS * (1 - SHARE) / rest)
    return f"{size} {rounds}"


def record(folder: Path, program: str, jdk: Path, jvm: int) -> None:
    classes, sizes = folder / program, folder / f"{program}.sizes"
    path = ":".join([str(classes), *JACKSON])
    java = [jdk / "bin/java", "-Xmx256m", "-cp", path, "gate.Program", program]
    if not sizes.exists():
        classes.mkdir(parents=True, exist_ok=True)
        sources = [SOURCES / f"{name}.java" for name in ("Program", program)]
        subprocess.check_call([jdk / "bin/javac", "-cp", path, "-d", classes, *sources])
        sizes.write_text(calibrate(folder, program, java))
    recording = folder / f"{program}-{jvm}.jfr"
    if not recording.exists():
        versions = [f"{version}-{jvm}={percent}" for version, percent in VERSIONS.items()]
        # No version always has the place just after the warm-up.
        turn = jvm % len(versions)
        profile(recording, [*java, *sizes.read_text().split(), *versions[turn:], *versions[:turn]])


def share(folder: Path, program: str, jvms: int) -> str:
    planted, whole = weights(program, "same", [folder / f"{program}-{jvm}.jfr" for jvm in range(jvms)])
    return f"{planted / whole:.1%}"


def compare(folder: Path, program: str, before: tuple[int, ...], after: tuple[int, ...], version: str) -> Any:
    threads = [f"same-{jvm}" for jvm in before] + [f"{version}-{jvm}" for jvm in after]
    earlier, later = ([folder / f"{program}-{jvm}.jfr" for jvm in side] for side in (before, after))
    sides = [*earlier, *later] if len(before) == 1 else ["--before", *earlier, "--after", *later]
    options = ["--fail-above", "3", "--json", "--thread", f"^({'|'.join(threads)})$"]
    result = subprocess.run([JETLAG, "diff", *options, *sides], capture_output=True, text=True)
    if result.returncode not in (0, GATE_FAILED):
        raise SystemExit(result.stderr)
    return json.loads(result.stdout)


def counts(folder: Path, program: str, jvms: int, runs: int) -> list[int]:
    """The pairs, and for each version how many named the slower method, or else failed."""
    sides = list(itertools.combinations(range(jvms), runs))
    pairs = [(before, after) for before in sides for after in sides if not set(before) & set(after)]
    found = [len(pairs)]
    for version in VERSIONS:
        gates = [compare(folder, program, *pair, version)["gate"] for pair in pairs]
        blamed = [[each["name"] for each in gate["regressions"]] for gate in gates]
        found.append(sum(f"gate.{program}.planted" in names if version == "slower" else bool(names) for names in blamed))
    return found


def show(name: str, held: str, found: list[int]) -> None:
    pairs, *each = found
    print(f"{name:10}{held:>6}{pairs:6}", *(f"{count:8} {count / pairs:6.1%}" for count in each), flush=True)


def main() -> None:
    everything = [source.stem for source in sorted(SOURCES.glob("*.java")) if source.stem != "Program"]
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--folder", type=Path, default=ROOT / "target/benches/gate")
    parser.add_argument("--jvms", type=int, default=6, help="for each program")
    parser.add_argument("--runs", type=int, nargs="*", default=[1, 3], help="on each side")
    parser.add_argument("programs", nargs="*", default=everything)
    options = parser.parse_args()
    homes = map(Path, os.environ["JETLAG_JDKS"].split(":")[-3:])
    jdks = dict(zip(everything, itertools.cycle(homes)))
    for jvm, program in itertools.product(range(options.jvms), options.programs):
        record(options.folder, program, jdks[program], jvm)
    for runs in options.runs:
        print(f"\n{runs} a side   Share Pairs    Slower: named     Same: failed   Faster: failed")
        rows = [counts(options.folder, program, options.jvms, runs) for program in options.programs]
        for program, row in zip(options.programs, rows):
            show(program, share(options.folder, program, options.jvms), row)
        show("All", "", [sum(column) for column in zip(*rows)])


if __name__ == "__main__":
    main()
