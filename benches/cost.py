#!/usr/bin/env python3
"""Measures what profiling costs the test bed's JVM: as the collector does it, as `jetlag record` does, and with async-profiler.

    benches/cost.py [--rounds N] [--only NAME...]     ASYNC_PROFILER_HOME adds async-profiler

It alternates short periods with and without each, under steady load. Run it on a machine that is otherwise idle.
"""

import argparse
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev

import shop

WARM_UP_SECONDS = 90
# The first attach has the JVM compile its code again.
FIRST_ATTACH_SECONDS = 60
SETTLING_SECONDS = 0.5
PERIOD_SECONDS = 2

Profiler = Callable[[int, Path], AbstractContextManager[None]]


@dataclass
class Period:
    cores: float
    requests_a_second: float
    resident_bytes: int

    @property
    def seconds_a_request(self) -> float:
        return self.cores / self.requests_a_second


def cpu_seconds(pid: int) -> float:
    # This is the id that clock_getcpuclockid gives on Linux. /proc counts only whole ticks.
    return time.clock_gettime(~pid << 3 | 2)


def observe(service: shop.Shop) -> Period:
    time.sleep(SETTLING_SECONDS)
    start, before = shop.now(), cpu_seconds(service.pid)
    time.sleep(PERIOD_SECONDS)
    used, requests = cpu_seconds(service.pid) - before, service.between(start, shop.now()).requests
    status = dict(line.split(":", 1) for line in Path(f"/proc/{service.pid}/status").read_text().splitlines())
    return Period(used / PERIOD_SECONDS, requests / PERIOD_SECONDS, int(status["RssAnon"].split()[0]) * 1024)


def output_of(*command: str | Path | int) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


@contextmanager
def collector(pid: int, folder: Path) -> Iterator[None]:
    """The agent alone, with the collector's options."""
    library, lease = output_of(shop.jetlag_binary(), "agent", folder).strip(), folder / "lease"
    lease.touch()
    jcmd = Path(f"/proc/{pid}/exe").resolve().with_name("jcmd")
    answer = output_of(jcmd, pid, "JVMTI.agent_load", library, f'"events=50,perf=off,recompile=on,lease=180s,folder={folder}"')
    if "return code: 0" not in answer:
        raise SystemExit(f"The agent did not start: {answer}")
    yield
    lease.unlink()
    while (folder / f"{pid}.status").read_text().startswith("running"):
        time.sleep(0.05)


@contextmanager
def record(pid: int, folder: Path) -> Iterator[None]:
    command = [shop.jetlag_binary(), "record", "-d", "1h", "-o", f"{folder}/shop.jfr", str(pid)]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as recorder:
        assert recorder.stderr
        first_line = recorder.stderr.readline()
        yield
        recorder.terminate()
        messages = recorder.communicate()[1]
    if recorder.returncode != 0:
        raise SystemExit(first_line + messages)


@contextmanager
def async_profiler(pid: int, folder: Path) -> Iterator[None]:
    """At the collector's rates. It never gives a signal back, so it gets two that the agent does not use."""
    asprof = Path(os.environ["ASYNC_PROFILER_HOME"]) / "bin/asprof"
    kinds = "-e cpu -i 10ms --wall 50ms --alloc 512k --lock 10us --signal 40/41".split()
    output_of(asprof, "start", *kinds, "-f", folder / "shop.jfr", pid)
    yield
    output_of(asprof, "stop", pid)


def main(profilers: dict[str, Profiler], rounds: int) -> None:
    added: dict[str, list[float]] = {name: [] for name in profilers}
    # The heap is resident from the start, so that its growth does not count as the profiler's memory.
    with shop.serving("healthy", False, ["env", "JDK_JAVA_OPTIONS=-Xms512m -XX:+AlwaysPreTouch"]) as service:
        time.sleep(WARM_UP_SECONDS)
        for name, profiler in profilers.items():
            before, cpu_before, began = observe(service), cpu_seconds(service.pid), time.monotonic()
            with tempfile.TemporaryDirectory() as folder, profiler(service.pid, Path(folder)):
                time.sleep(FIRST_ATTACH_SECONDS)
                memory = (observe(service).resident_bytes - before.resident_bytes) / 1e6
            extra = cpu_seconds(service.pid) - cpu_before - before.cores * (time.monotonic() - began)
            print(f"{name}, in its first minute: CPU time {extra:+.1f} s. Memory {memory:+.0f} MB", flush=True)
        plain = [observe(service)]
        for _ in range(rounds):
            for name, profiler in profilers.items():
                with tempfile.TemporaryDirectory() as folder, profiler(service.pid, Path(folder)):
                    period = observe(service)
                plain.append(observe(service))
                # Each period is set against the mean of its two neighbours, which cancels a steady drift.
                added[name].append(period.seconds_a_request / mean(each.seconds_a_request for each in plain[-2:]) - 1)

    cores, rate = mean(period.cores for period in plain), mean(period.requests_a_second for period in plain)
    print(f"Without a profiler: {rate:.0f} requests a second on {cores:.2f} cores")
    for name, shares in added.items():
        share, error = mean(shares), stdev(shares) / rounds**0.5
        print(f"{name}: CPU time a request {share:+.1%} ± {error:.1%}, or {share * cores:.1%} of a core")


if __name__ == "__main__":
    available: dict[str, Profiler] = {"collector": collector, "record": record}
    if "ASYNC_PROFILER_HOME" in os.environ:
        available["async-profiler"] = async_profiler
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=20)
    parser.add_argument("--only", nargs="+", choices=available, default=list(available))
    arguments = parser.parse_args()
    shop.jetlag_binary()
    main({name: available[name] for name in arguments.only}, arguments.rounds)
