-- Times are Unix nanoseconds. Each table is sharded by `shard`, and expires by `day`.
-- `backend/mod.rs` says what the other columns mean.

-- `value` is the version, whether it is deleted, and the data. So the greatest is the one that counts.
CREATE TABLE IF NOT EXISTS $database.records $on_cluster (
  shard SimpleAggregateFunction(any, Int64),
  day Date,
  tbl UInt8,
  owner Int64,
  time Int64,
  id Int64,
  start SimpleAggregateFunction(min, Int64),
  end SimpleAggregateFunction(max, Int64),
  kept SimpleAggregateFunction(max, Int64),
  amount SimpleAggregateFunction(max, Int64),
  value SimpleAggregateFunction(max, Tuple(Int64, UInt8, String))
) ENGINE = $replicatedAggregatingMergeTree$replica
PARTITION BY day PRIMARY KEY (tbl, owner, time) ORDER BY (tbl, owner, time, id)
SETTINGS index_granularity = 512, $settings;

-- They are compressed already. The order puts those that one view reads side by side.
CREATE TABLE IF NOT EXISTS $database.blobs $on_cluster (
  shard Int64,
  day Date,
  tbl UInt8,
  owner Int64,
  time Int64,
  id Int64,
  part UInt8,
  sequence UInt32,
  data String CODEC(NONE)
) ENGINE = $replicatedReplacingMergeTree$replica
PARTITION BY day ORDER BY (tbl, owner, part, time, id, sequence)
SETTINGS index_granularity = 32, index_granularity_bytes = 1048576, $settings;

-- What one server leaves for the others, for a short while.
CREATE TABLE IF NOT EXISTS $database.shared_files $on_cluster (
  shard Int64,
  sequence UInt32,
  count UInt32,
  body String CODEC(NONE),
  time DateTime DEFAULT now()
) ENGINE = $replicatedMergeTree$replica
PARTITION BY toStartOfHour(time) ORDER BY (shard, sequence) TTL time + INTERVAL 1 HOUR
SETTINGS index_granularity = 1, $settings;

-- Servers of format 1 that still run can then store nothing more, and their batches wait at the senders.
RENAME TABLE IF EXISTS $database.ledger TO $database.ledger_1 $on_cluster
