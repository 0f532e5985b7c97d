//! What a recording is to be, and why it ended.

use std::time::Duration;

use crate::jfr::{GRACE, Recording};
use crate::{Agent, JdkEvents, MIB, Settings};

/// The longest that a bounded recording of a running JVM lasts.
const WEEK: Duration = Duration::from_secs(7 * 86_400);
/// The longest that a continuous session's recorder outlives its client. It must cover three rotations.
const RECORDER_LEASE: Duration = Duration::from_secs(300);

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    /// For the JDK's recorder. [`crate::Engines`] switches its sampler off while the agent samples.
    pub settings: Settings,
    pub jdk_events: JdkEvents,
    pub agent: Option<Agent>,
    /// None records until the client stops it.
    pub duration: Option<Duration>,
    /// Makes the session continuous, with chunks of the agent that are this long. None is a bounded session.
    pub rotation: Option<Duration>,
    /// About the most to keep on the JVM's disk. It is lowered if that has less room.
    pub max_bytes: u64,
    /// Record a JVM that is near its memory limit.
    pub force: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    Elapsed,
    Interrupted,
    JvmEnded,
    DiskLow,
    SizeLimit,
}

impl Default for Plan {
    fn default() -> Self {
        let settings = Settings::default();
        Self {
            settings,
            jdk_events: JdkEvents::On,
            agent: None,
            duration: None,
            rotation: None,
            max_bytes: 1024 * MIB,
            force: false,
        }
    }
}

impl Plan {
    pub fn is_continuous(&self) -> bool {
        self.rotation.is_some()
    }

    /// How long a bounded session lasts.
    pub fn longest(&self) -> Duration {
        self.duration.unwrap_or(WEEK)
    }

    /// A recording for the JDK's recorder. `budget` is the size at which its client stops it.
    pub fn recording(&self, name: String, settings_path: String, path: String, budget: u64) -> Recording {
        // We stop before the JVM ends it or drops anything. These limits are for when we are killed.
        let duration = self.longest() + GRACE;
        let (duration, max_bytes) = match self.is_continuous() {
            true => (duration.min(RECORDER_LEASE), budget),
            false => (duration, budget + budget / 2),
        };
        Recording { name, settings_path, path, duration, max_bytes }
    }
}

impl Ending {
    pub fn warning(self, budget: u64) -> Option<String> {
        Some(match self {
            Self::Elapsed | Self::Interrupted => return None,
            Self::JvmEnded => "the JVM ended while it was being recorded".into(),
            Self::DiskLow => {
                "stopped early, since the JVM's disk was filling up. Free some space there".into()
            }
            Self::SizeLimit => format!(
                "stopped early, at the size limit of {:.1} MiB. Raise --max-size, or give the JVM's /tmp more room",
                budget as f64 / MIB as f64
            ),
        })
    }
}
