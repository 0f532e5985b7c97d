//! Compiles and records the programs in `tests/workloads`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use jetlag_attach::{Settings, ThreadDumps};
use tempfile::TempDir;

use super::{Jdk, jetlag, stdout};

pub const RECORD: &str =
    "-XX:StartFlightRecording=settings=settings.jfc,dumponexit=true,filename=recording.jfr";

/// A compiled program in a folder of its own, with Jetlag's recorder settings beside it.
pub struct Workload<'a> {
    jdk: &'a Jdk,
    name: &'a str,
    folder: TempDir,
}

impl<'a> Workload<'a> {
    pub fn compile(jdk: &'a Jdk, name: &'a str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let tests = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests");
        let mut javac = jdk.tool("javac");
        javac
            .current_dir(tests)
            .args(["-J-XX:TieredStopAtLevel=1", "-sourcepath", ".", "-d"])
            .arg(folder.path());
        stdout(javac.arg(format!("workloads/{name}.java")));
        let thread_dumps = ThreadDumps::Every(Duration::from_secs(2));
        fs::write(
            folder.path().join("settings.jfc"),
            Settings { thread_dumps, ..Settings::default() }.to_jfc(None),
        )
        .unwrap();
        Self { jdk, name, folder }
    }

    /// Overrides one of the recorder's settings.
    pub fn set(self, event: &str, setting: &str, value: &str) -> Self {
        let path = self.path("settings.jfc");
        let end = format!(
            r#"<event name="{event}"><setting name="{setting}">{value}</setting></event></configuration>"#
        );
        fs::write(&path, fs::read_to_string(&path).unwrap().replace("</configuration>", &end)).unwrap();
        self
    }

    pub fn java(&self, options: &[&str]) -> Command {
        let mut java = self.jdk.tool("java");
        java.current_dir(&self.folder).args(["-Xmx256m", "-cp", "."]).args(options);
        let package = if self.path(&format!("{}.class", self.name)).exists() { "" } else { "workloads." };
        java.arg(format!("{package}{}", self.name));
        java
    }

    /// Runs it to its end under the recorder.
    pub fn record(&self, arguments: &[&str]) -> PathBuf {
        stdout(self.java(&[RECORD]).args(arguments));
        self.recording()
    }

    /// Runs it to its end under `jetlag record`, with the agent.
    pub fn record_with_agent(&self, options: &[&str]) -> PathBuf {
        let java = self.java(options);
        let mut record = jetlag();
        record.current_dir(&self.folder).args(["record", "--engine", "agent", "-o", "recording.jfr", "--"]);
        stdout(record.arg(java.get_program()).args(java.get_args()));
        self.recording()
    }

    pub fn recording(&self) -> PathBuf {
        self.path("recording.jfr")
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }
}
