//! A JVM to attach to, and a `jetlag record` that is under way.

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{ChildStderr, ChildStdout, Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

pub const MAIN: &str = "workloads.Resident";

/// Compiled once, by the oldest JDK.
pub static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let classes = Path::new(env!("CARGO_TARGET_TMPDIR")).join("resident");
    fs::create_dir_all(&classes).unwrap();
    let mut javac = jdks().min_by_key(|jdk| jdk.version).unwrap().tool("javac");
    javac.current_dir(tests_folder()).args([
        "-sourcepath",
        ".",
        "workloads/Resident.java",
        "workloads/Hardship.java",
        "-d",
    ]);
    stdout(javac.arg(&classes));
    classes
});

pub fn tests_folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests")
}

/// The oldest and the newest, or in the long form all.
pub fn some_jdks() -> Vec<&'static Jdk> {
    let mut chosen: Vec<&Jdk> = jdks().collect();
    if !is_long_form() && chosen.len() > 2 {
        chosen.drain(1..chosen.len() - 1);
    }
    chosen
}

pub fn newest_jdk() -> &'static Jdk {
    jdks().last().unwrap()
}

pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let began = Instant::now();
    while !condition() {
        assert!(began.elapsed() < Duration::from_secs(180), "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

pub fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

pub fn java(jdk: &Jdk, options: &[&str]) -> Command {
    let mut java = jdk.tool("java");
    java.args((jdk.version >= 21).then_some("-XX:+EnableDynamicAgentLoading"));
    java.args(["-Xmx64m", "-XX:TieredStopAtLevel=1", "-cp"]).arg(&*CLASSES).args(options).arg(MAIN);
    java
}

/// A program that says `ready`, and then echoes its input.
pub struct Target {
    pub pid: u32,
    pub process: Running,
    pub folder: TempDir,
    output: BufReader<ChildStdout>,
}

impl Target {
    pub fn start(jdk: &Jdk, options: &[&str]) -> Self {
        Self::spawn(&mut java(jdk, options)).ready()
    }

    pub fn spawn(command: &mut Command) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut process = Running::start(command.current_dir(&folder));
        let output = BufReader::new(process.0.stdout.take().unwrap());
        Self { pid: process.0.id(), process, folder, output }
    }

    pub fn ready(mut self) -> Self {
        while self.line() != "ready" {}
        self
    }

    pub fn line(&mut self) -> String {
        (&mut self.output).lines().next().expect("the target has ended").unwrap()
    }

    pub fn send(&mut self, line: &str) {
        writeln!(self.process.0.stdin.as_mut().unwrap(), "{line}").unwrap();
    }

    /// Fails if the target has died, or has printed anything of its own, such as a thread dump.
    pub fn tell(&mut self, line: &str) {
        self.send(line);
        assert_eq!(self.line(), line);
    }

    pub fn recording(&self) -> PathBuf {
        self.folder.path().join("out.jfr")
    }

    pub fn record(&self, duration: &str) -> Command {
        let mut command = jetlag();
        command.args(["record", &self.pid.to_string(), "--duration", duration, "-o"]).arg(self.recording());
        command
    }

    pub fn listing(&self) -> Value {
        let jvms: Value = serde_json::from_str(&stdout(jetlag().args(["ps", "--json"]))).unwrap();
        list(&jvms).iter().find(|jvm| jvm["pid"] == self.pid).expect("it is not listed").clone()
    }

    /// Both `ps` and `record` must give this cause, and leave the target as it was.
    pub fn assert_refused(&mut self, cause: &str) {
        let listing = self.listing();
        assert!(listing["recordable"] == false && string(&listing["reason"]).contains(cause), "{listing}");
        let message = failure(&mut self.record("1s"));
        assert!(message.contains(cause) && !self.recording().exists(), "{message}");
    }

    /// A path of the target's, as we reach it.
    pub fn path(&self, path: &str) -> PathBuf {
        format!("/proc/{}/root{path}", self.pid).into()
    }

    /// The recordings that the JVM knows of, a line each.
    pub fn recordings(&self) -> Vec<String> {
        let reply = self.command("JFR.check");
        reply.lines().filter(|line| line.contains("name=")).map(str::to_owned).collect()
    }

    pub fn command(&self, command: &str) -> String {
        jetlag_attach::find(&self.pid.to_string()).unwrap().command(&[command.to_owned()]).unwrap()
    }
}

/// A `jetlag record` whose recording has begun.
pub struct Recorder {
    pub process: Running,
    messages: BufReader<ChildStderr>,
}

impl Recorder {
    pub fn start(command: &mut Command) -> Self {
        let mut process = Running::start(command.stderr(Stdio::piped()));
        let mut messages = BufReader::new(process.0.stderr.take().unwrap());
        let mut first = String::new();
        messages.read_line(&mut first).unwrap();
        assert!(first.starts_with("Recording "), "{first}");
        Self { process, messages }
    }

    /// Presses Ctrl-C.
    pub fn stop(self) -> String {
        signal(self.process.0.id(), Signal::INT);
        self.finish()
    }

    /// Its messages, once it has succeeded.
    pub fn finish(mut self) -> String {
        let mut messages = String::new();
        self.messages.read_to_string(&mut messages).unwrap();
        assert!(self.process.0.wait().unwrap().success(), "{messages}");
        messages
    }
}

/// The most frames in any CPU sample.
pub fn deepest_stack(recording: &Path) -> usize {
    let stacks = text("export --format collapsed", recording);
    stacks.lines().map(|stack| stack.split(';').count()).max().unwrap_or(0)
}

pub fn deadlocks_now(pid: &str) -> Value {
    serde_json::from_str(&text("deadlocks --json --pid", pid)).unwrap()
}
