"""The chart and some JVMs on the test cluster, and their processes."""

import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
# Any proxy of this machine knows nothing of the cluster's addresses.
OPENER = urllib.request.build_opener(urllib.request.ProxyHandler({}))


class Process(NamedTuple):
    folder: Path
    address: str

    def cpu_seconds(self) -> float:
        fields = (self.folder / "stat").read_text().rsplit(") ", 1)[1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def megabytes(self, name: str) -> float:
        return int(re.findall(rf"{name}:\s+(\d+)", (self.folder / "status").read_text())[0]) * 1024 / 1e6

    def metric(self, name: str) -> float:
        """A collector's."""
        text = OPENER.open(f"http://{self.address}:4041/metrics").read().decode()
        return sum(map(float, re.findall(rf"^jetlag_collector_{re.escape(name)} (\S+)", text, re.MULTILINE)))


def run(*words: str | Path) -> str:
    return subprocess.run(words, check=True, text=True, stdout=subprocess.PIPE).stdout


@contextmanager
def chart(usage: str | None) -> Iterator[None]:
    """Installs the binary that the first argument names."""
    if len(sys.argv) < 2 or "JETLAG_KUBECONFIG" not in os.environ:
        sys.exit(usage)
    os.environ["KUBECONFIG"] = os.environ["JETLAG_KUBECONFIG"]
    with tempfile.TemporaryDirectory() as tree:
        run(ROOT / "deploy/image-tree", sys.argv[1], tree)
        run(ROOT / "scripts/test-cluster", "import", "test/jetlag:bench", tree, "/usr/local/bin/jetlag")
    # The benchmarks ask the server at its Pod's address, which its certificate does not name.
    values = "image.repository=test/jetlag,image.tag=bench,server.persistence.enabled=false,server.tls.allowHttp=true"
    try:
        run("helm", "install", "jetlag", ROOT / "deploy/chart", "--set", values, "--wait")
        yield
    finally:
        run("kubectl", "delete", "pods", "-l", "bench", "--now")
        run("helm", "uninstall", "jetlag", "--wait", "--ignore-not-found")


def start_jvm(name: str, kind: str, arguments: list[str], *annotations: str) -> None:
    options = ["--image=test/jdk:1", f"--labels=bench={kind},app={kind}", *(f"--annotations={a}" for a in annotations)]
    run("kubectl", "run", name, *options, "--command", "--", "java", "-XX:+UseSerialGC", "-cp", "/app", *arguments)


def processes() -> dict[str, Process]:
    """By their Pods' names. The chart's are `collector` and `server`."""
    run("kubectl", "wait", "--for=condition=Ready", "pods", "--all", "--timeout=180s")
    groups = {}
    for folder in Path("/proc").glob("[0-9]*"):
        try:
            groups[folder] = (folder / "cgroup").read_text()
        except OSError:
            pass
    found = {}
    for pod in json.loads(run("kubectl", "get", "pods", "-o", "json"))["items"]:
        name = pod["metadata"]["labels"].get("app.kubernetes.io/component", pod["metadata"]["name"])
        container = pod["status"]["containerStatuses"][0]["containerID"].split("//")[1]
        folder = next(folder for folder, text in groups.items() if container in text)
        found[name] = Process(folder, pod["status"]["podIP"])
    return found
