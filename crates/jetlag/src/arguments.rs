//! The command line.

use std::path::PathBuf;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, Subcommand, ValueEnum};
use jetlag_analysis::request::{FlowOrder, Grouping, Selection, ThreadOrder, TopOrder, ViewMode};
use jetlag_profile::{Kind, TimeSpec};
use serde::de::{DeserializeOwned, IntoDeserializer};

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
    /// Write the agent's library, for a JVM's -agentpath option
    Agent {
        /// The folder to write libjetlag-agent.so into
        #[arg(value_name = "DIR", default_value = ".")]
        folder: PathBuf,
    },
    /// Receive, keep and serve the profiles of many JVMs
    Server(crate::server::ServerArguments),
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
    Summary {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        range: ServerRange,
        /// Print the view as JSON
        #[arg(long)]
        json: bool,
    },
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
    /// Write stacks for other tools
    Export {
        #[command(flatten)]
        source: Source,
        #[command(flatten)]
        selection: SelectionFlags,
        #[arg(long)]
        format: ExportFormat,
        /// Weigh stacks by their number of samples
        #[arg(long)]
        count: bool,
        /// Write to this file, and not to standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
    },
    /// Print the API's OpenAPI description
    #[command(hide = true)]
    Openapi,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum ExportFormat {
    /// A line a stack: its frames joined by semicolons, and its weight
    Collapsed,
}

#[derive(Args)]
pub struct Files {
    /// JFR recordings (plain, gzip, zip, lz4 or zstd), repository folders, or - for standard input
    #[arg(required = true, value_name = "FILE")]
    pub paths: Vec<PathBuf>,
}

#[derive(Args)]
pub struct ServerRange {
    /// RFC 3339, or a time ago [default: -15m]
    #[arg(
        long,
        value_name = "TIME",
        allow_hyphen_values = true,
        requires = "server",
        help_heading = "A server"
    )]
    from: Option<TimeSpec>,
    /// The end of the range, written like --from [default: now]
    #[arg(
        long,
        value_name = "TIME",
        allow_hyphen_values = true,
        requires = "server",
        help_heading = "A server"
    )]
    to: Option<TimeSpec>,
}

impl ServerRange {
    pub fn selection(&self) -> Selection {
        Selection { from: self.from, to: self.to, ..Selection::default() }
    }
}

#[derive(Args)]
pub struct Serving {
    /// Where to listen. Port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:0")]
    pub listen: String,
    /// Let --listen name an address that other machines can reach. There is no sign-in
    #[arg(long)]
    pub allow_remote: bool,
    /// Only print the URL
    #[arg(long)]
    pub no_browser: bool,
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

#[derive(Args, Clone)]
#[command(next_help_heading = "Selection")]
pub struct SelectionFlags {
    /// What to measure
    #[arg(long, default_value = "cpu", value_parser = choice::<Kind>(&["cpu", "wall", "io", "alloc", "lock"]))]
    kind: Kind,
    /// Java threads and frames; those and the JVM's own threads; or every recorded frame
    #[arg(long, default_value = "user", value_parser = choice::<ViewMode>(&["user", "expert", "machine"]))]
    view: ViewMode,
    /// Only threads whose name matches
    #[arg(long, value_name = "REGEX")]
    thread: Option<String>,
    /// RFC 3339, an offset into the recording (30s), or a time ago (-15m)
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    from: Option<TimeSpec>,
    /// The end of the range, written like --from
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    to: Option<TimeSpec>,
    /// The application's packages or classes, in place of the guess. May be repeated
    #[arg(long, value_name = "PREFIX", value_delimiter = ',')]
    app: Vec<String>,
    /// Only stacks that hold this method, class or package. May be repeated, and then all must be held
    #[arg(long, value_name = "NAME")]
    contains: Vec<String>,
    /// Only this lock class, address, file or allocated class
    #[arg(long, value_name = "NAME")]
    subject: Option<String>,
    /// Include idle time: pool threads waiting for work, accept, idle selectors
    #[arg(long)]
    idle: bool,
    /// Keep the native frames that Java code called
    #[arg(long)]
    native: bool,
    /// Give inlined frames' time to the compiled method that really ran, where skid cannot mislead
    #[arg(long)]
    fold_inlined: bool,
}

impl SelectionFlags {
    pub fn selection(&self) -> Selection {
        let Self { kind, view, thread, from, to, app, contains, subject, idle, native, fold_inlined } =
            self.clone();
        Selection {
            kind,
            view,
            thread,
            from,
            to,
            app,
            contains,
            subject,
            idle,
            native,
            fold_inlined,
            ..Selection::default()
        }
    }
}

/// Reads a word as the API reads it.
fn choice<T: DeserializeOwned + Clone + Send + Sync + 'static>(
    words: &'static [&str],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(words.iter().copied()).try_map(
        |word: String| -> Result<T, serde::de::value::Error> { T::deserialize(word.into_deserializer()) },
    )
}
