//! Where ClickHouse is, and who asks.

use thiserror::Error;
use url::Url;

/// It has no `Debug`, which would print the password.
#[derive(Clone)]
pub struct Address {
    pub(super) urls: Vec<String>,
    pub(super) cluster: Option<String>,
    pub(crate) database: String,
    /// A user and a password.
    pub credentials: Option<(String, String)>,
    /// PEM certificates, to trust in place of the system's.
    pub authority: Option<Vec<u8>>,
}

/// None repeats a URL, which may hold a password.
#[derive(Debug, Error)]
pub enum BadAddress {
    #[error("--clickhouse takes the URL of a node's HTTP interface, such as http://clickhouse:8123")]
    Url,
    #[error(
        "a --clickhouse URL may have no user, password or query. Set JETLAG_CLICKHOUSE_USER and \
         JETLAG_CLICKHOUSE_PASSWORD, and name a database with --clickhouse-database"
    )]
    Secret,
    #[error("a --clickhouse URL may have no path. Name a database with --clickhouse-database")]
    Path,
    #[error("--clickhouse-{0} takes a name of letters, digits, `_` and `-`")]
    Name(&'static str),
}

impl Address {
    pub fn new(urls: &[String], cluster: Option<&str>, database: &str) -> Result<Self, BadAddress> {
        let origin = |text: &String| match Url::parse(text.trim()) {
            Ok(url) if !["http", "https"].contains(&url.scheme()) => Err(BadAddress::Url),
            Ok(_) if text.contains(['@', '?', '#']) => Err(BadAddress::Secret),
            Ok(url) if url.path() != "/" => Err(BadAddress::Path),
            Ok(url) => Ok(url.origin().ascii_serialization()),
            Err(_) => Err(BadAddress::Url),
        };
        // They are written into the schema, where nothing can be bound.
        let name = |text: &str, what: &'static str| {
            let is_plain = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-".contains(&byte));
            if is_plain && !text.is_empty() { Ok(text.to_owned()) } else { Err(BadAddress::Name(what)) }
        };
        if urls.is_empty() {
            return Err(BadAddress::Url);
        }
        Ok(Self {
            urls: urls.iter().map(origin).collect::<Result<_, _>>()?,
            cluster: cluster.map(|cluster| name(cluster, "cluster")).transpose()?,
            database: name(database, "database")?,
            credentials: None,
            authority: None,
        })
    }
}
