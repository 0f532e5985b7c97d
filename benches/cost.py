#!/usr/bin/env python3
"""Measures what `jetlag record` costs the test bed's JVM, with the agent and the JDK's recorder both running.

    benches/cost.py [--rounds N]

It alternates periods with and without a recording, under steady load. Run it on a machine that is otherwise idle.
"""

import argparse
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev

import shop

WARM_UP_SECONDS = 90
SETTLING_SECONDS = 4
PERIOD_SECONDS = 8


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


def observe_recorded(service: shop.Shop, jetlag: str) -> Period:
    with tempfile.TemporaryDirectory() as folder:
        command = [jetlag, "record", "-d", "1h", "-o", f"{folder}/shop.jfr", str(service.pid)]
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as recorder:
            period = observe(service)
            recorder.terminate()
            messages = recorder.communicate()[1]
    if recorder.returncode != 0:
        raise SystemExit(messages)
    return period


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rounds", type=int, default=10)
    rounds: int = parser.parse_args().rounds
    jetlag = shop.jetlag_binary()
    # The heap is resident from the start, so that its growth does not count as the profiler's memory.
    with shop.serving("healthy", False, ["env", "JDK_JAVA_OPTIONS=-Xms512m -XX:+AlwaysPreTouch"]) as service:
        time.sleep(WARM_UP_SECONDS)
        plain, recorded, round_seconds = [observe(service)], [], []
        for _ in range(rounds + 1):
            start, before = time.monotonic(), cpu_seconds(service.pid)
            recorded.append(observe_recorded(service, jetlag))
            plain.append(observe(service))
            round_seconds.append(cpu_seconds(service.pid) - before - plain[-1].cores * (time.monotonic() - start))

    # Each period is set against the mean of its two neighbours, which cancels a steady drift.
    added = [
        period.seconds_a_request / mean([before.seconds_a_request, after.seconds_a_request]) - 1
        for before, period, after in zip(plain[1:], recorded[1:], plain[2:])
    ]
    cores, rate = mean(period.cores for period in plain), mean(period.requests_a_second for period in plain)
    print(f"Without Jetlag: {rate:.0f} requests a second on {cores:.2f} cores")
    print(f"CPU time a request while recording: {mean(added):+.1%} ± {stdev(added) / rounds ** 0.5:.1%}, or {mean(added) * cores:.1%} of a core")
    print(f"CPU time of a whole recording, start and end included: {round_seconds[0]:.1f} s the first, {mean(round_seconds[1:]):.1f} s a later one")
    print(f"Anonymous memory in the first recording: {(recorded[0].resident_bytes - plain[0].resident_bytes) / 1e6:+.0f} MB")


if __name__ == "__main__":
    main()
