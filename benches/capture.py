#!/usr/bin/env python3
"""Fetches a recording of over 2 GiB from a Pod, and measures the client's peak memory.

    scripts/with-cluster benches/capture.py RECORDING

The large file is RECORDING, which must not be compressed, over and over with its clock moved on.
`kubectl cp` moves the same file for comparison. It neither compresses, checks nor parses it.
"""

import filecmp
import json
import os
import struct
import subprocess
import sys
import tempfile
from pathlib import Path

from reader import JETLAG, WORK, measure

TARGET_BYTES = 2_300_000_000
SIZE_AT, START_AT = 8, 32
HOUR_NS = 3600 * 10**9


def enlarge(recording: Path, large: Path) -> None:
    with large.open("wb") as output:
        copies = 0
        while output.tell() < TARGET_BYTES:
            # A chunk at a time, since a child's peak memory starts from its parent's.
            with recording.open("rb") as source:
                while header := bytearray(source.read(START_AT + 8)):
                    (size,) = struct.unpack_from(">q", header, SIZE_AT)
                    (start,) = struct.unpack_from(">q", header, START_AT)
                    struct.pack_into(">q", header, START_AT, start + copies * HOUR_NS)
                    output.write(header)
                    output.write(source.read(size - len(header)))
            copies += 1


def start_pod(folder: str) -> None:
    container = {
        "name": "app",
        "image": "test/busybox:1",
        "command": ["sleep", "100000"],
        "volumeMounts": [{"name": "data", "mountPath": "/data"}],
    }
    volume = {"name": "data", "hostPath": {"path": folder}}
    spec = {"containers": [container], "volumes": [volume], "terminationGracePeriodSeconds": 0}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "large"}, "spec": spec}
    subprocess.run(["kubectl", "apply", "-f", "-"], input=json.dumps(pod), text=True, check=True)
    subprocess.run(["kubectl", "wait", "--for=condition=Ready", "pod/large"], check=True)


def main() -> None:
    if len(sys.argv) != 2 or "JETLAG_KUBECONFIG" not in os.environ:
        raise SystemExit(__doc__)
    os.environ["KUBECONFIG"] = os.environ["JETLAG_KUBECONFIG"]
    WORK.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=WORK) as folder:
        large, copy = Path(folder, "large.jfr"), Path(folder, "copy.jfr")
        enlarge(Path(sys.argv[1]), large)
        start_pod(folder)
        try:
            print(f"{large.stat().st_size:,} bytes")
            for name, command in {
                "jetlag capture": [JETLAG, "capture", "large", "--fetch", "/data/large.jfr", "--keep-secrets", "-o", str(copy)],
                "kubectl cp": ["kubectl", "cp", "large:/data/large.jfr", str(copy)],
            }.items():
                cost = measure(command)
                if not filecmp.cmp(large, copy, shallow=False):
                    raise SystemExit(f"{name} made a different file")
                copy.unlink()
                print(f"{name}: {cost.peak_bytes / 1e6:.0f} MB at most, {cost.wall_seconds:.0f} s, {cost.cpu_seconds:.0f} s of CPU")
        finally:
            subprocess.run(["kubectl", "delete", "pod/large"], check=True)


if __name__ == "__main__":
    main()
