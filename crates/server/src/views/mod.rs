//! The views that are about the server and its targets, and not about one profile.

mod incident;

use std::collections::BTreeMap;

use jetlag_analysis::views::{Evidence, Unit};
use jetlag_batch::{CrashContext, End, Outcome, Reason, Status, Target};
use jetlag_profile::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

pub use self::incident::*;

/// What the UI must know before it asks for anything else. It needs no token.
#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Session {
    /// False for `jetlag open`.
    pub has_store: bool,
    pub needs_token: bool,
    pub may_read: bool,
    /// The namespaces that the token is limited to.
    pub namespaces: Option<Vec<String>>,
    /// The server's clock, which relative times are counted from.
    pub now: Timestamp,
    pub retention_ns: Option<u64>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct SignIn {
    pub token: String,
}

/// A recording that the server holds in memory for a while, and does not store.
#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct DroppedRecording {
    /// Any view takes it as `recording`.
    pub id: String,
}

/// What a scope can be made of in this range. Each list heeds the choices before it.
#[derive(Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct ScopeChoices {
    pub namespaces: Vec<String>,
    pub services: Vec<String>,
    pub pods: Vec<String>,
    /// Each label's values.
    pub labels: BTreeMap<String, Vec<String>>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Fleet {
    pub from: Timestamp,
    pub to: Timestamp,
    /// The most CPU first.
    pub services: Vec<Service>,
    pub evidence: Option<Evidence>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Service {
    pub namespace: String,
    pub service: String,
    pub pods: u64,
    pub jvms: u64,
    /// Those that have not ended, and whose latest reason is not `accepted`.
    pub unprofiled_jvms: u64,
    pub restarts: Vec<Restart>,
    /// Each is null when it was not recorded.
    pub cpu: Option<Trend>,
    pub alloc: Option<Trend>,
    pub gc_pause: Option<Trend>,
    pub lock: Option<Trend>,
}

/// Summed over a service's JVMs. CPU holds the JVM's own threads too, as the expert view does.
#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Trend {
    pub unit: Unit,
    pub total: u64,
    /// For each second that was recorded. GC pauses are for each second of one JVM.
    pub per_second: f64,
    /// In equal parts of the range.
    pub weights: Vec<u64>,
}

/// Target status and ingestion health.
#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Health {
    pub from: Timestamp,
    pub to: Timestamp,
    /// Those that are not being profiled first.
    pub targets: Vec<TargetStatus>,
    /// Outcome to the number of batches that came in the range.
    pub ingestion: BTreeMap<Outcome, u64>,
    /// The same, in equal parts of the range. No part is shorter than a minute.
    pub ingestion_over_time: BTreeMap<Outcome, Vec<u64>>,
    /// Why batches were not stored whole, the latest first.
    pub problems: Vec<Problem>,
    pub collectors: Vec<CollectorFreshness>,
    /// Null for a token that is limited to namespaces.
    pub storage: Option<Storage>,
    /// Set when there is no target.
    pub evidence: Option<Evidence>,
}

/// One JVM, with its latest status in the range.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct TargetStatus {
    #[serde(flatten)]
    pub target: Target,
    pub reason: Reason,
    pub cause: String,
    pub remedy: String,
    pub crash: Vec<CrashContext>,
    /// Once it has ended, the cause and the remedy speak of that.
    pub end: Option<End>,
    pub since: Timestamp,
    pub seen: Timestamp,
    /// Its first and last recorded instants, in any range.
    pub data_from: Option<Timestamp>,
    pub data_to: Option<Timestamp>,
    /// The latest first.
    pub history: Vec<Status>,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Problem {
    pub outcome: Outcome,
    pub reason: String,
    /// Empty for batches whose envelope could not be read.
    pub namespace: String,
    pub service: String,
    pub batches: u64,
    pub last: Timestamp,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct CollectorFreshness {
    pub name: String,
    pub last_seen: Timestamp,
    pub silent_ns: u64,
    /// It has been silent for longer than a collector at work ever is.
    pub is_stale: bool,
}

#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Storage {
    pub used_bytes: u64,
    pub budget_bytes: Option<u64>,
    /// Nothing earlier is kept, by the retention or by the budget.
    pub kept_from: Timestamp,
    /// Why batches cannot be stored now.
    pub fault: Option<String>,
}

/// Why a view of this scope, range and kind is empty, or what its data lacks.
#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct Diagnosis {
    /// The range, held to what is kept.
    pub from: Timestamp,
    pub to: Timestamp,
    /// Set when that is less than was asked for.
    pub held: Option<String>,
    /// Null when there are samples.
    pub evidence: Option<Evidence>,
    /// One for each step, in their order.
    pub checks: Vec<DiagnosisCheck>,
    /// In time order.
    pub gaps: Vec<Gap>,
    /// The gaps in a sentence.
    pub gap_note: Option<String>,
    /// In time order.
    pub restarts: Vec<Restart>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, ToSchema)]
#[serde(rename_all = "snake_case")]
pub enum DiagnosisStep {
    TargetStatus,
    EvidenceStatus,
    Scope,
    TimeRange,
    Ingestion,
    Enabling,
}

/// Both sentences may hold `code` in backticks.
#[derive(Debug, Deserialize, Serialize, ToSchema)]
pub struct DiagnosisCheck {
    pub step: DiagnosisStep,
    pub passed: bool,
    pub finding: String,
    pub remedy: Option<String>,
    /// For the time range: where the scope's nearest data lies.
    pub data_from: Option<Timestamp>,
    pub data_to: Option<Timestamp>,
}

/// A time for which one JVM's data is missing, or partly so.
#[derive(Clone, Debug, Deserialize, Serialize, ToSchema)]
pub struct Gap {
    pub from: Timestamp,
    pub to: Timestamp,
    /// `namespace/pod`.
    pub target: String,
    /// Null when no batch for this time is known.
    pub outcome: Option<Outcome>,
    pub reason: String,
}
