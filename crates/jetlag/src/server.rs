//! `jetlag server`.

use std::fs;
use std::io::{self, IsTerminal};
use std::path::{Path, PathBuf};

use anyhow::{Context, anyhow};
use clap::{Args, ValueEnum};
use jetlag_analysis::format;
use jetlag_profile::Nanos;
use jetlag_server::{Hosts, Listening, PlainHttp, Role, Settings, Tls, Tokens};
use jetlag_source::Sources;
use jetlag_store::{Limits, Store, retention};
use tracing::Level;

use crate::clickhouse::ClickHouseFlags;
use crate::listening::{self, BadUsage};
use crate::record::values;

const TOKEN_VARIABLES: [(Role, &str); 2] =
    [(Role::Ingest, "JETLAG_INGEST_TOKEN"), (Role::Read, "JETLAG_READ_TOKEN")];

#[derive(Args)]
pub struct ServerArguments {
    /// Where to listen. Port 0 picks a free port
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:4040")]
    listen: String,
    /// Where the embedded store is kept
    #[arg(long, value_name = "DIR", default_value = "jetlag-data", conflicts_with = "clickhouse")]
    data_dir: PathBuf,
    /// How long data is kept. The store remembers it, and a new one begins with 7d
    #[arg(long, value_name = "TIME", value_parser = values::period)]
    retention: Option<Nanos>,
    /// Past this, the oldest data goes sooner. The store remembers it, and a new one begins with 20GiB, or with four
    /// fifths of a smaller disk
    #[arg(long, value_name = "SIZE", value_parser = values::disk_size, conflicts_with = "clickhouse")]
    disk_budget: Option<u64>,
    /// A folder of Java or Kotlin source, a source jar or a JDK's src.zip. May be repeated
    #[arg(long, value_name = "DIR|JAR")]
    source: Vec<PathBuf>,
    /// The least that is logged. The log is JSON lines, unless it goes to a terminal
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LogLevel,

    /// A file with lines of `ingest` or `read`, a token, and any namespaces to limit it to. Tokens for all
    /// namespaces also come from JETLAG_INGEST_TOKEN and JETLAG_READ_TOKEN
    #[arg(long, value_name = "FILE", help_heading = "Access")]
    tokens: Option<PathBuf>,
    /// Start without tokens off loopback too. Anyone who can reach the server may then read and write
    #[arg(long, conflicts_with = "tokens", help_heading = "Access")]
    allow_anonymous: bool,
    /// Serve HTTPS with this PEM certificate chain
    #[arg(long, value_name = "FILE", requires = "tls_key", help_heading = "Access")]
    tls_cert: Option<PathBuf>,
    /// Its PEM private key
    #[arg(long, value_name = "FILE", requires = "tls_cert", help_heading = "Access")]
    tls_key: Option<PathBuf>,
    /// From where plain HTTP is still taken on the same port. Health and metrics always are
    #[arg(long, value_name = "FROM", requires = "tls_cert", help_heading = "Access")]
    allow_http: Option<HttpClients>,

    /// The largest body of a batch
    #[arg(long, value_name = "SIZE", default_value = "64MiB", value_parser = values::size, help_heading = "Limits")]
    max_batch_size: u64,
    /// The most that a batch may hold once decompressed
    #[arg(long, value_name = "SIZE", default_value = "256MiB", value_parser = values::size, help_heading = "Limits")]
    max_decompressed_size: u64,
    /// The most events in a timeline or an execution flow
    #[arg(long, value_name = "COUNT", default_value_t = Limits::default().events, help_heading = "Limits")]
    max_events: u64,
    /// The longest range of a whole namespace's allocation summary
    #[arg(long, value_name = "TIME", default_value = "30m", value_parser = values::period, help_heading = "Limits")]
    allocation_range: Nanos,

