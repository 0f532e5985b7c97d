//! What can go wrong with ClickHouse, in words that say what to do.

use thiserror::Error;

#[derive(Debug, Error)]
pub enum Fault {
    #[error("ClickHouse does not answer ({0}). Check that it runs, and the --clickhouse URLs")]
    Unreachable(String),
    #[error(
        "a shard of ClickHouse does not answer ({0}). Until it is back, views fail and batches wait at their senders"
    )]
    ShardDown(String),
    #[error(
        "{0} refuses the user or the password. Set JETLAG_CLICKHOUSE_USER and JETLAG_CLICKHOUSE_PASSWORD"
    )]
    Credentials(String),
    #[error(
        "the authorities for ClickHouse cannot be used ({0}). Give JETLAG_CLICKHOUSE_CA_FILE a file of PEM certificates"
    )]
    Authority(String),
    #[error("{0}")]
    Layout(String),
    #[error("ClickHouse failed ({0}). Look at its log")]
    Refused(String),
}

impl Fault {
    /// The same fault gets the same words, so that the log can count it as one.
    pub(super) fn of(url: &str, error: &clickhouse::error::Error) -> Self {
        let mut cause: &dyn std::error::Error = error;
        while let Some(deeper) = cause.source() {
            cause = deeper;
        }
        let text = cause.to_string();
        let text = text.trim_start_matches("bad response: ");
        let line = text.lines().next().unwrap_or_default();
        let line = line[..line.floor_char_boundary(300)].to_owned();
        let has = |names: &[&str]| names.iter().any(|name| text.contains(name));
        if !text.starts_with("Code: ") {
            Self::Unreachable(format!("{url}: {line}"))
        } else if has(&[
            "ALL_CONNECTION_TRIES_FAILED",
            "ALL_REPLICAS_ARE_STALE",
            "NETWORK_ERROR",
            "SOCKET_TIMEOUT",
            "ATTEMPT_TO_READ_AFTER_EOF",
        ]) {
            let is_address = |word: &&str| {
                word.rsplit_once(':')
                    .is_some_and(|(host, port)| !host.is_empty() && port.parse::<u16>().is_ok())
            };
            let address = text.split([' ', '(', ')', ',', '\n']).find(is_address);
            Self::ShardDown(address.unwrap_or("ClickHouse did not say which").to_owned())
        } else if has(&["AUTHENTICATION_FAILED", "REQUIRED_PASSWORD"]) {
            Self::Credentials(url.to_owned())
        } else {
            Self::Refused(line)
        }
    }
}
