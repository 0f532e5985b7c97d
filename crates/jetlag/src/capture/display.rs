//! A capture's progress on standard error. The bar is drawn only on a terminal.

use std::cell::Cell;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use jetlag_analysis::format::inert;
use jetlag_kubernetes::capture::Progress;

use crate::render;

const FINDING: &str = "{spinner} Looking into the Pod";

pub struct Display {
    bar: ProgressBar,
    template: Cell<&'static str>,
}

impl Default for Display {
    fn default() -> Self {
        let display = Self { bar: ProgressBar::no_length(), template: Cell::new("") };
        display.draw(FINDING, 0, 0);
        display.bar.enable_steady_tick(Duration::from_millis(100));
        display
    }
}

impl Display {
    pub fn show(&self, progress: Progress) {
        match progress {
            Progress::Note(note) => self.bar.suspend(|| eprintln!("{}", inert(&note))),
            Progress::Warning(warning) => self.bar.suspend(|| render::complain("warning", &warning)),
            Progress::Recording { elapsed, duration } => self.draw(
                "Recording {bar:32} {pos} of {len} s. Ctrl-C stops sooner",
                elapsed.as_secs(),
                duration.as_secs(),
            ),
            Progress::Stopping => self.draw("{spinner} Stopping the recording", 0, 0),
            Progress::Transferring { done, total } => {
                self.draw("Transferring {bar:32} {bytes} of {total_bytes}, {eta} left", done, total);
            }
            Progress::Checking => self.draw("{spinner} Comparing checksums", 0, 0),
        }
    }

    fn draw(&self, template: &'static str, position: u64, length: u64) {
        if self.template.replace(template) != template {
            self.bar.set_style(ProgressStyle::with_template(template).expect("the template is a constant"));
            self.bar.set_length(length);
            self.bar.reset();
        }
        self.bar.set_position(position);
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
