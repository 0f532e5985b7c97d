//! `jetlag collector`.

use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::Args;
use jetlag_profile::Nanos;

use crate::record::values;

#[derive(Args)]
#[cfg_attr(not(target_os = "linux"), expect(dead_code))]
pub struct Collector {
    /// The server to send batches to. The token is taken from JETLAG_TOKEN
    #[arg(long, value_name = "URL")]
    server: String,
    /// The authority that signed the server's certificate, as PEM
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// The node that this collector runs on
    #[arg(long, value_name = "NAME", env = "NODE_NAME")]
    node: String,
    /// The cluster's name, for a server that has several
    #[arg(long, value_name = "NAME", default_value = "", hide_default_value = true)]
    cluster: String,
    /// Where the spool and the sessions are kept across restarts
    #[arg(long, value_name = "DIR", default_value = "/var/lib/jetlag-collector")]
    state_dir: PathBuf,
    /// The most that may wait for the server. Past it, the oldest batches are dropped and reported
    #[arg(long, value_name = "SIZE", default_value = "256MiB", value_parser = values::size)]
    spool_size: u64,
    /// The longest temporary window that a Pod gets
    #[arg(long, value_name = "TIME", default_value = "1h", value_parser = values::period)]
    max_duration: Nanos,
    /// A Pod label that profiles can be selected by
    #[arg(long, value_name = "NAME")]
    pod_label: Vec<String>,
    /// The CPU time between a thread's samples
    #[arg(long, value_name = "TIME", default_value = "10ms", value_parser = values::interval)]
    interval: Duration,
    /// The time between the agent's wall-clock samples, or `off`
    #[arg(long, value_name = "TIME", default_value = "50ms", value_parser = values::interval_or_off)]
    wall: Duration,
    /// Where /healthz, /readyz and /metrics are served
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4041")]
    listen: SocketAddr,
    /// The collector's own DaemonSet. If that is gone when the collector ends, it removes its state
    #[arg(long, value_name = "NAME")]
    daemon_set: Option<String>,
}

#[cfg(target_os = "linux")]
pub fn run(arguments: Collector) -> anyhow::Result<()> {
    use jetlag_attach::{Agent, Trace};
    use jetlag_kubernetes::collector::{self, Config};

    let token = std::env::var(jetlag_client::TOKEN_VARIABLE).ok();
    let server =
        jetlag_client::Client::new(&arguments.server, token.as_deref(), arguments.ca_file.as_deref())?;
    let config = Config {
        node: arguments.node,
        cluster: arguments.cluster,
        state_folder: arguments.state_dir,
        spool_bytes: arguments.spool_size,
        longest_window: arguments.max_duration,
        pod_labels: arguments.pod_label,
        agent: Agent {
            library: crate::record::AGENT_LIBRARY,
            is_required: false,
            interval: arguments.interval,
            wall: Some(arguments.wall).filter(|wall| !wall.is_zero()),
            // A perf event adds to each context switch, and is more exact only over a few seconds.
            uses_perf: false,
            trace: Trace::default(),
        },
        listen: arguments.listen,
        daemon_set: arguments.daemon_set,
    };
    tracing_subscriber::fmt().with_writer(std::io::stderr).with_target(false).init();
    let interrupt = crate::record::Interrupt::catch()?;
    Ok(collector::run(config, server, interrupt.is_raised.clone())?)
}

#[cfg(not(target_os = "linux"))]
pub fn run(_: Collector) -> anyhow::Result<()> {
    anyhow::bail!("the collector runs only on Linux nodes. Install it with the Helm chart")
}
