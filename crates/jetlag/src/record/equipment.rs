//! Decides what a JVM that we launch samples with.

use std::ffi::OsStr;

use anyhow::Result;
use jetlag_attach::launch::Launch;
use jetlag_attach::{Agent, Error, LaunchedAgent};

use super::java_version::version_banner;
use crate::render;

/// Adds the agent to a launch, or warns of why not. `java` is tried with it first, since a JVM that cannot
/// load an agent does not start.
pub fn add_agent(launch: &mut Launch, agent: Option<Agent>, java: Option<&OsStr>) -> Result<()> {
    let Some(agent) = agent else { return Ok(()) };
    let mut prepared = LaunchedAgent::prepare(&agent, launch);
    if let (Ok(candidate), Some(java)) = (&prepared, java) {
        prepared = candidate.judge_trial(&version_banner(java, &[&candidate.option])?).and(prepared);
    }
    match prepared {
        Ok(prepared) => launch.agent = Some(prepared),
        Err(Error::NoAgent(obstacle)) => render::complain("warning", &agent.give_up(obstacle)?),
        Err(error) => return Err(error.into()),
    }
    Ok(())
}

/// Whether a JVM with these arguments may load another profiler, which would take the signal from our agent.
pub fn may_load_profiler<'a>(arguments: impl Iterator<Item = &'a OsStr>) -> bool {
    let inherited = super::java_version::OPTION_VARIABLES.into_iter().filter_map(std::env::var_os);
    let words = arguments.map(OsStr::to_owned).chain(inherited);
    words.map(|word| word.to_string_lossy().into_owned()).any(|word| {
        word.starts_with('@')
            || ["-agent", "-javaagent", "OptionsFile"].iter().any(|mark| word.contains(mark))
    })
}