    #[command(flatten)]
    clickhouse: ClickHouseFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum HttpClients {
    Loopback,
    Anywhere,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

pub fn run(arguments: &ServerArguments) -> anyhow::Result<()> {
    let (tokens, tls) = (tokens(arguments.tokens.as_deref())?, tls(arguments)?);
    let is_open_to_names = !tokens.is_empty() || arguments.allow_anonymous;
    let listener = listening::bind(&arguments.listen, is_open_to_names, |address| {
        format!(
            "anyone who can reach {address} could read and write profiles. Give --tokens FILE, or set \
             JETLAG_INGEST_TOKEN and JETLAG_READ_TOKEN. To run without tokens all the same, add --allow-anonymous"
        )
    })?;
    let sources = Sources::at(&arguments.source)?.with_installed_jdk();
    let data_dir = (!arguments.clickhouse.are_given()).then_some(&arguments.data_dir);
    start_log(arguments.log_level);
    let store = match data_dir {
        Some(folder) => Store::embedded(folder, arguments.retention, arguments.disk_budget, &log_progress())?,
        None => Store::clickhouse(arguments.clickhouse.address()?, arguments.retention, &log_progress())?,
    };
    if arguments.retention.is_none() && store.retention() >= retention::FOREVER {
        tracing::warn!(
            "the store knows of no retention, so it removes nothing for its age. Give --retention once"
        );
    }
    let retention = format::duration(store.retention().0);

    let url = listening::url(&listener, if tls.is_some() { "https" } else { "http" })?;
    let hosts = if is_open_to_names { Hosts::Any } else { Hosts::Loopback };
    let needs_token = !tokens.is_empty();
    let settings = Settings {
        batch_bytes: arguments.max_batch_size,
        decompressed_bytes: arguments.max_decompressed_size,
        allocation_range: arguments.allocation_range,
        limits: Limits { events: arguments.max_events, ..Limits::default() },
    };
    jetlag_server::serve_store(Listening { listener, tls, tokens, hosts }, store, settings, sources, || {
        println!("{url}");
        let data_dir = data_dir.map(|folder| folder.display().to_string());
        tracing::info!(url, data_dir, retention, needs_token, "listening");
    })?;
    tracing::info!("stopped");
    Ok(())
}

/// A line as a migration's step begins, and for each further percent of it.
fn log_progress() -> impl Fn(&str, u64, u64) {
    let last = std::cell::RefCell::new((String::new(), 0));
    move |step, done, total| {
        let percent = done * 100 / total.max(1);
        if last.replace((step.to_owned(), percent)) != (step.to_owned(), percent) {
            tracing::info!(percent, "{step}");
        }
    }
}

fn read(path: &Path) -> anyhow::Result<Vec<u8>> {
    fs::read(path).with_context(|| crate::inputs::cannot_open(path))
}

fn tokens(file: Option<&Path>) -> anyhow::Result<Tokens> {
    let mut tokens = Tokens::default();
    if let Some(path) = file {
        let (bytes, name) = (read(path)?, path.display());
        let parsed = Tokens::parse(&encoding_rs::UTF_8.decode(&bytes).0);
        tokens = parsed.map_err(|(line, error)| anyhow!("{name}, line {line}: {error}"))?;
        // The server would be open to all, which its user did not mean.
        anyhow::ensure!(!tokens.is_empty(), "{name}: it has no token. Add a line such as `read TOKEN`");
    }
    for (role, variable) in TOKEN_VARIABLES {
        if let Some(token) = std::env::var_os(variable) {
            tokens
                .add(role, token.to_string_lossy().trim(), None)
                .map_err(|error| BadUsage(format!("{variable}: {error}")))?;
        }
    }
    Ok(tokens)
}

fn tls(arguments: &ServerArguments) -> anyhow::Result<Option<Tls>> {
    let (Some(certificate), Some(key)) = (&arguments.tls_cert, &arguments.tls_key) else { return Ok(None) };
    let plain = match arguments.allow_http {
        None => PlainHttp::Nowhere,
        Some(HttpClients::Loopback) => PlainHttp::Loopback,
        Some(HttpClients::Anywhere) => PlainHttp::Anywhere,
    };
    Tls::new(&read(certificate)?, &read(key)?, plain).map(Some).map_err(|cause| {
        anyhow!(
            "{} and {} cannot serve TLS ({cause}). Give a PEM certificate chain, and its PEM key without a password",
            certificate.display(),
            key.display()
        )
    })
}

fn start_log(level: LogLevel) {
    let level = [Level::ERROR, Level::WARN, Level::INFO, Level::DEBUG][level as usize];
    // A full disk must not turn a log line into a panic.
    let log = tracing_subscriber::fmt()
        .with_writer(io::stderr)
        .with_max_level(level)
        .with_target(false)
        .log_internal_errors(false);
    if io::stderr().is_terminal() { log.init() } else { log.json().flatten_event(true).init() }
}
