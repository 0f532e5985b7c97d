#!/usr/bin/env python3
"""Measures the agent's accuracy and cost, beside the JDK's recorder and async-profiler.

    benches/agent.py [accuracy] [stacks] [locks] [parked] [allocation] [overhead] [idle] [memory] [--jdk N]... [--pairs N]

async-profiler takes part where ASYNC_PROFILER_HOME names a build of it. Run this on a machine that is otherwise idle.
"""

import argparse
import json
import os
import random
import shutil
import subprocess
import tempfile
import time
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median, stdev

ROOT = Path(__file__).resolve().parent.parent
JETLAG = os.environ.get("JETLAG_BINARY", str(ROOT / "target/release/jetlag"))
PEER = os.environ.get("ASYNC_PROFILER_HOME")
EXACT = ["-XX:+UnlockDiagnosticVMOptions", "-XX:+DebugNonSafepoints"]

Stacks = list[tuple[list[str], int]]


@dataclass
class Bench:
    version: int
    home: Path
    folder: Path
    pairs: int

    @property
    def output(self) -> Path:
        return self.folder / "output"

    def compile(self, name: str) -> None:
        javac = [self.home / "bin/javac", "-XDignore.symbol.file", "-sourcepath", ROOT / "tests", "-d", self.folder]
        subprocess.run([*javac, ROOT / f"tests/workloads/{name}.java"], check=True)

    def java(self, options: list[str], *program: str) -> list[str]:
        shutil.rmtree(self.output, ignore_errors=True)
        self.output.mkdir()
        return [str(self.home / "bin/java"), *options, "-cp", str(self.folder), *program]

    def profilers(self, interval: str, wall: bool) -> dict[str, list[str]]:
        """Each profiler's JVM options. All write to `output`."""
        agent = f"-agentpath:{self.folder}/libjetlag-agent.so=interval={interval},wall={'50ms' if wall else 'off'}"
        options = {
            "agent": [f"{agent},folder={self.output}"],
            "agent, timers": [f"{agent},perf=off,folder={self.output}"],
            "JFR": [*EXACT, f"-XX:StartFlightRecording=settings=profile,filename={self.output}/all.jfr"],
        }
        if PEER:
            settings = f"start,event=cpu,interval={interval},{'wall=50ms,' if wall else ''}jstackdepth=4096,quiet"
            options["async-profiler"] = [f"-agentpath:{PEER}/lib/libasyncProfiler.so={settings},file={self.output}/all.jfr"]
        return options

    def stacks(self, *flags: str) -> Stacks:
        lines = subprocess.check_output([JETLAG, "export", "--format", "collapsed", *flags, self.output], text=True)
        return [(stack.split(";"), int(weight)) for stack, weight in (line.rsplit(" ", 1) for line in lines.splitlines())]

    def compiling(self, options: list[str], seconds: int) -> list[str]:
        sources = self.folder / "sources"
        if not sources.exists():
            self.compile("Compile")
            with zipfile.ZipFile(self.home / "lib/src.zip") as archive:
                modules = ("jdk.compiler/", "java.net.http/", "java.xml/")
                archive.extractall(sources, [name for name in archive.namelist() if name.startswith(modules)])
        return self.java(options, "Compile", str(seconds), str(sources), str(self.folder))


def usage_of(command: list[str]) -> tuple[float, int]:
    """Its CPU seconds, and its peak of resident bytes."""
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL).pid, 0)
    if status != 0:
        raise SystemExit(f"{command} failed")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024


def accuracy(bench: Bench) -> None:
    bench.compile("Truth")
    for name, options in bench.profilers("2ms", wall=True).items():
        command = bench.java(options, "Truth", "24" if "timers" in name else "8")
        truth: dict[str, int] = json.loads(subprocess.check_output(command, text=True).splitlines()[-1])
        stacks = bench.stacks("--thread", "^worker$")
        found = {phase: sum(weight for frames, weight in stacks if phase in frames) for phase in truth}
        error = sum(abs(truth[phase] / sum(truth.values()) - found[phase] / sum(found.values())) for phase in truth) / 2
        right = sum(min(found[phase], truth[phase]) for phase in truth) / sum(truth.values())
        print(f"  {name:16}error {error:6.2%}, under the right phase {right:6.2%}")


