"""Runs the test bed, for the benchmarks that record it."""

import json
import os
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime, timezone
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
RUN = str(ROOT / "tests/shop/run")


@cache
def jetlag_binary() -> str:
    """JETLAG_BINARY, or else a fresh release build."""
    if "JETLAG_BINARY" in os.environ:
        return os.environ["JETLAG_BINARY"]
    subprocess.run(["cargo", "build", "--release", "--locked"], cwd=ROOT, check=True)
    return str(ROOT / "target/release/jetlag")


def now() -> datetime:
    return datetime.now(timezone.utc)


@dataclass
class Truth:
    truth: int
    requests: int
    failures: int


@dataclass
class Shop:
    process: subprocess.Popen[str]
    pid: int

    def between(self, start: datetime, end: datetime) -> Truth:
        assert self.process.stdin
        print(start.isoformat(), end.isoformat(), file=self.process.stdin, flush=True)
        return Truth(**read_answer(self.process))


def read_answer(process: subprocess.Popen[str]) -> dict[str, int]:
    assert process.stdout
    line = process.stdout.readline()
    if not line:
        raise SystemExit("The shop has ended. Its error is above.")
    return json.loads(line)


@contextmanager
def serving(incident: str, is_virtual: bool, launcher: Sequence[str] = ()) -> Iterator[Shop]:
    command = [RUN, "--incident", incident, *(["--virtual"] if is_virtual else []), "--", *launcher]
    # Leaving the block closes the shop's input, which ends it.
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield Shop(process, read_answer(process)["pid"])
