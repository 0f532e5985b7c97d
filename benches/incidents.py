#!/usr/bin/env python3
"""Scores Jetlag on the test bed's incidents: is the first finding right, and do its figures agree with the shop's own?

    benches/incidents.py [INCIDENT...] [--virtual] [--keep DIR]

Each incident takes half a minute. Run this on a machine that is otherwise idle. JAVA_HOME chooses the JDK.
"""

import argparse
import json
import re
import subprocess
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import shop

WARM_UP_SECONDS = 10
RECORDED_SECONDS = 15
TOLERANCE = 0.1
MIB = 1 << 20

View = dict[str, Any]


@dataclass
class Incident:
    name: str
    kinds: list[str]
    method: str | None
    measure: str


@dataclass
class Recording:
    jetlag: str
    path: Path
    # The range over which figures are compared.
    start: datetime
    end: datetime

    def view(self, *command: str) -> View:
        return view(self.jetlag, self.path, *command, "--from", self.start.isoformat(), "--to", self.end.isoformat())

    def weight(self, kind: str, method: str | None) -> int:
        return sum(row["total"] for row in self.view("top", "--kind", kind)["rows"] if row["name"] == method)


def view(jetlag: str, path: Path, *command: str) -> View:
    return json.loads(subprocess.check_output([jetlag, *command, "--json", path]))


def record(incident: Incident, is_virtual: bool, jetlag: str, path: Path) -> tuple[Recording, shop.Truth]:
    """Attaches with the default settings, as a user would. Only a slow start is recorded from the launch."""
    command = [jetlag, "record", "-o", str(path)]
    if incident.name == "slow-start":
        start = shop.now()
        with shop.serving(incident.name, is_virtual, ["sh", "-c", 'exec "$@" 2>/dev/null', "sh", *command, "--"]) as service:
            recording = Recording(jetlag, path, start, shop.now())
            return recording, service.between(recording.start, recording.end)
    with shop.serving(incident.name, is_virtual) as service:
        time.sleep(WARM_UP_SECONDS)
        result = subprocess.run([*command, "-d", f"{RECORDED_SECONDS}s", str(service.pid)], capture_output=True, text=True)
        if result.returncode != 0:
            raise SystemExit(result.stderr)
        # The agent and the JDK's recorder start and stop a moment apart, so the edges are left out.
        summary, edge = view(jetlag, path, "summary"), timedelta(seconds=2)
        start, end = datetime.fromisoformat(summary["start"]) + edge, datetime.fromisoformat(summary["end"]) - edge
        return Recording(jetlag, path, start, end), service.between(start, end)


def verdict(incident: Incident, findings: list[View]) -> str:
    if not incident.kinds:
        return "misled" if findings else "right"
    if not findings:
        return "missed"
    has_kind = findings[0]["kind"] in incident.kinds
    if incident.method is None:
        return "right" if has_kind else "misled"
    return ["misled", "half", "right"][has_kind + (findings[0]["method"] == incident.method)]


def stated(explanation: View, kind: str, pattern: str) -> float | None:
    """A number from a finding's own sentence, where no view has it as a key."""
    details = [finding["detail"] for finding in explanation["findings"] if finding["kind"] == kind]
    if not details:
        return None
    found = re.search(pattern, details[0])
    if not found:
        raise SystemExit(f"The figure is not in this sentence: {details[0]}")
    return float(found[1].replace(",", ""))


def figure(incident: Incident, recording: Recording, explanation: View) -> float | None:
    """What Jetlag tells its user of the quantity that the shop measured, or None where it has no such figure."""
    seconds = (recording.end - recording.start).total_seconds()
    match incident.measure:
        case "cpu_time" | "lock_time" | "io_time" | "wall_time":
            return recording.weight(incident.measure.removesuffix("_time"), incident.method)
        case "allocated_bytes":
            return recording.weight("alloc", incident.method)
        case "pause_time":
            return recording.view("gc")["total_pause_ns"]
        case "deadlocked_threads":
            deadlocks = view(recording.jetlag, recording.path, "deadlocks")
            return sum(len(cycle["threads"]) for cycle in deadlocks["cycles"]) if deadlocks["checked"] else None
        case "run_queue_time":
            findings = recording.view("explain")["findings"]
            return next((each["cost_ns"] for each in findings if each["kind"] == "cpu_starvation"), None)
        case "exceptions":
            rate = stated(explanation, "exception_storm", r"([\d,]+) a second")
            return rate and rate * seconds
        case "heap_bytes":
            rate = stated(explanation, "heap_growth", r"([\d.,]+) MiB a second")
            return rate and rate * MIB * seconds
    return None


def spell(measure: str, amount: float | None) -> str:
    if amount is None or measure == "nothing":
        return "-"
    if measure.endswith("_time"):
        return f"{amount / 1e9:,.2f} s"
    return f"{amount / MIB:,.0f} MiB" if measure.endswith("_bytes") else f"{amount:,.0f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("names", nargs="*", metavar="INCIDENT")
    parser.add_argument("--virtual", action="store_true", help="serve requests on virtual threads")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the recordings here")
    arguments = parser.parse_args()
    known = {answer["name"]: Incident(**answer) for answer in json.loads(subprocess.check_output([shop.RUN, "--list"]))}
    if unknown := [name for name in arguments.names if name not in known]:
        parser.error(f"there is no incident {unknown[0]}. Choose from {', '.join(known)}")
    jetlag = shop.jetlag_binary()

    verdicts: Counter[str] = Counter()
    agreements: list[bool] = []
    unplanned: list[str] = []
    print(f"{'Incident':23}{'Score':8}{'Measure':19}{'Truth':>11}{'Jetlag':>11}{'Wall':>11}  First finding")
    with tempfile.TemporaryDirectory() as scratch:
        folder: Path = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        for incident in (known[name] for name in arguments.names or known):
            recording, truth = record(incident, arguments.virtual, jetlag, folder / f"{incident.name}.jfr")
            is_planted = truth.truth > 0 or incident.measure == "nothing"
            if not is_planted or truth.failures:
                print(f"{incident.name:23}did not run as planned: {truth}", flush=True)
                unplanned.append(incident.name)
                continue
            explanation = view(jetlag, recording.path, "explain")
            findings = explanation["findings"]
            found = figure(incident, recording, explanation)
            # A wait that its own kind misses may still show in the wall clock.
            wall = recording.weight("wall", incident.method) if incident.measure in ("lock_time", "io_time") else None
            score = verdict(incident, findings)
            verdicts[score] += 1
            if incident.measure != "nothing":
                agreements.append(found is not None and abs(found / truth.truth - 1) <= TOLERANCE)
            amounts = "".join(f"{spell(incident.measure, amount):>11}" for amount in (truth.truth, found, wall))
            first = f"{findings[0]['kind']} {findings[0]['method'] or ''}".replace("com.acme.shop.", "") if findings else "-"
            print(f"{incident.name:23}{score:8}{incident.measure:19}{amounts}  {first}", flush=True)
    counts = ", ".join(f"{verdicts[score]} {score}" for score in ("right", "half", "misled", "missed"))
    print(f"\nFirst findings of {verdicts.total()} runs: {counts}.")
    print(f"Figures within {TOLERANCE:.0%} of the truth: {sum(agreements)} of {len(agreements)}.")
    if unplanned:
        raise SystemExit(f"The score leaves out {', '.join(unplanned)}.")


if __name__ == "__main__":
    main()
