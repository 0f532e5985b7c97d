//! What the JDK's recorder is asked to record.

use std::time::Duration;

use crate::Facts;

const TEMPLATE: &str = include_str!("jetlag.jfc");
const FIRST_WITH_ALLOCATION_SAMPLES: u32 = 16;
/// Earlier JDKs would write an event for every exception, which a storm of them makes costly.
const FIRST_WITH_THROTTLED_EXCEPTIONS: u32 = 25;
const FIRST_WITH_SURVIVORS: u32 = 11;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The time between CPU samples, which is rounded to milliseconds. None switches the JDK's sampler off.
    pub sampler: Option<Duration>,
    /// Whether JDK 25 also samples by CPU time. It logs an error if another profiler has SIGPROF.
    pub may_take_signal: bool,
    pub thread_dumps: ThreadDumps,
    /// Whether to follow some objects, and write those that are alive at the end.
    pub survivors: bool,
    /// The text of the user's own settings file, which takes the place of all the above.
    pub file: Option<&'static str>,
}

/// Each dump stops all threads while it is taken.
#[derive(Clone, Copy, Debug)]
pub enum ThreadDumps {
    Never,
    /// At the end of each chunk, and so at the end of the recording.
    AtEnd,
    Every(Duration),
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            sampler: Some(Duration::from_millis(10)),
            may_take_signal: true,
            thread_dumps: ThreadDumps::AtEnd,
            survivors: true,
            file: None,
        }
    }
}

impl Settings {
    /// The settings file for a JVM that runs already.
    pub fn to_jfc_for(&self, jvm: &Facts) -> String {
        let may_take_signal = self.may_take_signal && !jvm.has_other_profiler();
        Self { may_take_signal, ..*self }.to_jfc(jvm.version.map(|version| version.feature))
    }

    /// The settings file for a JVM of this feature version. One for an unknown version suits all, and costs more.
    pub fn to_jfc(&self, java: Option<u32>) -> String {
        if let Some(file) = self.file {
            return file.to_owned();
        }
        let dump_period = match self.thread_dumps {
            ThreadDumps::Every(period) => format!("{} ms", period.as_millis()),
            ThreadDumps::AtEnd | ThreadDumps::Never => "endChunk".to_owned(),
        };
        let is_from = |first: u32| java.is_some_and(|java| java >= first);
        TEMPLATE
            .replace("{exceptions}", &is_from(FIRST_WITH_THROTTLED_EXCEPTIONS).to_string())
            .replace("{survivors}", &(self.survivors && is_from(FIRST_WITH_SURVIVORS)).to_string())
            .replace("{samples}", &self.sampler.is_some().to_string())
            .replace(
                "{interval}",
                &self.sampler.map_or(10, |period| ((period.as_micros() + 500) / 1000).max(1)).to_string(),
            )
            .replace("{cpu_time}", &(self.sampler.is_some() && self.may_take_signal).to_string())
            .replace("{tlabs}", &java.is_none_or(|java| java < FIRST_WITH_ALLOCATION_SAMPLES).to_string())
            .replace("{dumps}", &(!matches!(self.thread_dumps, ThreadDumps::Never)).to_string())
            .replace("{dump_period}", &dump_period)
    }
}
