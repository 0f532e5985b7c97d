//! The choice of sampler, and the agent's library.

use std::ffi::OsString;
use std::fs::File;
use std::io::{Read, Write};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::builder::{OsStringValueParser, TypedValueParser};
use clap::{Args, ValueEnum};
use jetlag_attach::{Agent, JdkEvents, Obstacle, Plan, Settings};

use super::tracing::Tracing;
use super::values;

/// Empty on a platform that has no agent.
pub static AGENT_LIBRARY: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/agent"));

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Engine {
    /// Jetlag's agent where it can run, and otherwise the JDK's sampler, with the reason
    Auto,
    /// Jetlag's agent, or an error
    Agent,
    /// The JDK's sampler alone. Nothing is loaded into the JVM
    Jfr,
}

#[derive(Args)]
pub struct Sampling {
    /// What takes the samples
    #[arg(long, default_value = "auto")]
    engine: Engine,
    /// The CPU time between a thread's samples. The JDK's sampler rounds it to milliseconds
    #[arg(long, value_name = "TIME", default_value = "10ms", value_parser = values::interval)]
    interval: Duration,
    /// The time between the agent's wall-clock samples, or `off`
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = values::interval_or_off)]
    wall: Duration,
    /// Have the agent use CPU timers even where perf_event is allowed
    #[arg(long)]
    no_perf: bool,
    /// Whether the JDK's recorder runs beside the agent, for other tools to read. Or a settings file for it
    #[arg(long, value_name = "on|off|FILE.jfc", default_value = "on", value_parser = OsStringValueParser::new().try_map(jdk_events))]
    jdk_events: (JdkEvents, Option<&'static str>),
    #[command(flatten)]
    tracing: Tracing,
}

impl Default for Sampling {
    fn default() -> Self {
        let (interval, wall) = (Duration::from_millis(10), Duration::from_millis(50));
        Self {
            engine: Engine::Auto,
            interval,
            wall,
            no_perf: false,
            jdk_events: (JdkEvents::On, None),
            tracing: Tracing::default(),
        }
    }
}

impl Sampling {
    /// A plan with these engines, and the default limits.
    pub fn plan(&self) -> Plan {
        let (jdk_events, file) = self.jdk_events;
        let settings = Settings { sampler: Some(self.interval), file, ..Settings::default() };
        Plan { settings, jdk_events, agent: self.agent(), ..Plan::default() }
    }

    /// What the flags' own parsers cannot know.
    pub fn check(&self) -> Result<(), clap::Error> {
        if self.engine == Engine::Jfr && self.jdk_events.0 == JdkEvents::Off {
            let message = "--engine jfr is the JDK's recorder alone, and --jdk-events off switches that off. Leave one out\n";
            return Err(clap::Error::raw(clap::error::ErrorKind::ArgumentConflict, message));
        }
        self.tracing.check(self.engine != Engine::Jfr)
    }

    fn agent(&self) -> Option<Agent> {
        let trace = self.tracing.trace();
        (self.engine != Engine::Jfr).then_some(Agent {
            library: AGENT_LIBRARY,
            is_required: self.engine == Engine::Agent || !trace.patterns.is_empty(),
            interval: self.interval,
            wall: Some(self.wall).filter(|wall| !wall.is_zero()),
            uses_perf: !self.no_perf,
            trace,
        })
    }
}

/// With the text of a settings file. A launched JVM would go on without its recorder if that were not valid.
fn jdk_events(value: OsString) -> Result<(JdkEvents, Option<&'static str>), String> {
    const MOST_BYTES: u64 = 1 << 20;
    match value.to_str() {
        Some("on") => return Ok((JdkEvents::On, None)),
        Some("off") => return Ok((JdkEvents::Off, None)),
        _ => {}
    }
    let mut bytes = Vec::new();
    let read = File::open(&value).and_then(|file| file.take(MOST_BYTES + 1).read_to_end(&mut bytes));
    if read.map_err(|error| {
        format!("cannot read that file: {error}. Give `on`, `off` or the path of a .jfc file")
    })? as u64
        > MOST_BYTES
    {
        return Err("the file has more than 1 MiB, and so is no settings file. Give a .jfc file".to_owned());
    }
    let (text, ..) = encoding_rs::UTF_8.decode(&bytes);
    let not_settings = |why: String| {
        format!(
            "the file is no settings file of the JDK's recorder: {why}. Start from the JDK's lib/jfr/profile.jfc"
        )
    };
    let document = roxmltree::Document::parse(&text).map_err(|error| not_settings(error.to_string()))?;
    let root = document.root_element();
    if !root.has_tag_name("configuration") || root.attribute("version") != Some("2.0") {
        return Err(not_settings("it must begin with <configuration version=\"2.0\">".to_owned()));
    }
    // Without its declaration, which may name the encoding that it had.
    Ok((JdkEvents::On, Some(text[root.range()].to_owned().leak())))
}

/// `jetlag agent`. Prints the library's path.
pub fn write_agent(folder: &Path) -> Result<()> {
    ensure!(!AGENT_LIBRARY.is_empty(), Obstacle::Platform);
    let path = std::path::absolute(folder.join("libjetlag-agent.so"))?;
    // Writing over a library would crash the JVMs that have it mapped, so a new file takes its place.
    std::fs::create_dir_all(folder)
        .and_then(|()| crate::destination::write(&path, |file| file.write_all(AGENT_LIBRARY)))
        .with_context(|| format!("cannot write {}. Name a folder that you can write to", path.display()))?;
    println!("{}", path.display());
    Ok(())
}
