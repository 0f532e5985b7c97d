//! A `jetlag capture` that a test talks to while it runs.

use std::io::{BufRead, BufReader, Lines};
use std::process::{ChildStderr, Command, Stdio};

use super::fixture::eventually;
use crate::support::{Running, stdout};

/// A capture under way, and what it has said.
pub struct Capturing {
    process: Running,
    lines: Lines<BufReader<ChildStderr>>,
    said: String,
}

impl Capturing {
    pub fn start(command: &mut Command) -> Self {
        let mut process = Running::start(command.stderr(Stdio::piped()));
        let lines = BufReader::new(process.0.stderr.take().unwrap()).lines();
        Self { process, lines, said: String::new() }
    }

    pub fn until(mut self, phrase: &str) -> Self {
        while !self.said.contains(phrase) {
            let line =
                self.lines.next().unwrap_or_else(|| panic!("it ended without {phrase:?}: {}", self.said));
            self.said += &(line.unwrap() + "\n");
        }
        self
    }

    /// Waits until it holds a copy of at least two of the JVM's flushes.
    pub fn until_it_follows(self) -> Self {
        let capturing = self.until("Recording");
        let mut sizes = std::collections::BTreeSet::new();
        eventually("the chunk is being copied", || {
            sizes.insert(capturing.bytes_held());
            sizes.range(1..).count() >= 3
        });
        capturing
    }

    /// In its open files, which have no names.
    pub fn bytes_held(&self) -> u64 {
        let descriptors = std::fs::read_dir(format!("/proc/{}/fd", self.process.0.id())).unwrap();
        let files = descriptors.filter_map(|entry| entry.ok()?.path().metadata().ok());
        files.filter(|file| file.is_file()).map(|file| file.len()).sum()
    }

    pub fn press_ctrl_c(&self) {
        stdout(Command::new("kill").args(["-INT", &self.process.0.id().to_string()]));
    }

    /// What it said, given that it ends with this status.
    pub fn end(mut self, status: i32) -> String {
        self.said.extend(self.lines.map(|line| line.unwrap() + "\n"));
        assert_eq!(self.process.0.wait().unwrap().code(), Some(status), "{}", self.said);
        self.said
    }
}

/// What a capture that must succeed says on the way.
pub fn progress(command: &mut Command) -> String {
    Capturing::start(command).end(0)
}
