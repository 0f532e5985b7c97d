"""Real 15 s batches of Compile.java, and a server to send them to again and again under other times."""

import http.client
import json
import os
import shutil
import subprocess
import tempfile
import time
import urllib.parse
import zipfile
from dataclasses import dataclass
from pathlib import Path

from reader import JETLAG, ROOT, WORK

SECOND = 1_000_000_000
BATCH_NANOS = 15 * SECOND
BATCHES, THREADS = 16, 200
FOLDER = WORK / "batches"
HEADER_BYTES = 68


def record_batches() -> list[Path]:
    """Made once, on JDK 25 with the agent, from one JVM that has run for a while."""
    paths = [FOLDER / f"{number:02}.jfr" for number in range(BATCHES)]
    if all(path.exists() for path in paths):
        return paths
    FOLDER.mkdir(parents=True, exist_ok=True)
    jdk = Path(subprocess.check_output([ROOT / "scripts/jdk", "25"], text=True).strip())
    with tempfile.TemporaryDirectory() as work, zipfile.ZipFile(jdk / "lib/src.zip") as sources:
        modules = ("jdk.compiler/", "java.net.http/", "java.xml/", "jdk.jfr/", "java.sql/")
        sources.extractall(f"{work}/sources", [name for name in sources.namelist() if name.startswith(modules)])
        subprocess.run([jdk / "bin/javac", "-d", work, ROOT / "tests/workloads/Compile.java"], check=True)
        options = ["-Xmx1g", "-XX:+UseG1GC", "-XX:+EnableDynamicAgentLoading", "-cp", work]
        with subprocess.Popen([jdk / "bin/java", *options, "Compile", "3600", f"{work}/sources", work, str(THREADS)]) as jvm:
            try:
                time.sleep(15)
                for path in paths:
                    record = [JETLAG, "record", str(jvm.pid), "--engine", "agent", "--duration", "15s", "-o", path]
                    subprocess.run(record, check=True, capture_output=True)
            finally:
                jvm.terminate()
    return paths


def compress(data: bytes) -> bytes:
    return subprocess.run(["zstd", "-q"], input=data, capture_output=True, check=True).stdout


def stored_frame(data: bytes) -> bytes:
    """A zstd frame of one uncompressed block, which needs no compressor."""
    return b"\x28\xb5\x2f\xfd\x20" + bytes([len(data)]) + (len(data) << 3 | 1).to_bytes(3, "little") + data


@dataclass
class Batch:
    raw_bytes: int
    start: int
    # Each chunk's header, which alone holds its Unix time, and the rest of it compressed.
    chunks: list[tuple[bytes, bytes]]

    @staticmethod
    def read(path: Path) -> "Batch":
        data, chunks = path.read_bytes(), []
        while data:
            size = int.from_bytes(data[8:16], "big")
            chunks.append((data[:HEADER_BYTES], compress(data[HEADER_BYTES:size])))
            data = data[size:]
        return Batch(path.stat().st_size, min(int.from_bytes(header[32:40], "big") for header, _ in chunks), chunks)

    def at(self, start: int) -> bytes:
        def moved(header: bytes) -> bytes:
            nanos = int.from_bytes(header[32:40], "big") + start - self.start
            return header[:32] + nanos.to_bytes(8, "big") + header[40:]

        return b"".join(stored_frame(moved(header)) + rest for header, rest in self.chunks)


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Server:
    def __init__(self, *options: str, launcher: tuple[str, ...] = ()) -> None:
        command = [*launcher, JETLAG, "server", "--listen", "127.0.0.1:0", *options]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        self.url = self.process.stdout.readline().strip()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.terminate()
        self.process.wait()

    def request(self, method: str, path: str, body: bytes | None = None) -> bytes:
        connection = http.client.HTTPConnection(urllib.parse.urlsplit(self.url).netloc)
        connection.request(method, path, body)
        response = connection.getresponse()
        answer = response.read()
        assert response.status == 200, answer
        return answer

    def send(self, batch: Batch, service: int, pod: int, start: int) -> None:
        target = {"namespace": "bench", "service": f"service-{service}", "pod": f"service-{service}-{pod}"}
        envelope = {"version": 1, "id": f"{service}-{pod}-{start}", "collector": "bench", "target": target}
        # Each JVM's clock is some nanoseconds off the others'. With one clock they would be one JVM, and count once.
        chunks = batch.at(start + 1000 * service + pod)
        self.request("POST", "/api/batches", json.dumps(envelope).encode() + b"\n" + chunks)

    def fetch(self, route: str, **query: object) -> bytes:
        return self.request("GET", f"/api/{route}?{urllib.parse.urlencode(query)}")

    def view(self, route: str, **query: object) -> dict:
        return json.loads(self.fetch(route, **query))

    def metric(self, name: str) -> float:
        lines = self.request("GET", "/metrics").decode().splitlines()
        return sum(float(line.split()[-1]) for line in lines if line.startswith(name))

    def cpu_seconds(self) -> float:
        return cpu_seconds(self.process.pid)

    def peak_megabytes(self) -> float:
        return int(Path(f"/proc/{self.process.pid}/status").read_text().split("VmHWM:")[1].split()[0]) / 1000


def fresh_folder(name: str) -> Path:
    shutil.rmtree(WORK / name, ignore_errors=True)
    return WORK / name
