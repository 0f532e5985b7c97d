//! The command line.

mod selection;

use std::path::PathBuf;

use clap::{ArgGroup, Args, Parser, Subcommand};
use jetlag_analysis::request::{FlowOrder, Grouping, ThreadOrder, TopOrder};
use jetlag_server::ExportFormat;

use self::selection::ServerRange;
pub use self::selection::{SelectionFlags, choice};
use crate::source::{ScopeFlags, Source, Trust};

/// Finds the Java stack responsible for CPU, latency, I/O wait, GC, allocation, lock and deadlock problems.
#[derive(Parser)]
#[command(name = "jetlag", version, max_term_width = 110)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
}

#[derive(Subcommand)]
pub enum Command {
    /// Record a sample service that has known problems, and open it
    Demo {
        #[command(flatten)]
        serving: Serving,
        /// Keep the recording in this file
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Only record
        #[arg(long, requires = "output")]
        no_open: bool,
        #[command(flatten)]
        secrets: crate::secrets::Secrets,
    },
    /// Explore recordings in the browser
    Open {
        #[command(flatten)]
        files: Files,
        #[command(flatten)]
        serving: Serving,
    },
    /// List the JVMs on this machine, and whether each can be recorded
    Ps {
        /// Print the list as JSON
        #[arg(long)]
        json: bool,
    },
    /// Record a running JVM, or a command from its start
    Record(crate::record::RecordArguments),
    /// Record a JVM in a Kubernetes Pod, and bring the recording here
    Capture(crate::capture::Capture),
    /// Profile the JVMs of a Kubernetes node, and send their recordings to a server
    Collector(crate::collector::Collector),
    /// Make the certificate of the Helm chart's server
    #[command(hide = true)]
    Certify(crate::certify::Certify),
    /// Write the agent's library, for a JVM's -agentpath option
    Agent {
        /// The folder to write libjetlag-agent.so into
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// Receive, keep and serve the profiles of many JVMs
    Server(crate::server::ServerArguments),
    /// Copy a server's embedded store into ClickHouse. It can be stopped and run again
    CopyStore(crate::clickhouse::CopyArguments),
    /// Send recordings to a server
    Upload(crate::upload::UploadArguments),
    /// Say which of a server's JVMs are being profiled, and what became of their batches
    Status {
        /// The server. The token comes from JETLAG_TOKEN
        #[arg(long, value_name = "URL", help_heading = "A server")]
        server: String,
        #[command(flatten)]
        trust: Trust,
        #[command(flatten)]
        scope: ScopeFlags,
        #[command(flatten)]
        range: ServerRange,
        /// Print the view as JSON
        #[arg(long)]
        json: bool,
    },
    /// Say what recordings hold
    #[command(group = ArgGroup::new("range").args(["from", "to"]).multiple(true).conflicts_with("paths"))]
    Summary {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        range: ServerRange,
        /// Print the view as JSON
        #[arg(long)]
        json: bool,
    },
    /// Say what is wrong and which method is responsible, the most costly first
    Explain(Report),
    /// Compare two profiles, and fail on a regression
    Diff(crate::diff::DiffArguments),
    /// Rank methods by their cost
    Top {
        #[command(flatten)]
        report: Report,
        /// What a row is
        #[arg(long, default_value = "method", value_parser = choice::<Grouping>(&["method", "class", "package"]))]
        by: Grouping,
        /// The column to sort by
        #[arg(long, default_value = "app_self", value_parser = choice::<TopOrder>(&["app_self", "self", "total", "name"]))]
        sort: TopOrder,
    },
    /// Rank threads and their pools by CPU and by time in each state
    Threads {
        #[command(flatten)]
        report: Report,
        /// The column to sort by
        #[arg(long, default_value = "cpu", value_parser = choice::<ThreadOrder>(&[
            "cpu", "allocated", "running", "runnable", "lock", "io", "waiting", "sleeping", "idle", "name",
        ]))]
        sort: ThreadOrder,
        #[command(flatten)]
        live: Live,
    },
    /// Show garbage collections, their pauses and their causes
    Gc(Report),
    /// Rank contended locks, with who waited and who held them
    Locks(Report),
    /// Find threads that wait for each other, in the thread dumps
    Deadlocks {
        #[command(flatten)]
        report: Report,
        #[command(flatten)]
        live: Live,
    },
    /// Say how far a profile can be trusted, and how to get a better one
    Fidelity(Report),
    /// Count and time each method's calls, and find those that repeat
    Flow {
        #[command(flatten)]
        report: Report,
        /// The column to sort by
        #[arg(long, default_value = "cumulative", value_parser = choice::<FlowOrder>(&[
            "cumulative", "base", "calls", "mean", "p50", "p90", "p99", "max", "name",
        ]))]
        sort: FlowOrder,
        /// Only methods whose name holds this text
        #[arg(long, value_name = "TEXT")]
        search: Option<String>,
        /// Use the samples, even where there is an exact trace
        #[arg(long)]
        estimate: bool,
    },
    /// Print a recording's raw events, of any type
    Events(crate::events::EventsArguments),
    /// Write a profile for other tools, or as a page to attach to a ticket
    Export {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        selection: SelectionFlags,
        /// A line a stack; one page with the flame graph and the table; for `go tool pprof`; or Chrome's trace format,
        /// for Perfetto and Firefox Profiler
        #[arg(long, value_parser = choice::<ExportFormat>(&["collapsed", "html", "pprof", "trace"]))]
        format: ExportFormat,
        /// Weigh stacks by their number of samples
        #[arg(long)]
        count: bool,
        /// Write to this file, and not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print the script that completes these commands in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the manual pages into a folder
    #[command(hide = true)]
    Manual { folder: PathBuf },
    /// Print the API's OpenAPI description
    #[command(hide = true)]
    Openapi,
}

#[derive(Args)]
pub struct Files {
    /// JFR recordings (plain, gzip, zip, lz4 or zstd), repository folders, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct Serving {
    /// Where to listen. Port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub listen: String,
    /// Let --listen name an address that other machines can reach. They need the printed URL, which holds a key
    #[arg(long)]
    pub allow_remote: bool,
    /// Only print the URL
    #[arg(long)]
    pub no_browser: bool,
    /// Let the Events page unmask the environment, properties, arguments, passwords and tokens
    #[arg(long)]
    pub show_secrets: bool,
    /// A folder of Java or Kotlin source, a source jar or a JDK's src.zip. May be repeated
    #[arg(long, value_name = "DIR|JAR")]
    pub source: Vec<PathBuf>,
}

#[derive(Args)]
#[command(next_help_heading = "A running JVM")]
pub struct Live {
    /// In place of FILE, take a thread dump now of the JVM with this pid or main class
    #[arg(long, conflicts_with_all = ["paths", "server", "from", "to"])]
    pub pid: Option<String>,
}

/// What the commands that print a view share.
#[derive(Args)]
pub struct Report {
    #[command(flatten)]
    pub source: Source,
    /// Print the view as JSON
    #[arg(long)]
    pub json: bool,
    /// The most rows to print [default: 20, and all in JSON]
    #[arg(long, value_name = "ROWS")]
    limit: Option<usize>,
    #[command(flatten)]
    pub selection: SelectionFlags,
}

impl Report {
    pub fn limit(&self) -> Option<usize> {
        self.limit.or((!self.json).then_some(20))
    }
}
