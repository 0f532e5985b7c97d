//! The store that any number of servers share: ClickHouse, on one node or on shards.
//!
//! Nothing is ever updated. A batch's dictionary entries go in first, then its pages, and last its lines of the ledger.
//! Readers begin at the ledger, so that last insert is the commit.

mod address;
mod claims;
mod copy;
mod dictionaries;
mod fault;
mod hashes;
mod ledger;
mod load;
mod log;
mod nodes;
mod pages;
mod plan;
mod put;
mod resolving;
mod rollups;
mod schema;
mod shelf;
mod survey;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use jetlag_batch::Status;
use jetlag_profile::{Nanos, TimeRange, Timestamp};

pub use self::address::{Address, BadAddress};
pub use self::copy::Copied;
use self::dictionaries::OpenDictionaries;
pub use self::fault::Fault;
use self::nodes::Nodes;
use self::schema::Schema;
use crate::error::Result;
use crate::{
    Answer, Audience, Batch, Entry, Gap, KnownTarget, Lanes, Put, Request, Shelf, Store, Tally, TargetId,
    Turn, Usage, retention,
};

pub struct ClickHouseStore {
    nodes: Nodes,
    address: Address,
    given_retention: Option<Nanos>,
    /// That of the tables, as of the last upkeep. Another server may change it.
    kept_retention: AtomicU64,
    /// False until every node has been seen with the schema.
    is_prepared: AtomicBool,
    dictionaries: OpenDictionaries,
    /// The time of the last upkeep, and what the tables took then. Every request asks for them.
    maintained: AtomicI64,
    used_bytes: AtomicU64,
}

impl ClickHouseStore {
    /// Creates the database and its tables if need be. Without a retention, the tables keep the one that they have.
    pub fn open(address: Address, retention: Option<Nanos>) -> Result<Self> {
        let nodes = Nodes::new(&address)?;
        // A node that is away, or refuses, shows as it is prepared.
        let kept = nodes.all.iter().filter(|_| retention.is_none());
        let kept =
            kept.filter_map(|node| node.run(schema::retention_of(node, &address.database)).ok()?).max();
        let kept_retention = kept.unwrap_or(retention::USUAL).0.into();
        let (is_prepared, dictionaries, maintained, used_bytes) = Default::default();
        let given_retention = retention;
        let store = Self {
            nodes,
            address,
            given_retention,
            kept_retention,
            is_prepared,
            dictionaries,
            maintained,
            used_bytes,
        };
        store.prepare(retention)?;
        Ok(store)
    }

    fn prepare(&self, retention: Option<Nanos>) -> Result<()> {
        let schema = Schema { address: &self.address, retention, known_retention: self.retention() };
        self.is_prepared.store(schema.prepare(&self.nodes)?, Relaxed);
        self.read_retention()
    }

    fn read_retention(&self) -> Result<()> {
        let kept = self.nodes.ask(async |node| schema::retention_of(node, &self.address.database).await)?;
        if let Some(kept) = kept {
            self.kept_retention.store(kept.0, Relaxed);
        }
        Ok(())
    }

    fn maintained(&self) -> Timestamp {
        Timestamp(self.maintained.load(Relaxed))
    }

    /// What is older is not read, though its day may still be there.
    fn horizon(&self) -> Timestamp {
        let retention = self.retention();
        self.maintained().minus(retention).floor(retention::step(retention))
    }

    fn measure(&self) -> Result<u64> {
        let Address { cluster, database, .. } = &self.address;
        let tables = cluster
            .as_ref()
            .map_or("system.tables".into(), |name| format!("cluster('{name}', system.tables)"));
        let sql = format!(
            "SELECT sum(ifNull(total_bytes, 0)) FROM {tables} WHERE database = {{database:String}} AND engine LIKE '%MergeTree'"
        );
        self.nodes.ask(async |node| node.query(&sql).param("database", database).fetch_one().await)
    }
}

impl Store for ClickHouseStore {
    fn put(&self, batch: Batch) -> Result<Put> {
        put::put(self, batch)
    }

    fn repeat(&self, batch: &Batch) -> Result<Option<Put>> {
        put::repeat(self, batch)
    }

    fn claims(&self, turn: &Turn) -> Result<Option<Vec<Vec<u8>>>> {
        claims::find(self, turn)
    }

    fn give_way(&self, turn: &Turn) -> Result<()> {
        claims::announce(self, turn, true)
    }

    fn log(&self, entries: &[Entry]) -> Result<()> {
        log::add(self, entries)
    }

    fn targets(&self, audience: &Audience) -> Result<Vec<KnownTarget>> {
        log::targets(self, audience)
    }

    fn statuses(&self, targets: &[TargetId], until: Timestamp) -> Result<Vec<Vec<Status>>> {
        log::statuses(self, targets, until)
    }

    fn profile(&self, request: &Request) -> Result<Answer> {
        load::load(&self.nodes, request, &plan::plan(self, request)?)
    }

    fn revision(&self, targets: &[Lanes], range: TimeRange) -> Result<u64> {
        plan::revision(self, &Lanes::ids(targets), range)
    }

    fn tallies(&self, audience: &Audience, range: TimeRange, parts: u32) -> Result<Vec<Tally>> {
        log::tallies(self, audience, range, parts)
    }

    fn gaps(&self, audience: &Audience, range: TimeRange) -> Result<Vec<Gap>> {
        log::gaps(self, audience, range)
    }

    fn collectors(&self, audience: &Audience) -> Result<Vec<(String, Timestamp)>> {
        log::collectors(self, audience)
    }

    fn retention(&self) -> Nanos {
        let kept = Nanos(self.kept_retention.load(Relaxed));
        self.given_retention.filter(|given| schema::as_kept(*given) == kept).unwrap_or(kept)
    }

    fn usage(&self, now: Timestamp) -> Result<Usage> {
        Ok(Usage {
            used_bytes: self.used_bytes.load(Relaxed),
            budget_bytes: None,
            kept_from: now.minus(self.retention()),
        })
    }

    /// Every shard must answer.
    fn check(&self) -> Result<()> {
        let sql = "SELECT count() FROM ledger_all WHERE kind = 'receipt' AND owner = 0";
        self.nodes.rows::<u64>(|node| node.query(sql)).map(drop)
    }

    fn maintain(&self, now: Timestamp) -> Result<bool> {
        self.maintained.store(now.0, Relaxed);
        self.dictionaries.close_unused();
        match self.is_prepared.load(Relaxed) {
            true => self.read_retention()?,
            false => self.prepare(self.given_retention)?,
        }
        self.used_bytes.store(self.measure()?, Relaxed);
        rollups::roll(self, now)
    }

    fn shelf(&self) -> Option<&dyn Shelf> {
        Some(&self.nodes)
    }
}
