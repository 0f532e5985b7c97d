//! The node's Pods, and when each first asked for a temporary window.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use jetlag_profile::Timestamp;
use k8s_openapi::api::core::v1::Pod;
use kube::ResourceExt;
use kube::runtime::watcher::Event;

use super::metadata::{Metadata, Profiling};
use super::pod_facts::{PodFacts, PodId};
use super::{Config, state};

pub struct Pods {
    pub all: BTreeMap<PodId, Arc<PodFacts>>,
    /// They have been listed once.
    pub are_known: bool,
    windows: BTreeMap<PodId, Timestamp>,
    windows_path: PathBuf,
    /// Those of a listing that is under way.
    listed: BTreeSet<PodId>,
}

impl Pods {
    pub fn new(windows_path: PathBuf) -> Self {
        let windows = state::load(&windows_path).unwrap_or_default();
        Self { all: BTreeMap::new(), are_known: false, windows, windows_path, listed: BTreeSet::new() }
    }

    pub fn apply(&mut self, event: Event<Pod>, config: &Config) {
        let windows = self.windows.len();
        // The control group of a static Pod bears the id that its mirror names.
        let id = |pod: &Pod| {
            let mirrored = pod.annotations().get("kubernetes.io/config.mirror").cloned();
            // Only a static Pod's id has no dash, so this annotation cannot name an ordinary Pod.
            PodId(mirrored.filter(|id| !id.contains('-')).or(pod.uid()).unwrap_or_default())
        };
        match event {
            Event::Init => self.listed.clear(),
            Event::InitApply(pod) => {
                self.listed.insert(id(&pod));
                self.update(id(&pod), &pod, config);
            }
            Event::InitDone => {
                self.all.retain(|id, _| self.listed.contains(id));
                self.windows.retain(|id, _| self.listed.contains(id));
                self.are_known = true;
            }
            Event::Apply(pod) => self.update(id(&pod), &pod, config),
            Event::Delete(pod) => {
                self.all.remove(&id(&pod));
                self.windows.remove(&id(&pod));
            }
        }
        if self.windows.len() != windows {
            state::store_or_warn(&self.windows_path, &self.windows);
        }
    }

    fn update(&mut self, id: PodId, pod: &Pod, config: &Config) {
        let metadata = Metadata::new(pod.labels(), pod.annotations());
        let profiling = metadata.profiling();
        if !metadata.is_temporary() {
            self.windows.remove(&id);
        }
        let duration = if let Profiling::Requested(request) = &profiling { request.duration } else { None };
        let until = duration.map(|duration| {
            let first_seen = self.windows.entry(id.clone()).or_insert_with(Timestamp::now);
            first_seen.plus(duration.min(config.longest_window))
        });
        self.all.insert(id, Arc::new(PodFacts::of(pod, profiling, until, config)));
    }
}
