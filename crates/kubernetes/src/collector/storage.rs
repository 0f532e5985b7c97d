//! A Pod's storage limits, measured on its node.

use std::collections::{BTreeMap, HashMap};
use std::fs;
use std::os::fd::OwnedFd;
use std::time::Instant;

use jetlag_attach::Jvm;
use jetlag_batch::Reason;

use super::cgroup::container_of;
use super::discovery::Found;
use super::disk_usage::{self, NODE};
use super::explanation::Explanation;
use super::pod_facts::{ContainerId, PodFacts, PodId};
use crate::storage::{Area, Headroom, Shortage, pause_after};

const USUAL_KUBELET_FOLDER: &str = "/var/lib/kubelet";

/// Watches the limits that count one JVM's recording.
pub struct StorageGauge {
    pod: PodId,
    container: ContainerId,
    /// Where the recording is written, as the JVM sees it.
    folders: Vec<String>,
    /// Each container's writable layer, as the node sees it.
    layers: HashMap<ContainerId, Option<String>>,
    next_reading: Instant,
}

impl StorageGauge {
    pub fn new(found: &Found, jvm: &Jvm) -> Self {
        Self {
            pod: found.pod.clone(),
            container: found.container.clone(),
            folders: jvm.recording_folders(),
            layers: HashMap::new(),
            next_reading: Instant::now(),
        }
    }

    /// None where no limit applies, and when the last reading is recent.
    pub fn read(&mut self, pod: &PodFacts) -> Option<Headroom> {
        let began = Instant::now();
        let container = pod.container(&self.container).filter(|_| began >= self.next_reading)?;
        let limits =
            pod.storage.on(self.folders.iter().map(|folder| (container.name.as_str(), folder.as_str())));
        let measure = |area: &Area| Some((area.clone(), disk_usage::bytes_in(&self.open(pod, area)?)?));
        let usage: BTreeMap<Area, u64> = limits.areas().into_iter().filter_map(measure).collect();
        self.next_reading = Instant::now() + pause_after(began.elapsed());
        limits.headroom(&usage, false)
    }

    fn open(&mut self, pod: &PodFacts, area: &Area) -> Option<OwnedFd> {
        let PodId(uid) = &self.pod;
        match area {
            Area::Volume(name) => {
                let open = |kubelet: &str| {
                    disk_usage::open(&format!("{kubelet}/pods/{uid}/volumes/kubernetes.io~empty-dir/{name}"))
                };
                open(USUAL_KUBELET_FOLDER).or_else(|| open(kubelet_folder(&mounts_of(NODE)?)?))
            }
            Area::Logs(name) => disk_usage::open(&format!(
                "/var/log/pods/{}_{}_{uid}/{name}",
                pod.target.namespace, pod.target.pod
            )),
            Area::Layer(name) => {
                let mut containers = pod.containers.iter().chain(&pod.ephemeral_containers);
                let id = containers.find(|container| container.name == *name)?.id.as_ref()?;
                disk_usage::open(self.layers.entry(id.clone()).or_insert_with(|| find_layer(id)).as_ref()?)
            }
        }
    }
}

impl From<Shortage> for Explanation {
    fn from(shortage: Shortage) -> Self {
        Self::of_message(Reason::AttachFailed, &shortage.to_string())
    }
}

fn mounts_of(process: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("{process}/mountinfo")).ok()?).into_owned())
}

/// Found by the mount of a service account's token. At least the collector's own Pod has one.
fn kubelet_folder(mountinfo: &str) -> Option<&str> {
    let mut points = mountinfo.lines().filter_map(|line| line.split(' ').nth(4));
    points.find_map(|point| {
        Some(point.split_once("/volumes/kubernetes.io~projected/")?.0.rsplit_once("/pods/")?.0)
    })
}

fn find_layer(container: &ContainerId) -> Option<String> {
    let mut processes = fs::read_dir("/proc").ok()?.flatten().map(|entry| entry.path().display().to_string());
    processes.find_map(|process| {
        container_of(&fs::read_to_string(format!("{process}/cgroup")).ok()?)
            .filter(|(_, id)| id == container)?;
        upper_folder(&mounts_of(&process)?).map(str::to_owned)
    })
}

/// Of a root that is an overlay, as it is unless the node keeps its images on ZFS or the like.
fn upper_folder(mountinfo: &str) -> Option<&str> {
    let root = mountinfo.lines().find(|line| line.split(' ').nth(4) == Some("/"))?;
    root.split([' ', ',']).find_map(|option| option.strip_prefix("upperdir="))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_nodes_folders_are_found_in_its_mounts() {
        let mounts = "90 80 0:50 / / rw - overlay overlay rw,lowerdir=/l/1:/l/2,upperdir=/snapshots/7/fs,workdir=/w\n\
                      91 90 0:51 / /var/lib/k0s/kubelet/pods/1-2/volumes/kubernetes.io~projected/token rw - tmpfs tmpfs rw";
        assert_eq!(upper_folder(mounts), Some("/snapshots/7/fs"));
        assert_eq!(kubelet_folder(mounts), Some("/var/lib/k0s/kubelet"));
        assert_eq!(upper_folder("90 80 0:50 / / rw - zfs pool/7 rw"), None);
    }
}
