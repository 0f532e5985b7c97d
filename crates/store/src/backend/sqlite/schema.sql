-- Times are Unix nanoseconds. `backend/mod.rs` says what the columns mean.

CREATE TABLE records (
  tbl INTEGER NOT NULL,
  owner INTEGER NOT NULL,
  time INTEGER NOT NULL,
  id INTEGER NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  kept INTEGER NOT NULL,
  amount INTEGER NOT NULL,
  version INTEGER NOT NULL,
  data BLOB NOT NULL,
  PRIMARY KEY (tbl, owner, time, id)
) WITHOUT ROWID;
CREATE INDEX records_by_age ON records (kept);

CREATE TABLE record_blobs (
  tbl INTEGER NOT NULL,
  owner INTEGER NOT NULL,
  time INTEGER NOT NULL,
  id INTEGER NOT NULL,
  part INTEGER NOT NULL,
  sequence INTEGER NOT NULL,
  data BLOB NOT NULL,
  UNIQUE (tbl, owner, time, id, part, sequence)
);

CREATE TRIGGER blobs_go_with_their_record AFTER DELETE ON records BEGIN
  DELETE FROM record_blobs WHERE (tbl, owner, time, id) = (old.tbl, old.owner, old.time, old.id);
END;

-- Every view begins by summing table 0 by slot, so those sums are kept ready.
CREATE TABLE slots (
  owner INTEGER NOT NULL,
  time INTEGER NOT NULL,
  amount INTEGER NOT NULL,
  count INTEGER NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  PRIMARY KEY (owner, time)
) WITHOUT ROWID;

CREATE TRIGGER slot_gains AFTER INSERT ON records WHEN new.tbl = 0 BEGIN
  INSERT INTO slots VALUES (new.owner, new.time - new.time % 600000000000, new.amount, 1, new.start, new.end)
  ON CONFLICT DO UPDATE
  SET amount = amount + new.amount, count = count + 1, start = min(start, new.start), end = max(end, new.end);
END;

CREATE TRIGGER slot_loses AFTER DELETE ON records WHEN old.tbl = 0 BEGIN
  UPDATE slots SET amount = amount - old.amount, count = count - 1
  WHERE owner = old.owner AND time = old.time - old.time % 600000000000;
  DELETE FROM slots WHERE owner = old.owner AND time = old.time - old.time % 600000000000 AND count = 0;
END;

-- The first two are NULL until a store that was migrated is told them.
CREATE TABLE settings (retention INTEGER, budget_bytes INTEGER, evicted_until INTEGER NOT NULL);
INSERT INTO settings VALUES (NULL, NULL, 0);
