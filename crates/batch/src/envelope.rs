//! All of a batch but its chunks.

use std::collections::BTreeSet;
use std::fmt;

use jetlag_profile::import::RecordingContext;
use jetlag_profile::{TimeRange, Timestamp};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};
use thiserror::Error;

use crate::limits;
use crate::outcome::Outcome;
use crate::status::Status;
use crate::target::Target;

pub const VERSION: u32 = 1;

/// Unique within a namespace.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
pub struct BatchId(pub String);

/// SHA-256.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Digest(pub [u8; 32]);

impl Digest {
    /// The lengths count too, so that no two lists have the same.
    pub fn of<'a>(parts: impl IntoIterator<Item = &'a [u8]>) -> Self {
        let add = |hash: Sha256, part: &[u8]| {
            hash.chain_update((part.len() as u64).to_le_bytes()).chain_update(part)
        };
        Self(parts.into_iter().fold(Sha256::new(), add).finalize().into())
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        self.0.iter().try_for_each(|byte| write!(formatter, "{byte:02x}"))
    }
}

/// One without a target only says that its collector is alive.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Envelope {
    pub version: u32,
    pub id: BatchId,
    /// The sender's name, for those that are expected to send again and again.
    pub collector: Option<String>,
    pub target: Option<Target>,
    /// The time of its chunks, by which a batch that is turned away shows as a gap. The time of arrival by default.
    pub covers: Option<TimeRange>,
    pub status: Option<Status>,
    #[serde(default)]
    pub losses: Vec<Loss>,
    #[serde(default)]
    pub counters: Vec<CounterReading>,
    /// For chunks that are a part of a larger recording.
    pub context: Option<RecordingContext>,
}

/// Data of the target that its collector knows to be missing.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct Loss {
    /// `dropped` or `truncated`.
    pub outcome: Outcome,
    pub batches: u32,
    pub from: Timestamp,
    pub to: Timestamp,
    pub reason: String,
}

/// A figure that is in no chunk, such as a container's memory.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct CounterReading {
    pub name: String,
    pub time: Timestamp,
    pub value: f64,
}

