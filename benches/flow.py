#!/usr/bin/env python3
"""Measures the cost of a traced call beside JDK 25's `jdk.MethodTrace`, and the views of a million calls.

    benches/flow.py [--runs N]

It uses the JDKs in JETLAG_JDKS, oldest first. Runs are interleaved, and medians are printed.
"""

import argparse
import os
import random
import subprocess
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from reader import JETLAG, ROOT, WORK, measure, view

TRACED = "workloads.traced.Calls$Traced"
CLASSES, RECORDING = WORK / "flow-classes", WORK / "flow.jfr"
TIMED_CALLS, VIEWED_CALLS, VIEWPORTS = 5_000_000, 1_000_000, 200


def calls(jdk: Path, shape: str, count: int, *options: str) -> list[str]:
    return [str(jdk / "bin/java"), *options, "-cp", str(CLASSES), "workloads.traced.Calls", shape, str(count)]


def traced(command: list[str], budget: int) -> list[str]:
    return [JETLAG, "record", "-o", str(RECORDING), "--trace", TRACED, "--trace-budget", str(budget), "--", *command]


def cost(command: list[str]) -> float:
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return float(output.split("cost ")[1].split()[0])


def compare_tracers(jdk: Path, runs: int) -> None:
    release = (jdk / "release").read_text() if (jdk / "release").exists() else ""
    plain = calls(jdk, "flat", TIMED_CALLS)
    commands = {"not traced": plain, "recorded": traced(plain, 2 * TIMED_CALLS), "past the budget": traced(plain, 0)}
    if 'JAVA_VERSION="25' in release:
        settings = f"filename={RECORDING},method-trace={TRACED},jdk.MethodTrace#stackTrace=false"
        commands["jdk.MethodTrace"] = calls(jdk, "flat", TIMED_CALLS, f"-XX:StartFlightRecording:{settings}")
    costs = defaultdict(list)
    for _ in range(runs):
        for name, command in commands.items():
            costs[name].append(cost(command))
    medians = {name: median(each) for name, each in costs.items()}
    print(f"{jdk}: " + ", ".join(f"{name} {nanos:.0f} ns" for name, nanos in medians.items()))
    if "jdk.MethodTrace" in medians:
        print(f"  recorded / jdk.MethodTrace: {medians['recorded'] / medians['jdk.MethodTrace']:.2f}")


def time_views(url: str, times: dict[str, list[float]]) -> None:
    def timed(name: str, route: str, **query: object) -> dict:
        started = time.perf_counter()
        answer = view(url, route, **{key: str(value) for key, value in query.items()})
        times[name].append(1e3 * (time.perf_counter() - started))
        return answer

    stripes = timed("index", "flow/viewport")["lanes"][0]["stripes"]
    timed("detection", "flow/viewport", fold="true")
    timed("statistics", "flow", limit=100)
    timed("invocation", "flow/call", call=stripes[0]["call"])
    first, last = stripes[0]["start_ns"], max(stripe["start_ns"] + stripe["duration_ns"] for stripe in stripes)
    chance = random.Random(1)
    for _ in range(VIEWPORTS):
        length = int((last - first) / 10 ** chance.uniform(0, 5))
        start = chance.randint(first, last - length)
        fold = chance.choice(["true", "false"])
        timed("viewport", "flow/viewport", zoom_from=f"{start}ns", zoom_to=f"{start + length}ns", pixels=1000, fold=fold)


def compare_shapes(jdk: Path, runs: int) -> None:
    for shape in ["flat", "loops", "tree", "random"]:
        cost(traced(calls(jdk, shape, VIEWED_CALLS), 2 * VIEWED_CALLS))
        times: dict[str, list[float]] = defaultdict(list)
        for _ in range(runs):
            measure([JETLAG, "open", "--no-browser", str(RECORDING)], lambda url: time_views(url, times))
        medians = ", ".join(f"{name} {median(each):.0f} ms" for name, each in times.items())
        print(f"{shape}: {medians}, slowest viewport {max(times['viewport']):.0f} ms, {RECORDING.stat().st_size >> 20} MiB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3)
    runs = parser.parse_args().runs
    if "JETLAG_JDKS" not in os.environ:
        raise SystemExit("Set JETLAG_JDKS to the homes of JDKs, joined by colons. scripts/jdk fetches one.")
    jdks = [Path(home) for home in os.environ["JETLAG_JDKS"].split(":")]
    CLASSES.mkdir(parents=True, exist_ok=True)
    subprocess.run([jdks[0] / "bin/javac", "-d", CLASSES, ROOT / "tests/workloads/traced/Calls.java"], check=True)
    for jdk in jdks:
        compare_tracers(jdk, runs)
    compare_shapes(jdks[-1], runs)


if __name__ == "__main__":
    main()
