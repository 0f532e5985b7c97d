//! The bytes that are saved or sent.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::path::{Path, PathBuf};
use std::sync::mpsc;

use jetlag_jfr::{ChunkHeader, ChunkSink, Loss};
use jetlag_profile::secrets;

use crate::support::*;

/// JFR writes ASCII as it is, in each of its encodings.
fn secrets_in(bytes: &[u8]) -> Vec<String> {
    let text = String::from_utf8_lossy(bytes);
    let tail = |rest: &str| String::from_iter(rest.chars().take_while(char::is_ascii_lowercase).take(12));
    text.split("hunter2").skip(1).map(tail).collect()
}

/// The JVM also has a recording of its own, with the JDK's settings, which ask for the environment.
fn record(workload: &Workload, flags: &[&str]) -> PathBuf {
    let java = workload.java(&[
        "-XX:StartFlightRecording=settings=profile",
        "-Dshop.url=hunter2property",
        "-XX:OnError=notify hunter2flag",
        "-XX:+UseSerialGC",
        "-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0,quiet=y,onthrow=hunter2agent,launch=true",
    ]);
    let (mut record, recording) = (jetlag(), workload.path(&format!("recording{}.jfr", flags.len())));
    record.current_dir(workload.path("")).env("HUNTER2_hunter2name", "hunter2variable");
    record.env("JAVA_TOOL_OPTIONS", "-Dkey=hunter2tool").arg("record").args(flags).arg("-o").arg(&recording);
    stdout(
        record.arg("--").arg(java.get_program()).args(java.get_args()).args(["hunter2", "hunter2argument"]),
    );
    recording
}

/// The chunks that `upload` sends to a stand-in for a server.
fn uploaded(recording: &Path, flags: &[&str]) -> Vec<u8> {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let (sender, bodies) = mpsc::channel();
    std::thread::spawn(move || {
        for connection in listener.incoming() {
            let mut connection = BufReader::new(connection.unwrap());
            let head = connection.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty());
            let head = Vec::from_iter(head.map(|line| line.to_lowercase()));
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
            let mut body = vec![0; length.unwrap()];
            connection.read_exact(&mut body).unwrap();
            sender.send(body).unwrap();
            let receipt = r#"{"outcome": "accepted"}"#;
            let head = format!("HTTP/1.1 200 OK\r\nConnection: close\r\nContent-Length: {}", receipt.len());
            write!(connection.get_mut(), "{head}\r\n\r\n{receipt}").unwrap();
        }
    });
    stdout(
        jetlag().args(["upload", "--server", &url, "-n", "a", "--service", "b"]).args(flags).arg(recording),
    );
    let unpacked = bodies.try_iter().map(|body| {
        let (envelope, chunks) = body.split_at(body.iter().position(|byte| *byte == b'\n').unwrap() + 1);
        [envelope, &zstd::decode_all(chunks).unwrap()].concat()
    });
    unpacked.flatten().collect()
}

struct Blanked(Vec<u8>);

impl ChunkSink for Blanked {
    fn chunk(&mut self, _: u64, _: &ChunkHeader, mut bytes: Vec<u8>) {
        secrets::blank(&mut bytes).unwrap();
        self.0.extend(bytes);
    }

    fn loss(&mut self, loss: Loss) {
        panic!("{loss}");
    }
}

fn blanked(recording: &[u8]) -> Vec<u8> {
    let mut blanked = Blanked(Vec::new());
    jetlag_jfr::read_input(recording, &mut blanked).unwrap();
    blanked.0
}

fn assert_same_figures(recording: &Path) {
    let original = fs::read(recording).unwrap();
    let file = file_with(&original);
    let commands = ["summary", "top", "top --kind alloc", "top --kind io", "threads", "explain"];
    let figures = || commands.map(|command| json(command, file.path()));
    let (before, blanked_once) = (figures(), blanked(&original));
    fs::write(&file, &blanked_once).unwrap();
    assert_eq!(figures(), before, "{}", recording.display());
    assert!(blanked(&blanked_once) == blanked_once, "{}", recording.display());
}

#[test]
fn a_recording_and_an_upload_hold_no_secret_unless_asked_to() {
    for jdk in jdks() {
        let workload = Workload::compile(jdk, "Secretive");
        let (kept, recording) = (record(&workload, &["--keep-secrets"]), record(&workload, &[]));
        let found = secrets_in(&fs::read(&kept).unwrap());
        let planted =
            ["property", "flag", "agent", "name", "variable", "tool", "argument", "short", "pooled"];
        for secret in planted.into_iter().chain((jdk.version >= 17).then_some("child")) {
            assert!(found.iter().any(|each| each.starts_with(secret)), "{secret} was not recorded");
        }
        assert_eq!(secrets_in(&fs::read(&recording).unwrap()), [""; 0]);
        assert_eq!(secrets_in(&uploaded(&kept, &[])), [""; 0]);
        assert_eq!(secrets_in(&uploaded(&kept, &["--keep-secrets"])).len(), found.len());
        assert_same_figures(&kept);

        let printed = stdout(jdk.tool("jfr").arg("print").arg(&recording));
        for harmless in ["workloads.Secretive ", "-Xmx256m", "-XX:+UseSerialGC", "jdk.JavaErrorThrow"] {
            assert!(printed.contains(harmless), "{harmless}");
        }
        assert!(stdout(jdk.tool("jfr").arg("summary").arg(&recording)).contains("jdk.JVMInformation"));
    }
}

#[test]
#[ignore = "needs JETLAG_RECORDINGS"]
fn other_recorders_chunks_give_the_same_figures_once_blanked() {
    let folder = public_recordings();
    for name in ["ddtrace-test-recording.jfr", "jfrs-profiler-multichunk.jfr", "jmc-9u0.jfr"] {
        assert_same_figures(&folder.join(name));
    }
}

/// The command stands in for a JVM that is killed while its recorder writes.
#[cfg(unix)]
#[test]
fn a_chunk_that_is_cut_short_takes_its_secrets_with_it() {
    let whole =
        |start| Synthetic::new(start, 1_000).jvm(7, "Shop hunter2").sample(start, "main", "a.A.run").bytes();
    let (first, mut cut) = (whole(0), whole(1_000));
    cut.truncate(cut.len() - 10);
    let (remains, folder) = (file_with(&[first.clone(), cut].concat()), tempfile::tempdir().unwrap());
    let recording = folder.path().join("recording.jfr");
    let script = r#"rest=${JAVA_TOOL_OPTIONS#*filename=}; cp "$0" "${rest%%,*}/left.jfr""#;
    let mut record = jetlag();
    record.args(["record", "--engine", "jfr", "-o"]).arg(&recording).args(["--", "sh", "-c", script]);
    let output = record.arg(remains.path()).env("TMPDIR", folder.path()).output().unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains("the chunk is cut off"), "{said}");
    assert_eq!(secrets_in(&fs::read(&remains).unwrap()).len(), 2);
    assert!(fs::read(&recording).unwrap() == blanked(&first));
    assert_eq!(folder.path().read_dir().unwrap().count(), 1, "nothing else is left behind");
}
