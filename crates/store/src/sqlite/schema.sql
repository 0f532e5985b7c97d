-- Times are Unix nanoseconds.

CREATE TABLE targets (
  id INTEGER PRIMARY KEY,
  namespace TEXT NOT NULL,
  service TEXT NOT NULL,
  identity TEXT NOT NULL,
  known_from INTEGER NOT NULL,
  known_to INTEGER NOT NULL,
  recorded_from INTEGER,
  recorded_to INTEGER
);
CREATE INDEX targets_by_service ON targets (namespace, service);

CREATE TABLE statuses (
  target INTEGER NOT NULL,
  since INTEGER NOT NULL,
  reason TEXT NOT NULL,
  seen INTEGER NOT NULL,
  status TEXT NOT NULL,
  PRIMARY KEY (target, since, reason)
) WITHOUT ROWID;

-- What tells a repeat. It goes with the batch's data, by the batch's last instant.
CREATE TABLE batches (
  namespace TEXT NOT NULL,
  id TEXT NOT NULL,
  digest BLOB NOT NULL,
  time INTEGER NOT NULL,
  PRIMARY KEY (namespace, id)
) WITHOUT ROWID;
CREATE INDEX batches_by_time ON batches (time);

CREATE TABLE dictionaries (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  bytes INTEGER NOT NULL,
  -- That of its latest batch.
  time INTEGER NOT NULL
);

CREATE TABLE deltas (
  id INTEGER PRIMARY KEY,
  dictionary INTEGER NOT NULL,
  stream INTEGER NOT NULL,
  is_joined INTEGER NOT NULL,
  data BLOB NOT NULL
);
CREATE INDEX deltas_by_stream ON deltas (dictionary, stream, is_joined);

-- A forest for each target and part. A leaf is a piece of one batch, and any other node is the sum of its children.
CREATE TABLE nodes (
  id INTEGER PRIMARY KEY AUTOINCREMENT,
  target INTEGER NOT NULL,
  part INTEGER NOT NULL,
  -- 0 for a root.
  parent INTEGER NOT NULL,
  level INTEGER NOT NULL,
  dictionary INTEGER NOT NULL,
  -- The earliest of its batches' times, and the latest of their arrivals.
  time INTEGER NOT NULL,
  received INTEGER NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  -- The rows of its leaves, and its own.
  events INTEGER NOT NULL,
  rows INTEGER NOT NULL,
  may_roll INTEGER NOT NULL
);
CREATE INDEX nodes_by_parent ON nodes (target, part, parent, end);
CREATE INDEX nodes_by_time ON nodes (time);
CREATE INDEX nodes_to_roll ON nodes (target) WHERE parent = 0 AND may_roll;

-- Apart from the nodes, so that a change of parent rewrites no data.
CREATE TABLE blobs (node INTEGER PRIMARY KEY, data BLOB NOT NULL);

CREATE TABLE outcomes (
  minute INTEGER NOT NULL,
  namespace TEXT NOT NULL,
  service TEXT NOT NULL,
  pod TEXT NOT NULL,
  outcome TEXT NOT NULL,
  reason TEXT NOT NULL,
  batches INTEGER NOT NULL,
  last INTEGER NOT NULL,
  PRIMARY KEY (minute, namespace, service, pod, outcome, reason)
) WITHOUT ROWID;

CREATE TABLE gaps (
  namespace TEXT NOT NULL,
  service TEXT NOT NULL,
  pod TEXT NOT NULL,
  -- Set for a batch that was turned away, and may yet be stored.
  batch TEXT,
  outcome TEXT NOT NULL,
  reason TEXT NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  UNIQUE (namespace, batch)
);
CREATE INDEX gaps_by_time ON gaps (end);

CREATE TABLE collectors (
  name TEXT NOT NULL,
  namespace TEXT NOT NULL,
  seen INTEGER NOT NULL,
  PRIMARY KEY (name, namespace)
) WITHOUT ROWID;

-- All before this was given up to the disk budget.
CREATE TABLE eviction (until INTEGER NOT NULL);
INSERT INTO eviction VALUES (0);
