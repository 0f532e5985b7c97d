//! What `jetlag capture` and its courier say to each other.
//!
//! They talk through files that share a prefix, so that a broken connection loses nothing. The courier
//! prints [`Report`]s to one, stops recording when [`STOP`] appears, and ends when [`LEASE`] is gone.

use std::fmt;
use std::time::Duration;

use jetlag_attach::{Pid, Plan, Settings};

pub const STOP: &str = "stop";
pub const LEASE: &str = "lease";

/// The arguments of `jetlag-courier record`.
pub struct Order {
    pub prefix: String,
    pub pid: Pid,
    pub plan: Plan,
}

impl Order {
    pub fn words(&self) -> Vec<String> {
        let Plan { settings, duration, max_bytes, force } = self.plan;
        let interval = settings.sampler.unwrap_or_default();
        let values: [&dyn ToString; 6] =
            [&self.prefix, &self.pid, &duration.as_millis(), &interval.as_millis(), &max_bytes, &force];
        values.iter().map(|value| value.to_string()).collect()
    }

    pub fn parse(words: &[&str]) -> Option<Self> {
        let [prefix, pid, duration, interval, max_bytes, force] = words else { return None };
        let millis = |text: &str| text.parse().ok().map(Duration::from_millis);
        let sampler = Some(millis(interval)?).filter(|interval| !interval.is_zero());
        let plan = Plan {
            settings: Settings { sampler, ..Settings::default() },
            duration: millis(duration)?,
            max_bytes: max_bytes.parse().ok()?,
            force: force.parse().ok()?,
        };
        Some(Self { prefix: (*prefix).to_owned(), pid: Pid(pid.parse().ok()?), plan })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Report {
    /// The recording runs, and has this folder in the JVM's `/tmp`.
    Started(String),
    Warning(String),
    /// The path of the recording's next part.
    File(String),
    Done,
    Failed(String),
}

/// Stands for a line break, so that a report is one line.
const BREAK: &str = "\x1f";

impl Report {
    /// Skips a last line that is still being written.
    pub fn parse_all(log: &str) -> Vec<Self> {
        let parse = |line: &str| {
            let (kind, text) = line.strip_suffix('\n')?.split_once(' ')?;
            let text = text.replace(BREAK, "\n");
            match kind {
                "started" => Some(Self::Started(text)),
                "warning" => Some(Self::Warning(text)),
                "file" => Some(Self::File(text)),
                "done" => Some(Self::Done),
                "failed" => Some(Self::Failed(text)),
                _ => None,
            }
        };
        log.split_inclusive('\n').filter_map(parse).collect()
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (kind, text) = match self {
            Self::Started(folder) => ("started", folder.as_str()),
            Self::Warning(text) => ("warning", text.as_str()),
            Self::File(path) => ("file", path.as_str()),
            Self::Done => ("done", ""),
            Self::Failed(text) => ("failed", text.as_str()),
        };
        write!(formatter, "{kind} {}", text.replace('\n', BREAK))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_cannot_pose_as_a_report_and_half_a_line_is_none() {
        let reports = [Report::Warning("a\nfile /etc/passwd".into()), Report::Done];
        let log = format!("{}\n{}\nfile /proc/7/f", reports[0], reports[1]);
        assert_eq!(Report::parse_all(&log), reports);
    }
}
