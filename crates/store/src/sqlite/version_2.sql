-- What the server was told last. A store that is older than this table has NULL until it is told.
CREATE TABLE settings (retention INTEGER, budget_bytes INTEGER);
INSERT INTO settings VALUES (NULL, NULL);

-- What tells that a later batch has the same chunk, or the same time of a JVM. It goes with its batch, by `time`.
CREATE TABLE claims (
  key INTEGER NOT NULL,
  time INTEGER NOT NULL,
  start INTEGER NOT NULL,
  end INTEGER NOT NULL,
  data BLOB NOT NULL
);
CREATE INDEX claims_by_key ON claims (key, end);
CREATE INDEX claims_by_time ON claims (time);
