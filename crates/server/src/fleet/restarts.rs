//! The times at which a JVM died, or its container was started again.

use jetlag_batch::{CrashContext, EndKind};
use jetlag_profile::TimeRange;

use super::scope_state::Member;
use crate::views::Restart;

/// In time order. A Pod that is merely deleted has none.
pub fn find(members: &[Member], range: TimeRange) -> Vec<Restart> {
    let restarts = members.iter().flat_map(|member| [rebirth(member, members), death(member)]).flatten();
    let mut restarts: Vec<Restart> = restarts.filter(|restart| range.contains(restart.time)).collect();
    restarts.sort_by_key(|restart| restart.time);
    restarts
}

fn death(member: &Member) -> Option<Restart> {
    let (end, target) = (member.end()?, member.known.target.to_string());
    let has_restarted = member.status().crash.contains(&CrashContext::ContainerRestarted);
    let is_oom_kill = end.kind == EndKind::OomKill;
    (has_restarted || end.kind != EndKind::Exit).then(|| Restart {
        time: end.time,
        target,
        is_oom_kill,
        cause: end.sentence(),
    })
}

/// For a JVM whose forerunner's end was not seen, or lies in another range.
fn rebirth(member: &Member, members: &[Member]) -> Option<Restart> {
    // In a dead JVM's last status, the context is about its own end.
    let (target, crash) =
        (&member.known.target, &member.statuses.iter().rfind(|status| status.end.is_none())?.crash);
    let time = target.jvm_started.filter(|_| crash.contains(&CrashContext::ContainerRestarted))?;
    let forerunners = members.iter().filter(|other| {
        other.known.target.shares_container(target) && other.known.target.jvm_started < target.jvm_started
    });
    let latest = forerunners.max_by_key(|other| other.known.target.jvm_started);
    let is_oom_kill = crash.contains(&CrashContext::OomKilledSeen);
    let cause =
        format!("The container was started again{}.", if is_oom_kill { ", after an OOM kill" } else { "" });
    latest.and_then(death).is_none().then(|| Restart { time, target: target.to_string(), is_oom_kill, cause })
}
