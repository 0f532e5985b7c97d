//! The limits on a Pod's files, past which the kubelet evicts it. No file system shows them.
//!
//! | Limit | What the kubelet counts against it |
//! |---|---|
//! | An `emptyDir`'s `sizeLimit` | All of that volume |
//! | A container's `ephemeral-storage` | Its writable layer and its logs |
//! | The sum of those, even if only one container has one | Every layer and log, and the `emptyDir`s on disk |

mod headroom;
mod quantity;

use std::collections::BTreeSet;
use std::fmt;
use std::path::Path;

use k8s_openapi::api::core::v1::{self as api, Pod};

pub use self::headroom::{Headroom, Shortage, pause_after};
use crate::pod;

/// The kubelet keeps five files of 10 MiB, unless it is told otherwise.
const MOST_LOG_BYTES: u64 = 50 << 20;

/// Files that the kubelet measures as one, by the name of their container or volume.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Area {
    Layer(String),
    Logs(String),
    Volume(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Scope {
    Volume(String),
    Container(String),
    Pod,
}

#[derive(Clone, Debug)]
struct Limit {
    scope: Scope,
    bytes: u64,
    /// Each with the most that it can hold, if anything bounds it.
    areas: Vec<(Area, Option<u64>)>,
}

#[derive(Clone, Debug)]
pub struct Mount {
    pub container: String,
    pub volume: String,
    pub path: String,
    /// Empty for the whole volume.
    pub part: String,
}

/// Some or all of a Pod's limits.
#[derive(Clone, Debug, Default)]
pub struct Limits {
    limits: Vec<Limit>,
    pub mounts: Vec<Mount>,
}

impl Limits {
    pub fn of(pod: &Pod) -> Self {
        let Some(spec) = &pod.spec else { return Self::default() };
        let containers = || spec.containers.iter().chain(spec.init_containers.iter().flatten());
        let runs = |name: &str| pod::status(pod, name).is_some_and(pod::runs);
        let (mut limits, mut pod_areas) = (Vec::new(), Vec::new());
        for container in containers().filter(|container| runs(&container.name)) {
            let (name, limit) = (&container.name, limit_of(container));
            let mut areas =
                vec![(Area::Logs(name.clone()), Some(MOST_LOG_BYTES.min(limit.unwrap_or(u64::MAX))))];
            if pod::security_context(pod, name).read_only_root_filesystem != Some(true) {
                areas.push((Area::Layer(name.clone()), limit));
            }
            pod_areas.extend(areas.clone());
            limits.extend(limit.map(|bytes| Limit { scope: Scope::Container(name.clone()), bytes, areas }));
        }
        for container in spec.ephemeral_containers.iter().flatten().filter(|container| runs(&container.name))
        {
            pod_areas.push((Area::Layer(container.name.clone()), None));
        }
        for volume in spec.volumes.iter().flatten() {
            let Some(source) = &volume.empty_dir else { continue };
            let limit = source.size_limit.as_ref().and_then(quantity::limit);
            let areas = vec![(Area::Volume(volume.name.clone()), limit)];
            if source.medium.as_deref().is_none_or(str::is_empty) {
                pod_areas.extend(areas.clone());
            }
            limits.extend(limit.map(|bytes| Limit {
                scope: Scope::Volume(volume.name.clone()),
                bytes,
                areas,
            }));
        }
        limits.extend(limit_of_pod(spec).map(|bytes| Limit { scope: Scope::Pod, bytes, areas: pod_areas }));
        let mounts = containers().filter(|_| !limits.is_empty()).flat_map(mounts_of).collect();
        Self { limits, mounts }
    }

    /// The limits that count what is written in these folders, each given with its container.
    pub fn on<'a>(&self, folders: impl IntoIterator<Item = (&'a str, &'a str)>) -> Self {
        let written: Vec<Area> =
            folders.into_iter().map(|(container, path)| self.area_of(container, path)).collect();
        // A container that has just been added is in no list yet.
        let has_layer = written.iter().any(|area| matches!(area, Area::Layer(_)));
        let counts = |limit: &&Limit| {
            (has_layer && limit.scope == Scope::Pod)
                || limit.areas.iter().any(|(area, _)| written.contains(area))
        };
        Self { limits: self.limits.iter().filter(counts).cloned().collect(), mounts: self.mounts.clone() }
    }

    fn area_of(&self, container: &str, path: &str) -> Area {
        let holds = |mount: &&Mount| mount.container == container && Path::new(path).starts_with(&mount.path);
        let innermost = self.mounts.iter().filter(holds).max_by_key(|mount| mount.path.len());
        innermost
            .map_or_else(|| Area::Layer(container.to_owned()), |mount| Area::Volume(mount.volume.clone()))
    }

    /// What has to be measured.
    pub fn areas(&self) -> BTreeSet<&Area> {
        self.limits.iter().flat_map(|limit| &limit.areas).map(|(area, _)| area).collect()
    }
}

fn limit_of(container: &api::Container) -> Option<u64> {
    quantity::limit(container.resources.as_ref()?.limits.as_ref()?.get("ephemeral-storage")?)
}

/// The containers' sum, or what an init container and the sidecars before it have, if that is more.
fn limit_of_pod(spec: &api::PodSpec) -> Option<u64> {
    let (mut sidecars, mut at_start) = (0_u64, 0);
    for container in spec.init_containers.iter().flatten() {
        let together = sidecars.saturating_add(limit_of(container).unwrap_or(0));
        at_start = at_start.max(together);
        if container.restart_policy.as_deref() == Some("Always") {
            sidecars = together;
        }
    }
    let running = spec.containers.iter().filter_map(limit_of).fold(sidecars, u64::saturating_add);
    Some(running.max(at_start)).filter(|bytes| *bytes > 0)
}

fn mounts_of(container: &api::Container) -> impl Iterator<Item = Mount> {
    container.volume_mounts.iter().flatten().map(|mount| Mount {
        container: container.name.clone(),
        volume: mount.name.clone(),
        path: mount.mount_path.clone(),
        // An expression may give each container another part.
        part: match &mount.sub_path_expr {
            Some(expression) => format!("{}/{expression}", container.name),
            None => mount.sub_path.clone().unwrap_or_default(),
        },
    })
}

impl fmt::Display for Area {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Layer(container) => write!(formatter, "the files of container {container}"),
            Self::Logs(container) => write!(formatter, "the logs of container {container}"),
            Self::Volume(volume) => write!(formatter, "the volume {volume}"),
        }
    }
}

impl fmt::Display for Scope {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Volume(volume) => write!(formatter, "the sizeLimit of the emptyDir {volume}"),
            Self::Container(container) => {
                write!(formatter, "the ephemeral-storage limit of container {container}")
            }
            Self::Pod => formatter.write_str("the sum of its containers' ephemeral-storage limits"),
        }
    }
}

#[cfg(test)]
mod tests;
