//! Brings every node's schema up to date. Each statement can run again, so any number of servers may at once.

use std::sync::atomic::Ordering::Relaxed;

use jetlag_profile::Nanos;

use super::address::Address;
use super::fault::Fault;
use super::nodes::{Node, Nodes};
use crate::error::{Result, StoreError};
use crate::retention;

/// A node has an empty table `version_N` once it has the tables of format N.
const FORMAT: usize = 2;

/// Each table, and the hours that it keeps a day's partition past the retention. Records go before their blobs.
const TABLES: [(&str, Option<u64>); 3] =
    [("records", Some(RECORD_GRACE)), ("blobs", Some(26)), ("shared_files", None)];

const RECORD_GRACE: u64 = 25;

/// The hours follow, and a bracket.
const TTL: &str = "TTL toDateTime(day, 'UTC') + toIntervalHour(";

/// A longer one has no TTL, which would overflow and remove all.
const LONGEST_RETENTION: Nanos = Nanos::DAY.times(10_000);

const TABLE_SETTINGS: &str = "fsync_after_insert = 1, fsync_part_directory = 1, min_rows_to_fsync_after_merge = 1, \
    ttl_only_drop_parts = 1, materialize_ttl_recalculate_only = 1, old_parts_lifetime = 30, \
    min_parts_to_merge_at_once = 8";

/// A name, an engine with its clauses, and what tells it from another node's.
type Table = (String, String, String);

pub struct Schema<'a> {
    pub address: &'a Address,
    /// None leaves each table's TTL as it is.
    pub retention: Option<Nanos>,
    /// Without that, for the tables that are still to be made.
    pub known_retention: Nanos,
    /// Tables that a migration has finished with.
    pub dropped: &'a [&'a str],
}

/// What the TTL makes of a retention.
pub fn as_kept(retention: Nanos) -> Nanos {
    if retention > LONGEST_RETENTION {
        retention::FOREVER
    } else {
        Nanos::HOUR.times(retention.0.div_ceil(Nanos::HOUR.0))
    }
}

/// That of the node's records, if it has any. Format 1 had them in a `ledger`.
pub async fn retention_of(node: &Node, database: &str) -> super::nodes::Answer<Option<Nanos>> {
    let sql = "SELECT engine_full FROM system.tables
               WHERE database = {database:String} AND name IN ('records', 'ledger', 'ledger_1') ORDER BY name LIMIT 1";
    let engine: Option<String> = node.system(sql).param("database", database).fetch_optional().await?;
    let hours = |engine: &str| {
        engine.split_once(TTL)?.1.split_once(')')?.0.parse::<u64>().ok()?.checked_sub(RECORD_GRACE)
    };
    Ok(engine.map(|engine| hours(&engine).map_or(retention::FOREVER, |hours| Nanos::HOUR.times(hours))))
}

