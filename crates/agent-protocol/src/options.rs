//! The text after `-agentpath:LIBRARY=`, or in an attach request.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::{DEFAULT_TRACE_BUDGET, Pattern, Refusal, VERSION};

const SHORTEST_INTERVAL: Duration = Duration::from_micros(100);
const LONGEST_TIME: Duration = Duration::from_secs(366 * 86_400);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// The CPU time between a thread's samples.
    pub interval: Duration,
    /// The time between wall-clock samples. None switches them off.
    pub wall: Option<Duration>,
    /// About the most allocations to sample in a second, and the most exceptions. 0 switches both off.
    pub events: u32,
    /// Has the JVM compile its code again, once, if that was compiled without full debug information.
    pub recompiles: bool,
    /// False uses CPU timers even where `perf_event` is allowed.
    pub uses_perf: bool,
    /// The agent stops when the lease file has not been touched for this long. None needs no such file.
    pub lease: Option<Duration>,
    /// It stops after this long in any case.
    pub duration: Option<Duration>,
    /// A new chunk starts this often.
    pub rotate: Duration,
    /// Past this, the oldest chunks are removed, and counted.
    pub max_bytes: u64,
    /// Empty traces nothing.
    pub trace: Vec<Pattern>,
    /// Past this many traced calls, the others are only added up.
    pub trace_budget: u64,
    /// As the JVM sees it.
    pub folder: String,
}

impl Options {
    pub const DEFAULT_EVENTS: u32 = 500;

    pub fn new(folder: String) -> Self {
        Self {
            interval: Duration::from_millis(10),
            wall: Some(Duration::from_millis(50)),
            events: Self::DEFAULT_EVENTS,
            recompiles: false,
            uses_perf: true,
            lease: None,
            duration: None,
            rotate: Duration::from_secs(15),
            max_bytes: 256 << 20,
            trace: Vec::new(),
            trace_budget: DEFAULT_TRACE_BUDGET,
            folder,
        }
    }
}

impl fmt::Display for Options {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let [perf, recompile] =
            [self.uses_perf, self.recompiles].map(|is_on| if is_on { "on" } else { "off" });
        write!(
            formatter,
            "protocol={VERSION},perf={perf},recompile={recompile},events={},max_bytes={},",
            self.events, self.max_bytes
        )?;
        let times = [Some(self.interval), self.wall, self.lease, self.duration, Some(self.rotate)];
        for (name, time) in ["interval", "wall", "lease", "duration", "rotate"].into_iter().zip(times) {
            match time {
                Some(time) => write!(formatter, "{name}={}us,", time.as_micros())?,
                None => write!(formatter, "{name}=off,")?,
            }
        }
        self.trace.iter().try_for_each(|pattern| write!(formatter, "trace={pattern},"))?;
        if !self.trace.is_empty() {
            write!(formatter, "trace_budget={},", self.trace_budget)?;
        }
        write!(formatter, "folder={}", self.folder)
    }
}

impl FromStr for Options {
    type Err = Refusal;

    /// The folder comes last, so that its name may hold any character.
    fn from_str(text: &str) -> Result<Self, Refusal> {
        let (settings, folder) = text.split_once("folder=").unwrap_or((text, ""));
        let mut options = Self::new(folder.to_owned());
        for setting in settings.split(',').filter(|setting| !setting.is_empty()) {
            match setting.split_once('=').ok_or(Refusal::Options)? {
                ("protocol", version) if version.parse() == Ok(VERSION) => {}
                ("protocol", _) => return Err(Refusal::Protocol),
                ("interval", value) => options.interval = time(value)?,
                ("wall", value) => options.wall = time_or_off(value)?,
                ("perf", value @ ("on" | "off")) => options.uses_perf = value == "on",
                ("recompile", value @ ("on" | "off")) => options.recompiles = value == "on",
                ("events", value) => options.events = value.parse().map_err(|_| Refusal::Options)?,
                ("lease", value) => options.lease = time_or_off(value)?,
                ("duration", value) => options.duration = time_or_off(value)?,
                ("rotate", value) => options.rotate = time(value)?,
                ("max_bytes", value) => options.max_bytes = value.parse().map_err(|_| Refusal::Options)?,
                ("trace", value) => options.trace.push(value.parse().map_err(|_| Refusal::Options)?),
                ("trace_budget", value) => {
                    options.trace_budget = value.parse().map_err(|_| Refusal::Options)?
                }
                _ => return Err(Refusal::Options),
            }
        }
        if folder.is_empty() { Err(Refusal::Options) } else { Ok(options) }
    }
}

fn time_or_off(text: &str) -> Result<Option<Duration>, Refusal> {
    (text != "off").then(|| time(text)).transpose()
}

fn time(text: &str) -> Result<Duration, Refusal> {
    let units = [("us", 1), ("ms", 1_000), ("s", 1_000_000), ("m", 60_000_000), ("h", 3_600_000_000)];
    let mut readings = units.into_iter().filter_map(|(unit, micros): (&str, u64)| {
        text.strip_suffix(unit)?.parse::<u64>().ok()?.checked_mul(micros).map(Duration::from_micros)
    });
    readings.find(|time| (SHORTEST_INTERVAL..=LONGEST_TIME).contains(time)).ok_or(Refusal::Options)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn options_read_back_whatever_the_folder_is_called() {
        let folder = "/tmp/a,wall=off,folder=b c".to_owned();
        let options = Options { wall: None, lease: Some(Duration::from_secs(9)), ..Options::new(folder) };
        let trace = ["a.B::<init>", "!a.*"].map(|pattern| pattern.parse().unwrap()).into();
        let options = Options { trace, trace_budget: 7, ..options };
        assert_eq!(options.to_string().parse(), Ok(options));
        let typed: Options = "interval=2ms,duration=5m,folder=out".parse().unwrap();
        assert_eq!((typed.interval.as_micros(), typed.duration), (2_000, Some(Duration::from_secs(300))));
    }

    #[test]
    fn another_protocol_is_named_before_its_options_confuse_us() {
        assert_eq!("protocol=99,novelty=on,folder=x".parse::<Options>(), Err(Refusal::Protocol));
        for text in ["", "interval=10ms", "interval=10,folder=x", "interval=1us,folder=x", "wal=off,folder=x"]
        {
            assert_eq!(text.parse::<Options>(), Err(Refusal::Options), "{text}");
        }
    }
}
