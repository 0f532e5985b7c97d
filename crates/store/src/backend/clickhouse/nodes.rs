//! The nodes that were named, and requests to whichever of them answers.

use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use bytes::Bytes;
use clickhouse::error::Error;
use clickhouse::query::Query;
use clickhouse::{Client, RowOwned, RowRead, RowWrite};
use hyper_util::client::legacy::connect::HttpConnector;
use hyper_util::rt::{TokioExecutor, TokioTimer};
use jetlag_profile::{Nanos, Timestamp};
use rustls::pki_types::{CertificateDer, pem::PemObject};
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::runtime::Runtime;

use super::address::Address;
use super::fault::Fault;
use crate::error::{Result, StoreError};

const CONNECT_PATIENCE: Duration = Duration::from_secs(3);
const PATIENCE: Duration = Duration::from_secs(60);

/// A node that gave no answer is asked last for this long.
const REST: Nanos = Nanos::SECOND.times(30);

/// The promises rest on these, whatever the user's profile says.
const SETTINGS: [(&str, &str); 14] = [
    ("async_insert", "0"),
    ("distributed_foreground_insert", "1"),
    ("skip_unavailable_shards", "0"),
    ("insert_quorum", "auto"),
    ("insert_quorum_timeout", "30000"),
    ("max_partitions_per_insert_block", "0"),
    ("max_query_size", "1073741824"),
    ("use_query_cache", "0"),
    ("max_execution_time", "55"),
    // With `break`, a query that meets a limit would answer with what it has.
    ("timeout_overflow_mode", "throw"),
    ("read_overflow_mode", "throw"),
    ("result_overflow_mode", "throw"),
    ("group_by_overflow_mode", "throw"),
    ("set_overflow_mode", "throw"),
];

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let mut builder = tokio::runtime::Builder::new_multi_thread();
    builder.worker_threads(1).thread_name("clickhouse").enable_all().build().expect("a thread can start")
});

pub struct Node {
    pub url: String,
    client: Client,
    is_sharded: bool,
    pub has_replicas: AtomicBool,
    failed: AtomicI64,
}

impl Node {
    /// A table's name ends in `_all` where a cluster has it on all shards.
    fn named(&self, sql: &str) -> String {
        if self.is_sharded { sql.to_owned() } else { sql.replace("_all", "") }
    }

    pub fn query(&self, sql: &str) -> Query {
        // Only where replicas can be stale, since ClickHouse then no longer names a shard that is down.
        let may_be_stale = if self.has_replicas.load(Relaxed) { "0" } else { "1" };
        let query = self.client.query(&self.named(sql));
        query.with_setting("fallback_to_stale_replicas_for_distributed_queries", may_be_stale)
    }

    /// It works before the database exists.
    pub fn system(&self, sql: &str) -> Query {
        self.client.clone().with_database("system").query(sql)
    }

    pub fn run<T>(&self, request: impl Future<Output = Answer<T>>) -> Result<T> {
        let answer = RUNTIME.block_on(async { tokio::time::timeout(PATIENCE, request).await });
        let answer = answer.unwrap_or(Err(Error::TimedOut)).map_err(|error| Fault::of(&self.url, &error));
        if let Err(Fault::Unreachable(_)) = answer {
            self.failed.store(Timestamp::now().0, Relaxed);
        }
        Ok(answer?)
    }
}

pub type Answer<T> = std::result::Result<T, Error>;

pub struct Nodes {
    pub all: Vec<Node>,
    next: AtomicUsize,
}

