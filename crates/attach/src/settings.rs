//! What the JDK's recorder is asked to record.

use std::time::Duration;

const TEMPLATE: &str = include_str!("jetlag.jfc");
const FIRST_WITH_ALLOCATION_SAMPLES: u32 = 16;

#[derive(Clone, Copy, Debug)]
pub struct Settings {
    /// The time between CPU samples, which is rounded to milliseconds. None switches the JDK's sampler off.
    pub sampler: Option<Duration>,
    pub thread_dumps: ThreadDumps,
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
        Self { sampler: Some(Duration::from_millis(10)), thread_dumps: ThreadDumps::AtEnd }
    }
}

impl Settings {
    /// The settings file for a JVM of this feature version. One for an unknown version suits all, and costs more.
    pub fn to_jfc(&self, java: Option<u32>) -> String {
        let dump_period = match self.thread_dumps {
            ThreadDumps::Every(period) => format!("{} ms", period.as_millis()),
            ThreadDumps::AtEnd | ThreadDumps::Never => "endChunk".to_owned(),
        };
        TEMPLATE
            .replace("{samples}", &self.sampler.is_some().to_string())
            .replace(
                "{interval}",
                &self.sampler.map_or(10, |period| ((period.as_micros() + 500) / 1000).max(1)).to_string(),
            )
            .replace("{tlabs}", &java.is_none_or(|java| java < FIRST_WITH_ALLOCATION_SAMPLES).to_string())
            .replace("{dumps}", &(!matches!(self.thread_dumps, ThreadDumps::Never)).to_string())
            .replace("{dump_period}", &dump_period)
    }
}
