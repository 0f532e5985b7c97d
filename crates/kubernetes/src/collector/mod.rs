//! The node collector: profiles the JVMs whose Pods ask for it, and sends their chunks to the server.
//!
//! [`watch`] keeps the node's Pods, [`supervisor`] finds their JVMs, and a [`worker`] for each runs its
//! [`recording`]. Batches go through the [`spool`] to the [`sender`].

mod allocators;
mod blanking;
mod cgroup;
mod chunk_file;
mod counters;
mod crashes;
mod discovery;
mod disk_usage;
mod dropped;
mod dumps;
mod explanation;
mod harvest;
mod metadata;
mod metrics;
mod node;
mod pace;
mod packer;
mod pod_facts;
mod pods;
mod recording;
mod reporter;
mod saved_sessions;
mod sender;
mod spool;
mod state;
mod storage;
mod supervisor;
mod watch;
mod worker;

use std::fs::File;
use std::net::SocketAddr;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use jetlag_attach::Agent;
use jetlag_profile::Nanos;
use tracing::info;

use self::node::Node;
use crate::error::causes;

const BATCH_PERIOD: Nanos = Nanos::SECOND.times(15);
/// The server expects one each minute.
const STATUS_PERIOD: Nanos = Nanos::SECOND.times(50);
const TICK: Duration = Duration::from_secs(1);
/// For the last batches, when the collector is told to end.
const SEND_PATIENCE: Duration = Duration::from_secs(5);

pub struct Config {
    pub node: String,
    /// Empty where the server has only one.
    pub cluster: String,
    pub state_folder: PathBuf,
    pub spool_bytes: u64,
    pub longest_window: Nanos,
    /// The Pods' labels that their targets get.
    pub pod_labels: Vec<String>,
    /// Its interval is also that of the JDK's sampler.
    pub agent: Agent,
    /// For health and metrics.
    pub listen: SocketAddr,
    /// The collector's own. When that is deleted, so is the state.
    pub daemon_set: Option<String>,
}

#[derive(Debug, thiserror::Error)]
pub enum CollectorError {
    #[error("cannot keep state in {0}: {1}. Give --state-dir a folder that the collector can write to")]
    State(PathBuf, io::Error),
    #[error("another collector uses {0}. Run only one on a node")]
    Taken(PathBuf),
    #[error("cannot listen on {0}: {1}. Give --listen another address")]
    Listen(SocketAddr, io::Error),
    #[error("the collector has no access to Kubernetes ({0}). Run it in a Pod with a service account")]
    Kubernetes(String),
    #[error("the collector cannot start its threads: {0}. Raise its limits")]
    Threads(io::Error),
}

/// Runs until `stop` is set, and then ends its sessions.
pub fn run(
    config: Config,
    server: jetlag_client::Client,
    stop: Arc<AtomicBool>,
) -> Result<(), CollectorError> {
    let cluster = kube::Config::incluster().map_err(|error| CollectorError::Kubernetes(causes(&error)))?;
    let folder = config.state_folder.clone();
    let unwritable = |cause| CollectorError::State(folder.clone(), cause);
    let claim = fs::create_dir_all(&folder).and_then(|()| File::open(&folder)).map_err(unwritable)?;
    // The kubelet makes it for all of the node's users to read, and the spool holds every Pod's profiles.
    if let Err(error) = claim.set_permissions(PermissionsExt::from_mode(0o700)) {
        tracing::warn!(%error, "the state folder cannot be closed to the node's other users");
    }
    claim.try_lock().map_err(|_| CollectorError::Taken(folder.clone()))?;
    let node = Arc::new(Node::open(config, stop).map_err(unwritable)?);

    jetlag_attach::allow_many_open_files();
    // The allocator asks for huge pages, of which each thread would take its own.
    _ = rustix::thread::disable_transparent_huge_pages(true);
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(CollectorError::Threads)?.block_on(serve(node, cluster, server))
}

async fn serve(
    node: Arc<Node>,
    cluster: kube::Config,
    server: jetlag_client::Client,
) -> Result<(), CollectorError> {
    let client =
        kube::Client::try_from(cluster).map_err(|error| CollectorError::Kubernetes(causes(&error)))?;
    let address = node.config.listen;
    let listener = tokio::net::TcpListener::bind(address).await;
    let listener = listener.map_err(|cause| CollectorError::Listen(address, cause))?;
    tokio::spawn(axum::serve(listener, metrics::routes(node.clone())).into_future());
    let (watcher, watched) = (client.clone(), node.clone());
    tokio::spawn(async move { watch::follow_pods(watcher, &watched).await });
    let sending = node.clone();
    thread::Builder::new().spawn(move || sender::run(&sending, &server)).map_err(CollectorError::Threads)?;

    info!(node = node.config.node, "collecting");
    let supervised = node.clone();
    let ended = tokio::task::spawn_blocking(move || supervisor::run(&supervised)).await;
    ended.map_err(|panic| CollectorError::Threads(panic.into()))?;
    let began = Instant::now();
    while node.spool.figures().0 > 0 && began.elapsed() < SEND_PATIENCE {
        tokio::time::sleep(TICK / 10).await;
    }
    if let Some(daemon_set) = &node.config.daemon_set
        && watch::is_uninstalled(client, daemon_set).await
    {
        info!("uninstalled, so the state is removed");
        node.remove_state();
    }
    Ok(())
}

/// One worker's panic is not to end the others.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