#[derive(Debug, Error)]
pub enum InvalidBatch {
    #[error("its first line is no envelope ({0}). Send recordings with `jetlag upload`")]
    Unreadable(#[from] serde_json::Error),
    #[error(
        "its envelope has version {0}, and this server reads version {VERSION}. Upgrade the older of the two"
    )]
    Version(u32),
    #[error("its {0} is empty. Name one")]
    Unnamed(&'static str),
    #[error("it has {0} bytes in its {1}, and the limit is {2}. Shorten that")]
    TooLong(usize, &'static str, usize),
    #[error("it has {0} {1}, and the limit is {2}. Send fewer")]
    TooMany(usize, &'static str, usize),
    #[error("its {0} holds a control character. Remove that")]
    ControlCharacter(&'static str),
    #[error("the label {0:?} has an empty name or one with `=`. Rename it")]
    LabelName(String),
    #[error("a loss is neither `dropped` nor `truncated`. Say one of those")]
    LossOutcome,
    #[error("it has chunks, a status, losses or counters, and no target. Name the target")]
    NoTarget,
}

impl Envelope {
    pub fn new(id: BatchId, target: Option<Target>) -> Self {
        let (collector, covers, status, losses, counters, context) = Default::default();
        Self { version: VERSION, id, collector, target, covers, status, losses, counters, context }
    }

    /// A batch's body.
    pub fn seal(&self, compressed_chunks: &[u8]) -> Vec<u8> {
        [&json(self), b"\n".as_slice(), compressed_chunks].concat()
    }

    /// Reads a body's first line. [`Envelope::check`] says whether it keeps to the limits.
    pub fn parse(line: &[u8]) -> Result<Self, InvalidBatch> {
        #[derive(Deserialize)]
        struct Versioned {
            version: u32,
        }
        match serde_json::from_slice::<Versioned>(line)?.version {
            VERSION => Ok(serde_json::from_slice(line)?),
            other => Err(InvalidBatch::Version(other)),
        }
    }

    /// What two batches with one id must share. Who sent them, and how they were compressed, may differ.
    pub fn digest(&self, chunks: &[Digest]) -> Digest {
        let own = json(&(&self.target, &self.status, &self.losses, &self.counters));
        Digest::of([own.as_slice()].into_iter().chain(chunks.iter().map(|chunk| chunk.0.as_slice())))
    }

    pub fn check(&self, has_chunks: bool) -> Result<(), InvalidBatch> {
        required(&self.id.0, "id")?;
        self.collector.iter().try_for_each(|collector| required(collector, "collector"))?;
        let is_about_a_jvm =
            has_chunks || self.status.is_some() || !self.losses.is_empty() || !self.counters.is_empty();
        match &self.target {
            Some(target) => target.check()?,
            None if is_about_a_jvm => return Err(InvalidBatch::NoTarget),
            None => {}
        }
        for text in self.status.iter().flat_map(|status| [&status.cause, &status.remedy]) {
            within(text, "status", limits::SENTENCE_BYTES)?;
        }
        at_most(self.losses.len(), "losses", limits::LOSSES)?;
        for loss in &self.losses {
            within(&loss.reason, "reason for a loss", limits::SENTENCE_BYTES)?;
            if !matches!(loss.outcome, Outcome::Dropped | Outcome::Truncated) {
                return Err(InvalidBatch::LossOutcome);
            }
        }
        let counters: BTreeSet<&str> = self.counters.iter().map(|reading| reading.name.as_str()).collect();
        at_most(counters.len(), "counters", limits::COUNTER_NAMES)?;
        counters.into_iter().try_for_each(|counter| required(counter, "counter's name"))
    }
}

impl Target {
    pub fn check(&self) -> Result<(), InvalidBatch> {
        required(&self.namespace, "namespace")?;
        required(&self.service, "service")?;
        for (text, what) in [
            (&self.pod, "Pod"),
            (&self.container, "container"),
            (&self.cluster, "cluster"),
            (&self.node, "node"),
        ] {
            name(text, what, limits::NAME_BYTES)?;
        }
        at_most(self.labels.len(), "labels", limits::LABELS)?;
        self.labels.iter().try_for_each(|(label, value)| {
            name(label, "label's name", limits::LABEL_BYTES)?;
            if label.is_empty() || label.contains('=') {
                return Err(InvalidBatch::LabelName(label.clone()));
            }
            name(value, "label's value", limits::LABEL_BYTES)
        })
    }

    /// The same for equal targets, in any process.
    pub fn digest(&self) -> Digest {
        Digest::of([json(self).as_slice()])
    }
}

fn json(value: &impl Serialize) -> Vec<u8> {
    serde_json::to_vec(value).expect("an envelope's maps have only text for keys")
}

fn required(text: &str, what: &'static str) -> Result<(), InvalidBatch> {
    if text.is_empty() { Err(InvalidBatch::Unnamed(what)) } else { name(text, what, limits::NAME_BYTES) }
}

fn name(text: &str, what: &'static str, limit: usize) -> Result<(), InvalidBatch> {
    within(text, what, limit)?;
    if text.contains(char::is_control) { Err(InvalidBatch::ControlCharacter(what)) } else { Ok(()) }
}

fn within(text: &str, what: &'static str, limit: usize) -> Result<(), InvalidBatch> {
    if text.len() > limit { Err(InvalidBatch::TooLong(text.len(), what, limit)) } else { Ok(()) }
}

fn at_most(count: usize, what: &'static str, limit: usize) -> Result<(), InvalidBatch> {
    if count > limit { Err(InvalidBatch::TooMany(count, what, limit)) } else { Ok(()) }
}
