//! What a Pod's spec and status say about its containers.

use k8s_openapi::api::core::v1::{ContainerState, ContainerStatus, Pod, SecurityContext};
use kube::ResourceExt;

use crate::error::{Error, Result};

/// The containers that can be entered. Sidecars may be init containers that keep running.
fn statuses(pod: &Pod) -> impl Iterator<Item = &ContainerStatus> {
    let lists =
        pod.status.iter().flat_map(|status| [&status.container_statuses, &status.init_container_statuses]);
    lists.flatten().flatten()
}

pub fn status<'a>(pod: &'a Pod, container: &str) -> Option<&'a ContainerStatus> {
    let ephemeral = pod.status.iter().flat_map(|status| &status.ephemeral_container_statuses).flatten();
    statuses(pod).chain(ephemeral).find(|status| status.name == container)
}

pub fn runs(status: &ContainerStatus) -> bool {
    status.state.as_ref().is_some_and(|state| state.running.is_some())
}

pub fn is_running(pod: &Pod) -> bool {
    statuses(pod).any(runs)
}

pub fn is_ready(pod: &Pod) -> bool {
    let mut conditions = pod.status.iter().flat_map(|status| &status.conditions).flatten();
    conditions.any(|condition| condition.type_ == "Ready" && condition.status == "True")
}

pub fn require_running(pod: Pod) -> Result<Pod> {
    if is_running(&pod) { Ok(pod) } else { Err(not_running(&pod, statuses(&pod).next())) }
}

/// The running containers, or the one that is named.
pub fn running<'a>(pod: &'a Pod, named: Option<&str>) -> Result<Vec<&'a ContainerStatus>> {
    let Some(name) = named else { return Ok(statuses(pod).filter(|status| runs(status)).collect()) };
    match statuses(pod).find(|status| status.name == name) {
        Some(status) if runs(status) => Ok(vec![status]),
        Some(status) => Err(not_running(pod, Some(status))),
        None => Err(Error::Choose {
            problem: format!("{} has no container {name}", pod.name_any()),
            choices: statuses(pod).map(|status| format!("-c {}", status.name)).collect(),
        }),
    }
}

/// Names a container that should run and does not, which may be why no JVM was found.
pub fn stopped_container(pod: &Pod) -> Option<Error> {
    let mut containers = pod.status.iter().flat_map(|status| &status.container_statuses).flatten();
    containers.find(|status| !runs(status)).map(|status| not_running(pod, Some(status)))
}

fn not_running(pod: &Pod, container: Option<&ContainerStatus>) -> Error {
    let phase = pod.status.as_ref().and_then(|status| status.phase.as_deref()).unwrap_or("Unknown");
    let state =
        container.and_then(|status| Some(format!("{}: {}", status.name, reason(status.state.as_ref()?)?)));
    Error::NotRunning {
        pod: pod.name_any(),
        state: state.map_or(phase.to_owned(), |state| format!("{phase}; container {state}")),
    }
}

pub fn reason(state: &ContainerState) -> Option<&str> {
    let waiting = state.waiting.as_ref().and_then(|waiting| waiting.reason.as_deref());
    waiting.or(state.terminated.as_ref().and_then(|ended| ended.reason.as_deref()))
}

pub fn security_context(pod: &Pod, container: &str) -> SecurityContext {
    let mut containers =
        pod.spec.iter().flat_map(|spec| spec.containers.iter().chain(spec.init_containers.iter().flatten()));
    let found = containers.find(|candidate| candidate.name == container);
    found.and_then(|container| container.security_context.clone()).unwrap_or_default()
}

/// Whether a container sees processes that are not its own.
pub fn shares_pids(pod: &Pod) -> bool {
    pod.spec
        .as_ref()
        .is_some_and(|spec| spec.share_process_namespace == Some(true) || spec.host_pid == Some(true))
}

/// The runtime's id of a container, as its cgroup's name has it.
pub fn runtime_id<'a>(pod: &'a Pod, container: &str) -> Option<&'a str> {
    status(pod, container)?.container_id.as_deref()?.rsplit('/').next()
}

/// Whether nothing can enter this container again.
pub fn has_ended_for_good(pod: &Pod, container: &str) -> bool {
    let is_ephemeral = statuses(pod).all(|status| status.name != container);
    let never_restarts =
        pod.spec.as_ref().is_some_and(|spec| spec.restart_policy.as_deref() == Some("Never"));
    pod.metadata.deletion_timestamp.is_some()
        || (is_ephemeral || never_restarts) && !status(pod, container).is_some_and(runs)
}

/// What has ended a container since `earlier`, if anything has.
pub fn fate(earlier: &Pod, name: &str, now: Option<&Pod>) -> Option<String> {
    let deleted = || Some("the Pod was deleted".to_owned());
    // A StatefulSet gives a new Pod the old one's name.
    let Some(pod) = now.filter(|pod| pod.uid() == earlier.uid()) else { return deleted() };
    let (before, status) = (status(earlier, name)?, status(pod, name)?);
    if runs(status) && status.container_id == before.container_id {
        return None;
    }
    if let Some(status) = pod.status.as_ref().filter(|status| status.reason.as_deref() == Some("Evicted")) {
        return Some(format!(
            "the Pod was evicted ({})",
            status.message.as_deref().unwrap_or("no reason given")
        ));
    }
    if pod.metadata.deletion_timestamp.is_some() {
        return deleted();
    }
    let ended =
        [&status.state, &status.last_state].into_iter().find_map(|state| state.as_ref()?.terminated.as_ref());
    let how = match ended {
        Some(ended) if ended.reason.as_deref() == Some("OOMKilled") => {
            "was killed for exceeding its memory limit (OOMKilled)".to_owned()
        }
        Some(ended) => format!("exited with status {}", ended.exit_code),
        None => "ended".to_owned(),
    };
    let restart = if status.restart_count > before.restart_count { ", and was restarted" } else { "" };
    Some(format!("container {name} {how}{restart}"))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, from_value, json};

    use super::*;

    fn pod(id: &str, restarts: u32, state: Value, last_state: Value) -> Pod {
        let status = json!({
            "name": "app", "containerID": id, "restartCount": restarts, "state": state, "lastState": last_state,
        });
        from_value(json!({"metadata": {}, "status": {"containerStatuses": [status]}})).unwrap()
    }

    #[test]
    fn tells_how_a_container_ended() {
        let running = || json!({"running": {}});
        let killed = || json!({"terminated": {"exitCode": 137, "reason": "OOMKilled"}});
        let before = pod("a", 1, running(), killed());
        let fate = |now: Option<&Pod>| fate(&before, "app", now);

        assert_eq!(fate(Some(&before)), None, "an earlier kill is no news");
        assert_eq!(fate(None).unwrap(), "the Pod was deleted");
        let exited = pod("a", 1, json!({"terminated": {"exitCode": 3}}), killed());
        assert_eq!(fate(Some(&exited)).unwrap(), "container app exited with status 3");
        assert_eq!(
            fate(Some(&pod("b", 2, running(), killed()))).unwrap(),
            "container app was killed for exceeding its memory limit (OOMKilled), and was restarted"
        );
    }
}
