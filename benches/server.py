#!/usr/bin/env python3
"""Measures the server on real 15 s batches of Compile.java, which it sends again and again under other times.

    benches/server.py [ingest] [query] [--shards 1|2]... [--minutes N] [--services N] [--pods N] [--dense-hours N] [--runs N]

`ingest` sends ten minutes of 200 JVMs to a server on one core. `query` fills a week of ten Pods and times flame graphs.
Only the last --dense-hours, and the hours in which a range begins, get a batch every 15 s. Any other stretch gets each
recorded batch once, which gives its rollup the same rows. With --dense-hours 168 nothing is thinned.

With --shards, each part also runs on a ClickHouse of so many, which `query` fills with `jetlag copy-store`.
"""

import argparse
import subprocess
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import datetime, timezone
from pathlib import Path
from statistics import median

from reader import JETLAG, KINDS
from replay import BATCH_NANOS, SECOND, Batch, Server, fresh_folder, record_batches
from shards import ClickHouse

MINUTE, HOUR, DAY = 60 * SECOND, 3_600 * SECOND, 86_400 * SECOND
RETENTION = "--retention=10d"


def instant(nanos: int) -> str:
    return datetime.fromtimestamp(nanos / SECOND, timezone.utc).isoformat()


def embedded(folder: Path) -> list[str]:
    return [f"--data-dir={folder}", "--disk-budget=100GiB"]


@contextmanager
def serve(folder: Path, shards: int, launcher: tuple[str, ...] = ()) -> Iterator[tuple[Server, ClickHouse | None]]:
    """No shards is the embedded store."""
    if shards:
        with ClickHouse(folder, shards) as clickhouse, Server(RETENTION, *clickhouse.options, launcher=launcher) as server:
            yield server, clickhouse
    else:
        with Server(RETENTION, *embedded(folder), launcher=launcher) as server:
            yield server, None


def store_name(shards: int) -> str:
    return ["embedded", "ClickHouse on one node", "ClickHouse on two shards"][shards]


def send_all(server: Server, batches: list[Batch], starts: list[int], services: int, pods: int) -> list[Batch]:
    """Returns what was sent. Each JVM goes round the batches from another one."""
    jvms = [(service, pod) for service in range(services) for pod in range(pods)]
    jobs = [(batches[(step + pod) % len(batches)], service, pod, start) for step, start in enumerate(starts) for service, pod in jvms]
    with ThreadPoolExecutor(3) as senders:
        list(senders.map(lambda job: server.send(*job), jobs))
    return [batch for batch, *_ in jobs]


def await_rollups(server: Server) -> None:
    """They are due once no batch has come for 30 s."""
    time.sleep(37)
    while server.metric("jetlag_upkeep_backlog "):
        time.sleep(1)


def describe_batches(paths: list[Path], batches: list[Batch]) -> None:
    def stacks(kind: str) -> set[str]:
        export = [JETLAG, "export", "--format", "collapsed", "--view", "machine", "--idle", "--kind", kind, *paths]
        return {line.rsplit(" ", 1)[0] for line in subprocess.check_output(export, text=True).splitlines()}

    size = sum(batch.raw_bytes for batch in batches) / len(batches)
    print(f"{len(batches)} batches of {size / 1e6:.2f} MB, with {len(set().union(*map(stacks, KINDS))):,} distinct stacks of methods")


def describe_size(server: Server, clickhouse: ClickHouse | None, sent: list[Batch], since: int, services: int) -> None:
    scopes = [{"namespace": "bench", "service": f"service-{number}", "since": instant(since)} for number in range(services)]
    views = [server.view("top", kind=kind, view="machine", idle="true", limit=0, **scope) for scope in scopes for kind in ("cpu", "wall", "alloc", "lock")]
    samples = sum(view["samples"] for view in views)
    if clickhouse:
        clickhouse.await_merges()
        used = sum(map(clickhouse.table_bytes, ("records", "blobs")))
    else:
        used = server.metric("jetlag_store_bytes ")
    raw = sum(batch.raw_bytes for batch in sent)
    print(f"  the whole store: {used / 1e6:.1f} MB, {used / samples:.2f} bytes a sample, 1/{raw / used:.1f} of the raw JFR")
    print(f"  a batch: {used / len(sent) / 1e3:.0f} kB, {samples / len(sent):,.0f} samples")


def measure_first_sight(batches: list[Batch], shards: int) -> None:
    print(f"Each batch once, so that no stack is known from a replay: {store_name(shards)}")
    folder, first = fresh_folder("server-once"), time.time_ns() // HOUR * HOUR - HOUR
    with serve(folder, shards) as (server, clickhouse):
        for number, batch in enumerate(batches):
            server.send(batch, 0, 0, first + number * BATCH_NANOS)
        print(f"  {server.cpu_seconds() / len(batches) * 1e3:.0f} ms of the server's CPU time a batch")
        await_rollups(server)
        describe_size(server, clickhouse, batches, first - DAY, 1)


