//! Compiles and records the programs in `tests/workloads`.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use jetlag_attach::{Settings, ThreadDumps};
use tempfile::TempDir;

use super::{Jdk, PerJdk, jetlag, stdout};

pub const RECORD: &str =
    "-XX:StartFlightRecording=settings=settings.jfc,dumponexit=true,filename=recording.jfr";

/// The path and the bytes of each class. Most of javac's time is its own start, so one run compiles all the programs
/// but those whose comment asks for a later JDK, as in "Needs JDK 21.".
fn compile_all(jdk: &Jdk) -> Vec<(PathBuf, Vec<u8>)> {
    let files = |folder: &Path, extension: &str| {
        let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
        Vec::from_iter(paths.filter(|path| path.extension() == Some(extension.as_ref())))
    };
    let mut sources = files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/workloads"), "java");
    sources.retain(|source| {
        let text = fs::read_to_string(source).unwrap();
        let needed =
            text.split("Needs JDK ").nth(1).and_then(|rest| rest.split('.').next()?.parse::<u32>().ok());
        needed.is_none_or(|needed| needed <= jdk.version)
    });
    let output = tempfile::tempdir().unwrap();
    stdout(jdk.tool("javac").args(["-encoding", "UTF-8", "-d"]).arg(output.path()).args(sources));
    let classes = [files(output.path(), "class"), files(&output.path().join("workloads"), "class")].concat();
    classes
        .iter()
        .map(|path| (path.strip_prefix(&output).unwrap().to_owned(), fs::read(path).unwrap()))
        .collect()
}

/// A compiled program in a folder of its own, with Jetlag's recorder settings beside it.
pub struct Workload<'a> {
    jdk: &'a Jdk,
    name: &'a str,
    folder: TempDir,
}

impl<'a> Workload<'a> {
    pub fn compile(jdk: &'a Jdk, name: &'a str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        static CLASSES: PerJdk<Vec<(PathBuf, Vec<u8>)>> = PerJdk::new();
        fs::create_dir(folder.path().join("workloads")).unwrap();
        for (path, bytes) in CLASSES.get(jdk, || compile_all(jdk)) {
            fs::write(folder.path().join(path), bytes).unwrap();
        }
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
