//! Finds JVMs through `/proc`. Their own lists miss those of a user without a name, or without counters.

use std::fs;
use std::time::Duration;

use super::jvm::Jvm;
use super::process::Process;
use super::wire::Deadline;
use crate::command_line::CommandLine;
use crate::{Error, Facts, Pid, Result, choose};

/// Enough for `java … & jetlag record $!`.
const STARTUP_PATIENCE: Duration = Duration::from_secs(4);

#[derive(Debug)]
pub struct Listed {
    pub pid: Pid,
    pub uid: u32,
    pub main: Option<String>,
    /// A JVM that is closed to us, or has only begun to start, is listed with the reason.
    pub jvm: Result<Jvm>,
}

/// Every JVM that `/proc` shows, by pid. None is signalled or connected to.
pub fn list() -> Vec<Listed> {
    pids().into_iter().filter_map(listed).collect()
}

pub(super) fn pids() -> Vec<Pid> {
    let entries = fs::read_dir("/proc").into_iter().flatten().flatten();
    let mut pids: Vec<Pid> =
        entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok().map(Pid)).collect();
    pids.sort_unstable();
    pids
}

pub(super) fn listed(pid: Pid) -> Option<Listed> {
    match Jvm::open(pid) {
        Ok(jvm) => Some(Listed { pid, uid: jvm.facts().uid, main: jvm.facts().main.clone(), jvm: Ok(jvm) }),
        Err(error @ (Error::OtherUser { .. } | Error::Capabilities | Error::Starting)) => {
            let process = Process::open(pid).ok()?;
            let main = CommandLine::parse(&process.read("cmdline").ok()?, &[], &mut |_| None).main;
            Some(Listed { pid, uid: process.status.uid, main, jvm: Err(error) })
        }
        Err(_) => None,
    }
}

/// The JVM with this pid, main class or jar. One that is starting is given a few seconds.
pub fn find(wanted: &str) -> Result<Jvm> {
    let attempt = || {
        let jvm = Jvm::open(wanted.parse().map(Pid).or_else(|_| pid_of(wanted))?)?;
        if let Err(Error::Starting) = jvm.check_attach() { Err(Error::Starting) } else { Ok(jvm) }
    };
    let settled = || Some(attempt()).filter(|outcome| !matches!(outcome, Err(Error::Starting)));
    Deadline::after(STARTUP_PATIENCE).poll(settled).unwrap_or(Err(Error::Starting))
}

fn pid_of(name: &str) -> Result<Pid> {
    let (open, closed): (Vec<Listed>, Vec<Listed>) = list().into_iter().partition(|each| each.jvm.is_ok());
    let facts: Vec<Facts> =
        open.into_iter().flat_map(|each| each.jvm).map(|jvm| jvm.facts().clone()).collect();
    match choose(&facts, Some(name)) {
        // Opening one that is closed to us will say why it is.
        Err(error @ (Error::NoMatch { .. } | Error::NoJvms)) => {
            let is_it =
                |each: &&Listed| each.main.as_ref().is_some_and(|main| crate::facts::names(main, name));
            closed.iter().find(is_it).map(|each| each.pid).ok_or(error)
        }
        chosen => chosen.map(|jvm| jvm.pid),
    }
}
