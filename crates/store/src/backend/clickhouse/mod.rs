//! The back end that any number of servers share: ClickHouse, on one node or on shards.

mod address;
mod fault;
pub mod nodes;
mod records;
mod schema;
mod shared_files;

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicI64, AtomicU64};

use jetlag_profile::{Nanos, Timestamp};

pub use self::address::{Address, BadAddress};
pub use self::fault::Fault;
use self::nodes::Nodes;
use self::records::Queries;
use self::schema::Schema;
use super::{Backend, Reader, SharedFiles, Space, Write};
use crate::error::Result;
use crate::retention;

pub struct ClickHouse {
    pub nodes: Nodes,
    pub address: Address,
    given_retention: Option<Nanos>,
    /// That of the tables, as of the last upkeep. Another server may change it.
    kept_retention: AtomicU64,
    /// False until every node has been seen with the schema.
    is_prepared: AtomicBool,
    /// Both as of the last upkeep. Every request asks for them.
    horizon: AtomicI64,
    used_bytes: AtomicU64,
}

impl ClickHouse {
    /// It changes nothing yet. Without a retention, the tables keep the one that they have.
    pub fn connect(address: Address, given_retention: Option<Nanos>) -> Result<Self> {
        let nodes = Nodes::new(&address)?;
        // A node that is away, or refuses, shows as it is prepared.
        let kept = nodes.all.iter().filter(|_| given_retention.is_none());
        let kept =
            kept.filter_map(|node| node.run(schema::retention_of(node, &address.database)).ok()?).max();
        let kept_retention = kept.unwrap_or(retention::USUAL).0.into();
        let (is_prepared, horizon, used_bytes) = Default::default();
        Ok(Self { nodes, address, given_retention, kept_retention, is_prepared, horizon, used_bytes })
    }

    /// Creates the database and its tables if need be, and drops the `dropped` ones.
    pub fn prepare(&self, dropped: &[&str]) -> Result<()> {
        self.apply(self.given_retention, dropped)
    }

    pub fn set_retention(&self, retention: Nanos) -> Result<()> {
        self.apply(Some(retention), &[])
    }

    fn apply(&self, retention: Option<Nanos>, dropped: &[&str]) -> Result<()> {
        let schema = Schema { address: &self.address, retention, known_retention: self.retention(), dropped };
        self.is_prepared.store(schema.prepare(&self.nodes)?, Relaxed);
        self.read_retention()
    }

    fn read_retention(&self) -> Result<()> {
        let kept = self.nodes.ask(async |node| schema::retention_of(node, &self.address.database).await)?;
        kept.inspect(|kept| self.kept_retention.store(kept.0, Relaxed));
        Ok(())
    }

    /// In SQL, a table of every shard that has no `_all` table.
    pub fn on_all_shards(&self, database: &str, table: &str) -> String {
        let table = format!("`{database}`.{table}");
        self.address.cluster.as_ref().map_or(table.clone(), |name| format!("cluster('{name}', {table})"))
    }
}

impl Backend for ClickHouse {
    fn write(&self, write: Write) -> Result<()> {
        records::write(&self.nodes, write)
    }

    fn reader(&self) -> Result<Box<dyn Reader + '_>> {
        let horizon = Timestamp(self.horizon.load(Relaxed));
        Ok(Box::new(Queries { nodes: &self.nodes, horizon, prefetched: Default::default() }))
    }

    /// The tables' TTL takes it off the disk, a day at a time.
    fn delete_before(&self, horizon: Timestamp) -> Result<bool> {
        self.horizon.store(horizon.0, Relaxed);
        match self.is_prepared.load(Relaxed) {
            true => self.read_retention()?,
            false => self.prepare(&[])?,
        }
        let sql = format!(
            "SELECT sum(ifNull(total_bytes, 0)) FROM {} WHERE database = {{database:String}} AND engine LIKE '%MergeTree'",
            self.on_all_shards("system", "tables")
        );
        let database = &self.address.database;
        let used_bytes =
            self.nodes.ask(async |node| node.query(&sql).param("database", database).fetch_one().await)?;
        self.used_bytes.store(used_bytes, Relaxed);
        Ok(false)
    }

    fn retention(&self) -> Nanos {
        let kept = Nanos(self.kept_retention.load(Relaxed));
        self.given_retention.filter(|given| schema::as_kept(*given) == kept).unwrap_or(kept)
    }

    fn space(&self) -> Result<Space> {
        Ok(Space {
            used_bytes: self.used_bytes.load(Relaxed),
            budget_bytes: None,
            evicted_until: Timestamp::MIN,
        })
    }

    /// Every shard must answer.
    fn check(&self) -> Result<()> {
        self.nodes.rows::<u64>(|node| node.query("SELECT count() FROM records_all WHERE tbl = 255")).map(drop)
    }

    fn shared_files(&self) -> Option<&dyn SharedFiles> {
        Some(&self.nodes)
    }
}
