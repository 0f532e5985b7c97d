//! What is known of JVMs that died, and the workloads that get no agent because it crashed them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use jetlag_batch::{CrashContext, End, EndKind};
use jetlag_profile::Timestamp;

use super::pod_facts::{Container, Exit};
use super::recording::EndEvidence;
use super::state;

/// SIGILL, SIGABRT, SIGBUS, SIGFPE and SIGSEGV, as a container's exit code.
const CRASH_CODES: [i32; 5] = [132, 134, 135, 136, 139];

pub const WHY_BLOCKED: &str =
    "a JVM of this workload crashed in the agent's code. Please report it, with that JVM's `hs_err` file";

/// For a JVM that runs in this container now.
pub fn context(container: &Container, is_profiled: bool) -> Vec<CrashContext> {
    let was_killed = container.exits.first().is_some_and(|exit| exit.is_oom_kill);
    present([was_killed, container.has_restarted, container.has_restarted && is_profiled])
}

pub fn describe_end(
    evidence: &EndEvidence,
    exit: Option<&Exit>,
    has_restarted: bool,
    died: Timestamp,
) -> (End, Vec<CrashContext>) {
    let was_killed = evidence.saw_oom_kill || exit.is_some_and(|exit| exit.is_oom_kill);
    let kind = match (was_killed, has_crashed(evidence, exit)) {
        (true, _) => EndKind::OomKill,
        (false, true) => EndKind::Crash,
        (false, false) => EndKind::Exit,
    };
    (
        End { time: died, kind, exit_code: exit.map(|exit| exit.code) },
        present([was_killed, has_restarted, false]),
    )
}

pub fn is_the_agents_fault(evidence: &EndEvidence, exit: Option<&Exit>) -> bool {
    has_crashed(evidence, exit) && evidence.implicates_agent
}

/// Whether the thread that crashed is the agent's, or was in its code. Later sections name every thread and library.
pub fn report_implicates_agent(report: &str) -> bool {
    let thread = report.split_once("T H R E A D").map_or("", |(_, thread)| thread);
    let mut stack =
        thread.lines().take_while(|line| !line.starts_with("siginfo") && !line.contains("P R O C E S S"));
    stack.any(|line| {
        line.contains("[libjetlag-agent")
            || (line.starts_with("Current thread") && line.contains("\"jetlag-"))
    })
}

fn has_crashed(evidence: &EndEvidence, exit: Option<&Exit>) -> bool {
    evidence.saw_crash_report || exit.is_some_and(|exit| CRASH_CODES.contains(&exit.code))
}

fn present(holds: [bool; 3]) -> Vec<CrashContext> {
    use CrashContext::{ContainerRestarted, OomKilledSeen, ProfilingWindowAfterRestart};
    let all = [OomKilledSeen, ContainerRestarted, ProfilingWindowAfterRestart];
    all.into_iter().zip(holds).filter_map(|(context, holds)| holds.then_some(context)).collect()
}

pub struct AgentBlocklist {
    path: PathBuf,
    workloads: BTreeSet<String>,
}

impl AgentBlocklist {
    pub fn open(path: PathBuf) -> Self {
        Self { workloads: state::load(&path).unwrap_or_default(), path }
    }

    pub fn holds(&self, workload: &str) -> bool {
        self.workloads.contains(workload)
    }

    pub fn add(&mut self, workload: &str) {
        if self.workloads.insert(workload.to_owned()) {
            state::store_or_warn(&self.path, &self.workloads);
        }
    }
}

#[test]
fn only_the_thread_that_crashed_can_implicate_the_agent() {
    let report = |thread: &str, frame: &str| {
        report_implicates_agent(&format!(
            "Command Line: -agentpath:libjetlag-agent-2.so\n-- T H R E A D --\n\nCurrent thread (0x7f): JavaThread \"{thread}\"\n\n\
             Native frames:\nC  [{frame}+0x10]\n\nsiginfo: SIGSEGV\n-- P R O C E S S --\nJavaThread \"jetlag-namer\"\n[libjetlag-agent-2.so]"
        ))
    };
    let cases = [("main", "libz.so"), ("main", "libjetlag-agent-2.so"), ("jetlag-namer", "libjvm.so")];
    assert_eq!(cases.map(|(thread, frame)| report(thread, frame)), [false, true, true]);
}
