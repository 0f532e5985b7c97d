//! Runs programs so that none outlives its deadline, or the user's Ctrl-C.

use std::fs::{self, File};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use indicatif::{ProgressBar, ProgressStyle};

use crate::record::Interrupt;

pub struct Supervisor<'a> {
    folder: &'a Path,
    deadline: Duration,
    interrupt: Interrupt,
}

pub struct Outcome {
    pub succeeded: bool,
    /// Standard output and standard error, together.
    pub output: String,
}

impl<'a> Supervisor<'a> {
    /// Programs run in `folder`, each for at most `deadline`.
    pub fn new(folder: &'a Path, deadline: Duration) -> Result<Self> {
        Ok(Self { folder, deadline, interrupt: Interrupt::catch()? })
    }

    pub fn run(&self, task: &str, command: &mut Command) -> Result<Outcome> {
        let log_path = self.folder.join("output.log");
        let log = File::create(&log_path)?;
        command.current_dir(self.folder).stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log);
        let mut child =
            command.spawn().with_context(|| format!("Cannot run {}", command.get_program().display()))?;
        let status = self.wait(task, &mut child);
        if status.is_err() {
            child.kill()?;
            child.wait()?;
        }
        let succeeded = status?.success();
        Ok(Outcome { succeeded, output: String::from_utf8_lossy(&fs::read(log_path)?).trim().to_owned() })
    }

    fn wait(&self, task: &str, child: &mut Child) -> Result<ExitStatus> {
        let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")?;
        let spinner = ProgressBar::new_spinner().with_style(style).with_message(task.to_owned());
        if spinner.is_hidden() {
            eprintln!("{task}");
        }
        let started = Instant::now();
        loop {
            let status = child.try_wait()?;
            ensure!(!self.interrupt.is_raised.load(Ordering::Relaxed), "Interrupted. Nothing was recorded.");
            if let Some(status) = status {
                return Ok(status);
            }
            ensure!(
                started.elapsed() < self.deadline,
                "{task}: gave up after {} s. Try again when the machine is less busy.",
                self.deadline.as_secs()
            );
            spinner.tick();
            std::thread::sleep(Duration::from_millis(80));
        }
    }
}
