//! What `jetlag capture` and its courier say to each other.
//!
//! They talk through files that share a prefix, so that a broken connection loses nothing. The courier
//! prints [`Report`]s to one, stops recording when [`STOP`] appears, and ends when [`LEASE`] is gone.

use std::time::Duration;
use std::{fmt, fs};

use jetlag_attach::{Agent, JdkEvents, Pid, Plan, Settings};

pub const AGENT: &str = "agent";
pub const SETTINGS: &str = "jfc";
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
        let Plan { settings, jdk_events, agent, duration, max_bytes, force, .. } = self.plan;
        let micros = |time: Option<Duration>| time.unwrap_or_default().as_micros().to_string();
        let mut words = vec![self.prefix.clone(), self.pid.to_string(), micros(duration)];
        words.extend([
            micros(settings.sampler),
            max_bytes.to_string(),
            force.to_string(),
            (jdk_events == JdkEvents::Off).to_string(),
        ]);
        if let Some(agent) = agent {
            let options = agent.options(self.prefix.clone(), &self.plan);
            words.extend([agent.is_required.to_string(), options.to_string()]);
        }
        words
    }

    /// An order for the agent reads its library from the file [`AGENT`]. The user's settings, if any, are in [`SETTINGS`].
    pub fn parse(words: &[&str]) -> Option<Self> {
        let [prefix, pid, duration, sampler, max_bytes, force, is_agent_alone, agent @ ..] = words else {
            return None;
        };
        let time = |text: &str| text.parse().ok().filter(|micros| *micros > 0).map(Duration::from_micros);
        let agent = match agent {
            [is_required, options] => {
                let library = fs::read(format!("{prefix}.{AGENT}")).ok()?.leak();
                Some(Agent::parse(library, is_required.parse().ok()?, options)?)
            }
            _ => None,
        };
        let file = fs::read_to_string(format!("{prefix}.{SETTINGS}")).ok().map(|text| &*text.leak());
        let plan = Plan {
            settings: Settings { sampler: time(sampler), file, ..Settings::default() },
            jdk_events: if is_agent_alone.parse().ok()? { JdkEvents::Off } else { JdkEvents::On },
            agent,
            duration: time(duration),
            rotation: None,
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
    /// The agent samples, into this folder. It comes before `Started`.
    Sampling(String),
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
                "sampling" => Some(Self::Sampling(text)),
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
            Self::Sampling(folder) => ("sampling", folder.as_str()),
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