impl Nodes {
    pub fn new(address: &Address) -> Result<Self> {
        let mut tcp = HttpConnector::new();
        tcp.enforce_http(false);
        tcp.set_nodelay(true);
        tcp.set_connect_timeout(Some(CONNECT_PATIENCE));
        let https = hyper_rustls::HttpsConnectorBuilder::new().with_tls_config(tls(address)?);
        // ClickHouse closes a connection that has been idle for 3 s.
        let http = hyper_util::client::legacy::Client::builder(TokioExecutor::new())
            .pool_timer(TokioTimer::new())
            .pool_idle_timeout(Duration::from_secs(2))
            .build(https.https_or_http().enable_http1().wrap_connector(tcp));
        let mut client =
            Client::with_http_client(http).with_database(&address.database).with_validation(false);
        if let Some((user, password)) = &address.credentials {
            client = client.with_user(user).with_password(password);
        }
        SETTINGS.into_iter().for_each(|(name, value)| _ = client.set_setting(name, value));
        let node = |url: &String| Node {
            url: url.clone(),
            client: client.clone().with_url(url),
            is_sharded: address.cluster.is_some(),
            has_replicas: false.into(),
            failed: 0.into(),
        };
        Ok(Self { all: address.urls.iter().map(node).collect(), next: 0.into() })
    }

    /// Nodes take turns. A request that got no answer may have been carried out, so it must be safe to repeat.
    pub fn ask<T>(&self, mut request: impl AsyncFnMut(&Node) -> Answer<T>) -> Result<T> {
        let (mut nodes, now) = (Vec::from_iter(&self.all), Timestamp::now());
        nodes.rotate_left(self.next.fetch_add(1, Relaxed) % self.all.len());
        nodes.sort_by_cached_key(|node| now.since(Timestamp(node.failed.load(Relaxed))) < REST);
        let mut causes = Vec::new();
        for node in nodes {
            match node.run(request(node)) {
                Err(StoreError::ClickHouse(Fault::Unreachable(cause))) => causes.push(cause),
                answer => return answer,
            }
        }
        causes.sort();
        Err(Fault::Unreachable(causes.join("; ")).into())
    }

    pub fn rows<R: RowOwned + RowRead>(&self, query: impl Fn(&Node) -> Query) -> Result<Vec<R>> {
        self.ask(async |node| query(node).fetch_all().await)
    }

    pub fn insert<R: RowOwned + RowWrite>(&self, table: &str, rows: &[R]) -> Result<()> {
        if rows.is_empty() {
            return Ok(());
        }
        self.ask(async |node| {
            let mut insert = node.client.insert::<R>(&node.named(table)).await?;
            for row in rows {
                insert.write(row).await?;
            }
            insert.end().await
        })
    }
}

fn tls(address: &Address) -> Result<ClientConfig> {
    let unusable = |cause: &dyn std::fmt::Display| Fault::Authority(cause.to_string());
    #[expect(deprecated, reason = "it takes the one provider that is built in, as the server does")]
    let (builder, mut roots) = (ClientConfig::builder(), RootCertStore::empty());
    let builder = match &address.authority {
        None if address.urls.iter().any(|url| url.starts_with("https")) => {
            builder.with_platform_verifier().map_err(|cause| unusable(&cause))?
        }
        None => builder.with_root_certificates(roots),
        Some(pem) => match roots.add_parsable_certificates(CertificateDer::pem_slice_iter(pem).flatten()) {
            (0, _) => return Err(unusable(&"the file holds none").into()),
            _ => builder.with_root_certificates(roots),
        },
    };
    Ok(builder.with_no_client_auth())
}

/// A set of one or more rows of numbers, for `IN`. It takes [`numbers`], which a parameter would be too short for.
pub fn set(types: &[&str]) -> String {
    let cast = |(index, name): (usize, &&str)| format!("to{name}(c{index})");
    let casts = Vec::from_iter(types.iter().enumerate().map(cast)).join(", ");
    let columns = Vec::from_iter((0..types.len()).map(|index| format!("c{index} Int64"))).join(", ");
    format!("(SELECT {casts} FROM format(RowBinary, '{columns}', ?))")
}

pub fn numbers(values: impl IntoIterator<Item = i64>) -> Bytes {
    Vec::from_iter(values.into_iter().flat_map(i64::to_le_bytes)).into()
}