impl Schema<'_> {
    /// False while a node is away, which may then still lack it.
    pub fn prepare(&self, nodes: &Nodes) -> Result<bool> {
        let (mut away, mut identities) = (Vec::new(), Vec::new());
        for node in &nodes.all {
            // Replicas take one change at a time, and another server may be making the same.
            match self.update(node).or_else(|_| self.update(node)) {
                Ok(identity) => identities.push(identity),
                Err(StoreError::ClickHouse(Fault::Unreachable(cause))) => away.push(cause),
                Err(error) => return Err(error),
            }
        }
        if identities.is_empty() {
            return Err(Fault::Unreachable(away.join("; ")).into());
        }
        let Some(cluster) = &self.address.cluster else {
            identities.dedup();
            let advice =
                "the --clickhouse URLs lead to different nodes. Name their cluster with --clickhouse-cluster";
            return if identities.len() > 1 {
                Err(Fault::Layout(advice.into()).into())
            } else {
                Ok(away.is_empty())
            };
        };
        self.reach_the_rest(nodes, cluster)
    }

    /// The nodes that no URL names get it through ClickHouse.
    fn reach_the_rest(&self, nodes: &Nodes, cluster: &str) -> Result<bool> {
        let sql = format!(
            "SELECT groupArrayIf((name, engine_full, ''), database = {{database:String}})
             FROM clusterAllReplicas('{cluster}', system.tables)
             WHERE database = {{database:String}} OR (database = 'system' AND name = 'one') GROUP BY hostName(), _shard_num"
        );
        let all =
            nodes.rows::<Vec<Table>>(|node| node.system(&sql).param("database", &self.address.database));
        let all = match all {
            Err(StoreError::ClickHouse(Fault::ShardDown(_))) => return Ok(false),
            all => all?,
        };
        let replicas = nodes.ask(async |node| replicas(node, cluster).await)?;
        for tables in all {
            for statement in self.statements(&tables, replicas, &format!("ON CLUSTER '{cluster}'"))? {
                nodes.ask(async |node| node.system(&statement).execute().await).map_err(|cause| {
                    Fault::Layout(format!(
                        "a node of the cluster {cluster} lacks Jetlag's tables or its retention, and ON CLUSTER did \
                         not reach it. Give --clickhouse once for each node. The cause: {cause}"
                    ))
                })?;
            }
        }
        Ok(true)
    }

    /// Returns what tells its tables from another node's.
    fn update(&self, node: &Node) -> Result<Option<String>> {
        let sql =
            "SELECT name, engine_full, toString(uuid) FROM system.tables WHERE database = {database:String}";
        let tables =
            || node.run(node.system(sql).param("database", &self.address.database).fetch_all::<Table>());
        let replicas = match &self.address.cluster {
            None => 1,
            Some(cluster) => match node.run(replicas(node, cluster))? {
                0 => Err(Fault::Layout(format!(
                    "{} knows no cluster {cluster}. Give --clickhouse-cluster a name from its system.clusters",
                    node.url
                )))?,
                replicas => replicas,
            },
        };
        node.has_replicas.store(replicas > 1, Relaxed);
        for statement in self.statements(&tables()?, replicas, "")? {
            node.run(node.system(&statement).execute())?;
        }
        Ok(tables()?.into_iter().find(|(name, ..)| name == "records").map(|(.., uuid)| uuid))
    }

    /// What a node with these tables still needs.
    fn statements(&self, tables: &[Table], replicas: u32, on_cluster: &str) -> Result<Vec<String>> {
        let Address { database, cluster, .. } = self.address;
        let engine = |wanted: &str| tables.iter().find(|(name, ..)| name == wanted).map(|table| &*table.1);
        let version =
            tables.iter().filter_map(|(name, ..)| name.strip_prefix("version_")?.parse::<usize>().ok()).max();
        let shards =
            engine("records_all").or(engine("ledger_all")).and_then(|engine| engine.split('\'').nth(1));
        let refuse = |cause: String| Err(Fault::Layout(format!("the database {database} {cause}")).into());
        match (version, shards) {
            (None, _) if !tables.is_empty() => {
                return refuse(
                    "is not Jetlag's. It was left untouched. Give --clickhouse-database another".into(),
                );
            }
            (Some(found), _) if found > FORMAT => {
                return refuse(format!(
                    "has format {found}, and this Jetlag knows up to {FORMAT}. It was left untouched. Upgrade Jetlag"
                ));
            }
            // One node would answer with its part alone.
            (_, Some(shards)) if Some(shards) != cluster.as_deref() => {
                return refuse(format!("is spread over a cluster. Give --clickhouse-cluster {shards}"));
            }
            _ => {}
        }

        let mark = |version: usize| {
            format!(
                "CREATE TABLE IF NOT EXISTS $database.version_{version} $on_cluster (mark UInt8) ENGINE = Null"
            )
        };
        let mut statements = Vec::new();
        if version.is_none() {
            statements.extend(["CREATE DATABASE IF NOT EXISTS $database $on_cluster".to_owned(), mark(0)]);
        }
        if version < Some(FORMAT) {
            statements
                .extend(include_str!("schema.sql").split(";\n").map(str::to_owned).chain([mark(FORMAT)]));
        }
        let dropped = self.dropped.iter().filter(|table| engine(table).is_some());
        statements.extend(dropped.map(|table| format!("DROP TABLE IF EXISTS $database.{table} $on_cluster")));
        for (table, grace) in TABLES {
            let old = engine(table).unwrap_or_default();
            match self.retention.or(old.is_empty().then_some(self.known_retention)).zip(grace) {
                Some((retention, grace)) if retention <= LONGEST_RETENTION => {
                    let hours = retention.0.div_ceil(Nanos::HOUR.0) + grace;
                    let ttl = format!("{TTL}{hours})");
                    statements.extend(
                        (!old.contains(&ttl))
                            .then(|| format!("ALTER TABLE $database.{table} $on_cluster MODIFY {ttl}")),
                    );
                }
                Some(_) if old.contains(" TTL ") => {
                    statements.push(format!("ALTER TABLE $database.{table} $on_cluster REMOVE TTL"));
                }
                _ => {}
            }
            statements.extend(cluster.iter().filter(|_| engine(&format!("{table}_all")).is_none()).map(
                |cluster| {
                    format!(
                        "CREATE TABLE IF NOT EXISTS $database.{table}_all $on_cluster AS $database.{table}
                     ENGINE = Distributed('{cluster}', '{database}', '{table}', toUInt64(shard))"
                    )
                },
            ));
        }
        let (replicated, replica) = match replicas {
            1 => ("", ""),
            _ => ("Replicated", "('/clickhouse/tables/{shard}/{database}/{table}', '{replica}')"),
        };
        let words = [
            ("$database", &*format!("`{database}`")),
            ("$on_cluster", on_cluster),
            ("$replicated", replicated),
            ("$replica", replica),
            ("$settings", TABLE_SETTINGS),
        ];
        let fill = |text: String| words.iter().fold(text, |text, (name, word)| text.replace(name, word));
        Ok(statements.into_iter().map(fill).collect())
    }
}

/// The most that a shard has, or 0 if there is no such cluster.
async fn replicas(node: &Node, cluster: &str) -> super::nodes::Answer<u32> {
    let sql = "SELECT max(replica_num) FROM system.clusters WHERE cluster = {cluster:String}";
    node.system(sql).param("cluster", cluster).fetch_one().await
}
