//! The retention and the disk budget, which the store remembers.

use jetlag_profile::Nanos;
use rusqlite::Connection;

use super::room::Disk;
use crate::error::Result;
use crate::retention;

const USUAL_BUDGET_BYTES: u64 = 20 << 30;

/// Each is None when it is not known.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Settings {
    pub retention: Option<Nanos>,
    pub budget_bytes: Option<u64>,
}

impl Settings {
    /// Those that a store of this format has, or begins with.
    pub fn remembered(connection: &Connection, format: u32, disk: Option<Disk>) -> Result<Self> {
        Ok(match format {
            0 => {
                let budget_bytes = disk.map_or(u64::MAX, |disk| usable(disk.bytes)).min(USUAL_BUDGET_BYTES);
                Self { retention: Some(retention::USUAL), budget_bytes: Some(budget_bytes) }
            }
            1 => Self::default(),
            _ => {
                let (retention, budget): (Option<i64>, Option<i64>) =
                    connection.query_one("SELECT retention, budget_bytes FROM settings", [], |row| {
                        row.try_into()
                    })?;
                Self {
                    retention: retention.map(|nanos| Nanos(nanos.cast_unsigned())),
                    budget_bytes: budget.map(i64::cast_unsigned),
                }
            }
        })
    }

    pub fn or(self, other: Self) -> Self {
        Self {
            retention: self.retention.or(other.retention),
            budget_bytes: self.budget_bytes.or(other.budget_bytes),
        }
    }

    pub fn save(self, connection: &Connection) -> Result<()> {
        let values =
            [self.retention.map(|time| time.0), self.budget_bytes].map(|value| value.map(u64::cast_signed));
        let update = "UPDATE settings SET retention = ?1, budget_bytes = ?2 WHERE (retention, budget_bytes) IS NOT (?1, ?2)";
        connection.execute(update, values)?;
        Ok(())
    }

    /// A store that was never told keeps what it had at its start, and grows until its disk is nearly full.
    pub fn budget_bytes(self, first: (u64, Option<Disk>), now: (u64, Option<Disk>)) -> u64 {
        let room =
            |(used, disk): (u64, Option<Disk>)| disk.map_or(u64::MAX, |disk| usable(used + disk.free_bytes));
        let least = first.0 + first.1.map_or(0, |disk| disk.free_bytes / 2);
        self.budget_bytes.unwrap_or_else(|| least.max(room(first)).max(room(now)))
    }
}

/// The rest of a disk is for the log, and for all else that is on it.
fn usable(bytes: u64) -> u64 {
    bytes / 5 * 4
}

#[test]
fn a_budget_that_was_never_set_grows_with_the_disk_and_never_shrinks() {
    let with_free = |used: u64, free_bytes: u64| (used, Some(Disk { bytes: 10_000, free_bytes }));
    let budget = |now| Settings::default().budget_bytes(with_free(900, 100), now);
    assert_eq!(
        [with_free(900, 100), with_free(920, 0), with_free(900, 1_100)].map(budget),
        [950, 950, 1_600]
    );
}