def stacks(bench: Bench) -> None:
    if bench.version < 17:
        return
    subprocess.run(bench.compiling(bench.profilers("2ms", wall=True)["agent"], 20), check=True)
    samples = bench.stacks("--count", "--view", "machine")
    total = sum(count for _, count in samples)
    broken = sum(count for frames, count in samples if frames[0].startswith(("[broken", "[not sampled", "[truncated")))
    print(f"  {broken} of {total} samples have no whole stack: {broken / total:.3%}")


def weight_of(stacks: Stacks, method: str) -> int:
    return sum(weight for frames, weight in stacks if f"workloads.{method}" in frames)


def locks(bench: Bench) -> None:
    bench.compile("Contention")
    for threads in ["platform", "virtual"] if bench.version >= 21 else ["platform"]:
        command = bench.java(bench.profilers("10ms", wall=True)["agent"], "workloads.Contention", "30", threads)
        truth: dict[str, int] = json.loads(subprocess.check_output(command, text=True))
        stacks = bench.stacks("--kind", "lock")
        for lock, method in [("monitor", "post"), ("ReentrantLock", "refresh")]:
            error = weight_of(stacks, f"Contention.{method}") / truth[method] - 1
            print(f"  {threads:9}{lock:14}{error:+6.1%} of {truth[method] / 1e9:.1f} s")


def parked(bench: Bench) -> None:
    """The agent's two threads do all the work for threads that do not run."""
    bench.compile("VirtualWaits")
    command = bench.java(["-XX:+EnableDynamicAgentLoading", "-Dthreads=100000"], "workloads.VirtualWaits")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as java:

        def own_nanos() -> int:
            own = [task for task in Path(f"/proc/{java.pid}/task").iterdir() if "jetlag" in (task / "comm").read_text()]
            return sum(int((task / "schedstat").read_text().split()[0]) for task in own)

        assert java.stdout and java.stdout.readline() and java.stdout.readline() == "ready\n"
        record = [JETLAG, "record", "--jdk-events", "off", "-d", "23s", "-o", str(bench.output / "all.jfr"), str(java.pid)]
        with subprocess.Popen(record, stderr=subprocess.DEVNULL):
            time.sleep(2)
            before = own_nanos()
            time.sleep(20)
            print(f"  {(own_nanos() - before) / 20e9:.2%} of a core")
    stacks = bench.stacks("--kind", "wall", "--idle")
    for method, threads in [("sleep", 75_000), ("join", 25_000), ("read", 100)]:
        error = weight_of(stacks, f"VirtualWaits.{method}") / weight_of(stacks, "Resident.main") / threads - 1
        print(f"  {method:6}{error:+6.1%} of {threads} threads")


def allocation(bench: Bench) -> None:
    mebibytes, methods = 10_000, ["tiny", "small", "medium", "large", "huge", "giant"]
    bench.compile("Sizes")
    for collector in ["G1", "Parallel"]:
        options = ["-Xmx256m", f"-XX:+Use{collector}GC", *bench.profilers("10ms", wall=True)["agent"]]
        subprocess.run(bench.java(options, "workloads.Sizes", str(mebibytes)), check=True)
        stacks = bench.stacks("--kind", "alloc")
        found = [weight_of(stacks, f"Sizes.{method}") for method in methods]
        worst = max(abs(each / sum(found) - 1 / len(methods)) for each in found)
        error = sum(found) / len(methods) / (mebibytes << 20) - 1
        print(f"  {collector:9}the total {error:+6.1%}, the worst share {worst * 100:.1f} points off")


def overhead(bench: Bench) -> None:
    bench.compile("Orders")
    profilers = {"none": [], **bench.profilers("10ms", wall=True)}
    del profilers["agent, timers"]
    seconds: dict[str, list[float]] = {name: [] for name in profilers}
    for _ in range(bench.pairs):
        for name in random.sample(list(profilers), len(profilers)):
            options = ["-Xms256m", "-Xmx256m", *profilers[name]]
            seconds[name].append(usage_of(bench.java(options, "workloads.Orders", "10000", "20"))[0])
    for name, times in seconds.items():
        extra = [profiled / plain - 1 for profiled, plain in zip(times, seconds["none"])]
        error = stdev(extra) / len(extra) ** 0.5
        print(f"  {name:16}{median(times):6.2f} s, median {median(extra):+6.2%}, mean {mean(extra):+6.2%} ± {error:.2%}")


