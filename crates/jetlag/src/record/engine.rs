//! The choice of sampler, and the agent's library.

use std::io::Write;
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::{Args, ValueEnum};
use jetlag_agent_protocol::LIBRARY_FILE;
use jetlag_attach::{Agent, Obstacle, Plan, Settings};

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
    #[command(flatten)]
    tracing: Tracing,
}

impl Default for Sampling {
    fn default() -> Self {
        let (interval, wall) = (Duration::from_millis(10), Duration::from_millis(50));
        Self { engine: Engine::Auto, interval, wall, no_perf: false, tracing: Tracing::default() }
    }
}

impl Sampling {
    /// A plan with these engines, and the default limits.
    pub fn plan(&self) -> Plan {
        let settings = Settings { sampler: Some(self.interval), ..Settings::default() };
        Plan { settings, agent: self.agent(), ..Plan::default() }
    }

    /// What the flags' own parsers cannot know.
    pub fn check(&self) -> Result<(), clap::Error> {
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

/// `jetlag agent`. Prints the library's path.
pub fn write_agent(folder: &Path) -> Result<()> {
    ensure!(!AGENT_LIBRARY.is_empty(), Obstacle::Platform);
    let path = std::path::absolute(folder.join(LIBRARY_FILE))?;
    // Writing over a library would crash the JVMs that have it mapped, so a new file takes its place.
    std::fs::create_dir_all(folder)
        .and_then(|()| crate::destination::write(&path, |file| file.write_all(AGENT_LIBRARY)))
        .with_context(|| format!("cannot write {}. Name a folder that you can write to", path.display()))?;
    println!("{}", path.display());
    Ok(())
}
