//! Gives each JVM a worker, and reports on the Pods that ask for profiling and have no JVM, or too many.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use jetlag_batch::Reason;
use jetlag_profile::Timestamp;
use tracing::warn;

use super::discovery::{Discovery, Found};
use super::explanation::Explanation;
use super::metadata::Profiling;
use super::pod_facts::{PodFacts, PodId};
use super::reporter::Reporter;
use super::worker::Worker;
use super::{Node, TICK, crashes, lock};

/// Each takes threads and memory, and a container can start any number.
const MOST_JVMS_IN_A_POD: usize = 32;
/// A container may do other things before it starts Java.
const PATIENCE_FOR_A_JVM: Duration = Duration::from_secs(20);
/// A Pod has 30 s to end.
const STOP_PATIENCE: Duration = Duration::from_secs(18);

struct Supervisor<'a> {
    node: &'a Arc<Node>,
    discovery: Discovery,
    workers: Vec<(Found, JoinHandle<()>)>,
    /// Pods that have no JVM or too many, and since when.
    pods_without_worker: HashMap<PodId, (Instant, Reporter<'a>)>,
}

/// Returns when the collector is to stop, and its workers have ended or are stuck.
pub fn run(node: &Arc<Node>) {
    let mut supervisor = Supervisor {
        node,
        discovery: Discovery::new(),
        workers: Vec::new(),
        pods_without_worker: HashMap::new(),
    };
    while !node.is_stopping() {
        node.metrics.note_scan();
        let crowded = supervisor.start_workers();
        supervisor.speak_for_pods(&crowded);
        thread::sleep(TICK);
    }
    let began = Instant::now();
    while began.elapsed() < STOP_PATIENCE
        && supervisor.workers.iter().any(|(_, thread)| !thread.is_finished())
    {
        thread::sleep(TICK / 10);
    }
}

impl Supervisor<'_> {
    /// Gives the Pods that have more JVMs than are taken.
    fn start_workers(&mut self) -> HashSet<PodId> {
        let mut crowded = HashSet::new();
        self.workers.retain(|(_, thread)| !thread.is_finished());
        for found in self.discovery.scan(|pid| self.workers.iter().any(|(known, _)| known.process.pid == pid))
        {
            let pod = lock(&self.node.pods).all.get(&found.pod).cloned();
            // The kubelet names a container a moment after it has started.
            let Some(pod) = pod.filter(|pod| pod.container(&found.container).is_some()) else { continue };
            if self.workers.iter().filter(|(known, _)| known.pod == found.pod).count() >= MOST_JVMS_IN_A_POD {
                crowded.insert(found.pod);
                continue;
            }
            let (node, its_own) = (self.node.clone(), found.clone());
            let thread = thread::Builder::new().name(format!("jvm-{}", found.process.pid));
            match thread.spawn(move || Worker::new(&node, its_own, pod).run()) {
                Ok(thread) => self.workers.push((found, thread)),
                Err(error) => warn!(%error, "a JVM has to wait, since no thread can be started for it"),
            }
        }
        crowded
    }

    fn speak_for_pods(&mut self, crowded: &HashSet<PodId>) {
        let mut pods = lock(&self.node.pods).all.clone();
        pods.retain(|id, pod| {
            pod.is_running
                && pod.profiling != Profiling::NotRequested
                && (crowded.contains(id) || self.workers.iter().all(|(found, _)| found.pod != *id))
        });
        self.pods_without_worker.retain(|id, _| pods.contains_key(id));
        for (id, pod) in pods {
            let new = || (Instant::now(), Reporter::new(self.node, pod.target.clone()));
            let is_crowded = crowded.contains(&id);
            let (since, reporter) = self.pods_without_worker.entry(id).or_insert_with(new);
            if since.elapsed() >= PATIENCE_FOR_A_JVM {
                let contexts = pod.containers.iter().map(|container| crashes::context(container, false));
                let crash = contexts.max_by_key(Vec::len).unwrap_or_default();
                reporter.state(explanation(&pod, is_crowded), crash, Timestamp::now());
            }
        }
    }
}

fn explanation(pod: &PodFacts, is_crowded: bool) -> Explanation {
    Explanation::request_of(pod, Timestamp::now()).err().unwrap_or_else(|| {
        if is_crowded {
            let cause = format!("The Pod has more than {MOST_JVMS_IN_A_POD} JVMs, and the rest are left out");
            return Explanation::new(
                Reason::UnsupportedJvm,
                &cause,
                "Record one of those with `jetlag capture`",
            );
        }
        Explanation::new(
            Reason::UnsupportedJvm,
            "No JVM in this Pod runs for longer than a few seconds, or the node cannot see it",
            "Check that its containers stay up, that it is no native image, and that it runs in no sandbox \
             such as gVisor or Kata",
        )
    })
}