def idle(bench: Bench) -> None:
    """Attaches the agent alone, and then as `jetlag record` does, to a JVM with 2,000 idle threads."""
    bench.compile("Orders")
    command = bench.java(["-XX:+EnableDynamicAgentLoading"], "workloads.Orders", "0", "2000")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1) as java:

        def longest_pause() -> float:
            assert java.stdin and java.stdout
            java.stdin.write("\n")
            return float(java.stdout.readline())

        def observe(name: str, start: Callable[[], object]) -> None:
            longest_pause()
            start()
            time.sleep(5)
            pause, before = longest_pause(), ticks()
            time.sleep(20)
            resident = int(Path(f"/proc/{java.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")
            share = (ticks() - before) / os.sysconf("SC_CLK_TCK") / 20
            print(f"  {name:16}{share:6.2%} of a core, {resident / 1e6:5.0f} MB, longest pause at its start {pause:5.1f} ms")

        def ticks() -> int:
            return sum(map(int, Path(f"/proc/{java.pid}/stat").read_text().rsplit(") ")[1].split()[11:13]))

        assert java.stdout and java.stdout.readline() == "ready\n"
        load = ["JVMTI.agent_load", f"{bench.folder}/libjetlag-agent.so", f'"duration=26s,folder={bench.output}"']
        record = [JETLAG, "record", "--engine", "agent", "-d", "27s", "-o", str(bench.output / "all.jfr"), str(java.pid)]
        observe("none", lambda: None)
        observe("agent", lambda: subprocess.check_output([bench.home / "bin/jcmd", str(java.pid), *load]))
        time.sleep(2)
        observe("agent and JFR", lambda: subprocess.Popen(record, stderr=subprocess.DEVNULL))
        time.sleep(5)


def memory(bench: Bench) -> None:
    # The heap is resident from the start and the optimising compiler is off, since both vary by more than we add.
    steady = ["-Xms1g", "-Xmx1g", "-XX:+AlwaysPreTouch", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1"]
    profilers = {"none": [], **bench.profilers("10ms", wall=True)}
    del profilers["agent, timers"]
    peaks = {name: usage_of(bench.compiling([*steady, *options], 40))[1] for name, options in profilers.items()}
    for name, peak in peaks.items():
        print(f"  {name:16}{(peak - peaks['none']) / 1e6:+6.1f} MB at the peak")


def main() -> None:
    # Each with the JDKs that it runs on by default.
    parts: dict[str, tuple[Callable[[Bench], None], list[int]]] = {
        "accuracy": (accuracy, [8, 11, 17, 21, 25]),
        "stacks": (stacks, [17, 21, 25]),
        "locks": (locks, [8, 21, 25]),
        "parked": (parked, [21, 25]),
        "allocation": (allocation, [11, 17, 21, 25]),
        "overhead": (overhead, [21]),
        "idle": (idle, [21]),
        "memory": (memory, [21]),
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=list(parts))
    parser.add_argument("--jdk", type=int, action="append")
    parser.add_argument("--pairs", type=int, default=10)
    arguments = parser.parse_args()
    if "JETLAG_BINARY" not in os.environ:
        subprocess.run(["cargo", "build", "--release"], cwd=ROOT, check=True)
    for name in arguments.parts:
        measure, versions = parts[name]
        for version in arguments.jdk or versions:
            print(f"{name}, JDK {version}", flush=True)
            home = Path(subprocess.check_output([ROOT / "scripts/jdk", str(version)], text=True).strip())
            with tempfile.TemporaryDirectory() as folder:
                subprocess.check_output([JETLAG, "agent", folder])
                measure(Bench(version, home, Path(folder), arguments.pairs))


if __name__ == "__main__":
    main()
