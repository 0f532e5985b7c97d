//! Keeps SQLite's log short. By itself it starts over only at a moment without readers, which may never come.

use std::path::Path;

use rusqlite::Connection;

use crate::error::Result;

pub const LONGEST_LOG_BYTES: u64 = 128 << 20;

/// It waits for the readers of this moment, up to the writer's busy timeout. Later ones do not hold it up.
pub fn shorten_log(writer: &Connection, database: &Path, longest_bytes: u64) -> Result<()> {
    if database.with_extension("sqlite-wal").metadata().is_ok_and(|log| log.len() > longest_bytes) {
        writer.query_one("PRAGMA wal_checkpoint(TRUNCATE)", [], |_| Ok(()))?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc;
    use std::time::Duration;

    use super::super::{DATABASE, Database};
    use super::*;

    #[test]
    fn the_log_is_emptied_though_readers_overlap() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join(DATABASE);
        let database = Database { path: path.clone(), is_disk_full: false };
        let writer = database.open_writer(0).unwrap();
        writer.execute_batch("CREATE TABLE blobs (node, data)").unwrap();
        let begin = || {
            let reader = database.open_reader().unwrap();
            reader.execute_batch("BEGIN").unwrap();
            reader.query_one("SELECT count(*) FROM blobs", [], |_| Ok(())).unwrap();
            reader
        };
        let log_bytes = || folder.path().join("jetlag.sqlite-wal").metadata().unwrap().len();
        let (mut reader, (done, is_done)) = (begin(), mpsc::channel());
        for node in 0..24 {
            writer.execute("INSERT INTO blobs VALUES (?, zeroblob(1 << 20))", [node]).unwrap();
            reader = begin();
        }
        assert!(log_bytes() > 24 << 20);
        std::thread::scope(|scope| {
            scope.spawn(move || {
                while is_done.recv_timeout(Duration::from_millis(20)).is_err() {
                    drop(std::mem::replace(&mut reader, begin()));
                }
            });
            shorten_log(&writer, path, 1 << 20).unwrap();
            done.send(()).unwrap();
        });
        assert_eq!(log_bytes(), 0);
    }
}
