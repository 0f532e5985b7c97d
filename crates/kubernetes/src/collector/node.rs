//! What the collector's threads share.

use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::{fs, io};

use jetlag_batch::{BatchId, Envelope, Loss, Outcome, Target};
use jetlag_profile::Timestamp;

use super::Config;
use super::crashes::AgentBlocklist;
use super::metrics::Metrics;
use super::pods::Pods;
use super::saved_sessions::{SavedSession, SavedSessions};
use super::spool::{self, Spool};

const SESSIONS: &str = "sessions";
const SPOOL: &str = "spool";
const WINDOWS: &str = "windows.json";
const AGENT_BLOCKLIST: &str = "without-agent.json";

pub struct Node {
    pub config: Config,
    pub pods: Mutex<Pods>,
    pub agent_blocklist: Mutex<AgentBlocklist>,
    pub saved_sessions: SavedSessions,
    /// The sessions whose JVMs ended while no collector ran.
    pub abandoned: Vec<SavedSession>,
    pub spool: Spool,
    pub metrics: Metrics,
    stop: Arc<AtomicBool>,
}

impl Node {
    pub fn open(config: Config, stop: Arc<AtomicBool>) -> io::Result<Self> {
        let folder = &config.state_folder;
        let saved_sessions = SavedSessions::open(&folder.join(SESSIONS))?;
        let promised: Vec<BatchId> =
            saved_sessions.entries().into_iter().filter_map(|(_, saved)| saved.last_batch).collect();
        let orphans = saved_sessions.orphans();
        let node = Self {
            abandoned: orphans.iter().map(|(_, saved)| saved.clone()).collect(),
            pods: Mutex::new(Pods::new(folder.join(WINDOWS))),
            agent_blocklist: Mutex::new(AgentBlocklist::open(folder.join(AGENT_BLOCKLIST))),
            spool: Spool::open(&folder.join(SPOOL), config.spool_bytes, &promised)?,
            metrics: Metrics::default(),
            saved_sessions,
            config,
            stop,
        };
        orphans.into_iter().for_each(|(path, saved)| node.report_lost(&path, saved));
        Ok(node)
    }

    pub fn is_stopping(&self) -> bool {
        self.stop.load(Ordering::Relaxed)
    }

    pub fn envelope(&self, target: Option<Target>) -> Envelope {
        let (cluster, node) = (self.config.cluster.clone(), self.config.node.clone());
        let name = Target { cluster, node, ..Target::default() }.collector_name();
        Envelope { collector: Some(name), ..Envelope::new(spool::new_id(), target) }
    }

    /// Reports the end of an earlier collector's session as lost.
    pub fn report_lost(&self, path: &Path, saved: SavedSession) {
        if let Some(cursor) = saved.cursor {
            let reason = "The JVM ended or closed itself off while its collector was away.".to_owned();
            let loss = Loss {
                outcome: Outcome::Dropped,
                batches: 1,
                from: cursor.recorder,
                to: Timestamp::now(),
                reason,
            };
            self.spool.add(&Envelope { losses: vec![loss], ..self.envelope(Some(saved.target)) }, &[], || ());
        }
        _ = fs::remove_file(path);
    }

    /// Only what is ours, whatever else the folder holds. Batches that no server has taken wait for a later install.
    pub fn remove_state(&self) {
        let is_all_sent = self.spool.figures().0 == 0;
        for name in [SESSIONS, WINDOWS, AGENT_BLOCKLIST].into_iter().chain(is_all_sent.then_some(SPOOL)) {
            let path = self.config.state_folder.join(name);
            _ = fs::remove_dir_all(&path).or_else(|_| fs::remove_file(&path));
        }
    }
}
