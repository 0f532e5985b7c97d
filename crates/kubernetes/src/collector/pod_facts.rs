//! The little that is kept of a Pod.

use std::collections::BTreeMap;

use jetlag_batch::{Target, limits};
use jetlag_profile::Timestamp;
use k8s_openapi::api::core::v1::{ContainerState, ContainerStatus, Pod};
use kube::ResourceExt;
use serde::{Deserialize, Serialize};

use super::Config;
use super::metadata::Profiling;
use crate::storage::Limits;

const SERVICE_LABELS: [&str; 3] = ["app.kubernetes.io/name", "app", "k8s-app"];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
pub struct PodId(pub String);

/// Of one run of a container, without its runtime's prefix.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ContainerId(pub String);

#[derive(Debug)]
pub struct PodFacts {
    /// Without a container or a JVM.
    pub target: Target,
    /// `namespace/name` of what made the Pod.
    pub workload: String,
    pub profiling: Profiling,
    /// When its temporary window ends.
    pub until: Option<Timestamp>,
    pub is_running: bool,
    pub containers: Vec<Container>,
    /// These are not profiled, but their files count against the Pod's limit.
    pub ephemeral_containers: Vec<Container>,
    pub storage: Limits,
}

#[derive(Clone, Debug)]
pub struct Container {
    pub name: String,
    pub id: Option<ContainerId>,
    pub has_restarted: bool,
    /// The latest first.
    pub exits: Vec<Exit>,
}

#[derive(Clone, Debug)]
pub struct Exit {
    pub container: Option<ContainerId>,
    pub code: i32,
    pub is_oom_kill: bool,
}

impl PodFacts {
    pub fn of(pod: &Pod, profiling: Profiling, until: Option<Timestamp>, config: &Config) -> Self {
        let namespace = pod.namespace().unwrap_or_default();
        let status = pod.status.iter();
        // A sidecar may be an init container.
        let lists = status.flat_map(|status| [&status.container_statuses, &status.init_container_statuses]);
        let ephemeral = pod.status.iter().flat_map(|status| &status.ephemeral_container_statuses);
        Self {
            workload: format!("{namespace}/{}", workload(pod)),
            target: Target {
                namespace,
                service: service(pod),
                pod: pod.name_any(),
                cluster: config.cluster.clone(),
                node: config.node.clone(),
                labels: kept_labels(pod, &config.pod_labels),
                ..Target::default()
            },
            profiling,
            until,
            is_running: pod.status.as_ref().is_some_and(|status| status.phase.as_deref() == Some("Running"))
                && pod.metadata.deletion_timestamp.is_none(),
            containers: lists.flatten().flatten().map(Container::of).collect(),
            ephemeral_containers: ephemeral.flatten().map(Container::of).collect(),
            storage: Limits::of(pod),
        }
    }

    pub fn container(&self, id: &ContainerId) -> Option<&Container> {
        self.containers.iter().find(|container| container.id.as_ref() == Some(id))
    }

    pub fn exit_of(&self, id: &ContainerId) -> Option<&Exit> {
        let mut exits = self.containers.iter().flat_map(|container| &container.exits);
        exits.find(|exit| exit.container.as_ref() == Some(id))
    }
}

impl Container {
    fn of(status: &ContainerStatus) -> Self {
        let id = |text: &Option<String>| Some(ContainerId(text.as_ref()?.rsplit('/').next()?.to_owned()));
        let exit = |state: &Option<ContainerState>| {
            let ended = state.as_ref()?.terminated.as_ref()?;
            let is_oom_kill = ended.reason.as_deref() == Some("OOMKilled");
            Some(Exit { container: id(&ended.container_id), code: ended.exit_code, is_oom_kill })
        };
        Self {
            name: status.name.clone(),
            id: id(&status.container_id),
            has_restarted: status.restart_count > 0,
            exits: [&status.state, &status.last_state].into_iter().filter_map(exit).collect(),
        }
    }
}

fn service(pod: &Pod) -> String {
    let mut named = SERVICE_LABELS.iter().filter_map(|label| pod.labels().get(*label));
    named.find(|name| !name.is_empty()).cloned().unwrap_or_else(|| workload(pod))
}

/// From the owner's name alone, which spares the right to read ReplicaSets and Jobs.
fn workload(pod: &Pod) -> String {
    let Some(owner) = pod.owner_references().iter().find(|owner| owner.controller == Some(true)) else {
        return pod.name_any();
    };
    // A CronJob's Jobs end in the minutes since 1970.
    let is_schedule = |suffix: &str| suffix.len() >= 8 && suffix.bytes().all(|byte| byte.is_ascii_digit());
    let is_hash = |suffix: &str| {
        pod.labels().iter().any(|(label, value)| label.ends_with("pod-template-hash") && value == suffix)
    };
    match (owner.kind.as_str(), owner.name.rsplit_once('-')) {
        ("ReplicaSet", Some((name, suffix))) if is_hash(suffix) => name.to_owned(),
        ("Job", Some((name, suffix))) if is_schedule(suffix) => name.to_owned(),
        ("Node", _) => pod.name_any(),
        _ => owner.name.clone(),
    }
}

fn kept_labels(pod: &Pod, wanted: &[String]) -> BTreeMap<String, String> {
    let is_kept = |name: &String| wanted.contains(name) && name.len() <= limits::LABEL_BYTES;
    pod.labels().clone().into_iter().filter(|(name, _)| is_kept(name)).take(limits::LABELS).collect()
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    #[test]
    fn a_service_is_named_by_its_label_or_else_by_its_workload() {
        let named = |labels: Value, kind: &str, name: &str| {
            let owner =
                json!({"apiVersion": "v1", "kind": kind, "name": name, "uid": "1", "controller": true});
            let metadata = json!({"name": "the-pod", "labels": labels, "ownerReferences": [owner]});
            service(&serde_json::from_value(json!({"metadata": metadata})).unwrap())
        };
        assert_eq!(named(json!({"app": "b", "app.kubernetes.io/name": "a"}), "Job", "c"), "a");
        assert_eq!(named(json!({"pod-template-hash": "7d9f"}), "ReplicaSet", "web-shop-7d9f"), "web-shop");
        assert_eq!(named(json!({"app": ""}), "ReplicaSet", "web-shop"), "web-shop");
        assert_eq!(named(json!({}), "Job", "report-29345678"), "report");
        assert_eq!(named(json!({}), "StatefulSet", "kafka-2"), "kafka-2");
    }
}