def measure_ingestion(batches: list[Batch], shards: int, minutes: int, services: int, pods: int) -> None:
    print(f"{services * pods} JVMs for {minutes} minutes, with the server on one core: {store_name(shards)}")
    folder, first = fresh_folder("server-ingest"), time.time_ns() // HOUR * HOUR - 2 * HOUR - SECOND
    with serve(folder, shards, launcher=("taskset", "-c", "0")) as (server, clickhouse):
        began, at_start = time.perf_counter(), clickhouse.cpu_seconds() if clickhouse else 0
        sent = send_all(server, batches, list(range(first, first + minutes * MINUTE, BATCH_NANOS)), services, pods)
        elapsed = time.perf_counter() - began
        await_rollups(server)
        cpu = server.cpu_seconds()
        print(f"  {cpu / len(sent) * 1e3:.1f} ms of CPU time a batch with rollups, so {cpu / 60 / minutes:.0%} of the core")
        if clickhouse:
            clickhouse.await_merges()
            print(f"  and {(clickhouse.cpu_seconds() - at_start) / len(sent) * 1e3:.1f} ms in ClickHouse, with its merges")
        print(f"  sent in {elapsed:.0f} s, at a peak of {server.peak_megabytes():.0f} MB")
        describe_size(server, clickhouse, sent, first - DAY, services)
        began = time.perf_counter()
        server.view("fleet", since=instant(first + 7 * SECOND), until=instant(first + minutes * MINUTE - 7 * SECOND), buckets=60)
        print(f"  the fleet page: {(time.perf_counter() - began) * 1e3:.0f} ms")


def week_of_starts(end: int, dense_hours: int, count: int) -> list[int]:
    """A range is read from single batches near its ends, from hours in the days of its ends, and else from days."""
    edges = [end, end - HOUR, end - DAY, end - 7 * DAY]
    starts: list[int] = []
    for hour in range((end - 7 * DAY) // HOUR * HOUR, end, HOUR):
        if hour + HOUR > end - dense_hours * HOUR or any(hour <= edge < hour + HOUR for edge in edges):
            starts += range(hour, min(hour + HOUR, end + MINUTE), BATCH_NANOS)
        elif any(hour // DAY == edge // DAY and (edge < hour or edge == end) for edge in edges) or hour % DAY == 0:
            starts += range(hour, hour + count * BATCH_NANOS, BATCH_NANOS)
    return starts


def measure_queries(batches: list[Batch], layouts: list[int], pods: int, dense_hours: int, runs: int) -> None:
    # In the middle of a day, an hour and ten minutes, so that no end of a range falls on a rollup's.
    end = time.time_ns() // DAY * DAY - DAY + 12 * HOUR + 25 * MINUTE + 7 * SECOND
    folder = fresh_folder("server-query")
    with serve(folder, 0) as (server, _):
        sent = send_all(server, batches, week_of_starts(end, dense_hours, len(batches)), 1, pods)
        await_rollups(server)
        print(f"{pods} Pods, {len(sent):,} batches. Median and longest of {runs} ranges, none asked for before: {store_name(0)}")
        time_views(server, end, runs)
    for shards in layouts:
        with serve(fresh_folder("server-copy"), shards) as (server, clickhouse):
            began = time.perf_counter()
            subprocess.run([JETLAG, "copy-store", f"--data-dir={folder}", *clickhouse.options], check=True, stdout=subprocess.DEVNULL)
            print(f"The same, copied in {time.perf_counter() - began:.0f} s: {store_name(shards)}")
            await_rollups(server)
            clickhouse.await_merges()
            time_views(server, end, runs)


def time_views(server: Server, end: int, runs: int) -> None:
    for name, length in [("six minutes", 6 * MINUTE), ("an hour", HOUR), ("a day", DAY), ("a week", 7 * DAY)]:
        figures = []
        for route, kind in [("flame", "cpu"), ("flame", "wall"), ("flame", "alloc"), ("activity", "cpu"), ("gc", "cpu")]:
            times = []
            for shift in range(0, runs * SECOND, SECOND):
                began = time.perf_counter()
                window = {"since": instant(end - length - shift), "until": instant(end - shift)}
                server.fetch(route, namespace="bench", service="service-0", kind=kind, native="true", limit=500, **window)
                times.append((time.perf_counter() - began) * 1e3)
            figures.append(f"{kind if route == 'flame' else route} {median(times):.0f} ({max(times):.0f}) ms")
        print(f"  {name}: {', '.join(figures)}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("parts", nargs="*", default=["ingest", "query"])
    parser.add_argument("--dense-hours", type=int, default=1)
    parser.add_argument("--minutes", type=int, default=10)
    parser.add_argument("--services", type=int, default=20)
    parser.add_argument("--pods", type=int, default=10)
    parser.add_argument("--shards", type=int, choices=[1, 2], action="append", default=[])
    parser.add_argument("--runs", type=int, default=9)
    arguments = parser.parse_args()
    paths = record_batches()
    batches = [Batch.read(path) for path in paths]
    describe_batches(paths, batches)
    if "ingest" in arguments.parts:
        for shards in [0, *arguments.shards]:
            measure_first_sight(batches, shards)
            measure_ingestion(batches, shards, arguments.minutes, arguments.services, arguments.pods)
    if "query" in arguments.parts:
        measure_queries(batches, arguments.shards, arguments.pods, arguments.dense_hours, arguments.runs)


if __name__ == "__main__":
    main()
