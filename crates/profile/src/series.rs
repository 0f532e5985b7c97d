//! Rows, stored as columns.

use crate::column::Column;
use crate::dictionary::Renumbering;
use crate::ids::{Id, StackId, StringId, ThreadId};
use crate::sample::{Sample, State, Track};
use crate::source::Source;
use crate::time::{Nanos, Timestamp};

/// What one source saw for one track. An empty series says that the source was on and saw nothing.
#[derive(Clone, Debug)]
pub struct Series {
    pub track: Track,
    pub source: Source,
    pub samples: Samples,
}

/// Rows in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    rows: usize,
    time: Column,
    duration: Column,
    thread: Column,
    stack: Column,
    /// What the weight exceeds the duration by, wrapping. For timed waits that is a constant 0.
    weight: Column,
    count: Column,
    state: Column,
    subject: Column,
    /// 0 for none, and else one more than the thread's index.
    holder: Column,
    /// A bit for inlined, and one for biased.
    doubts: Column,
}

impl Samples {
    pub fn pack(rows: &[Sample]) -> Self {
        let index = |id: usize| id as u64;
        Self {
            rows: rows.len(),
            time: Column::pack(rows.iter().map(|row| row.time.0 as u64)),
            duration: Column::pack(rows.iter().map(|row| row.duration.0)),
            thread: Column::pack(rows.iter().map(|row| index(row.thread.index()))),
            stack: Column::pack(rows.iter().map(|row| index(row.stack.index()))),
            weight: Column::pack(rows.iter().map(|row| row.weight.wrapping_sub(row.duration.0))),
            count: Column::pack(rows.iter().map(|row| row.count.into())),
            state: Column::pack(rows.iter().map(|row| row.state as u64)),
            subject: Column::pack(rows.iter().map(|row| index(row.subject.index()))),
            holder: Column::pack(
                rows.iter().map(|row| row.holder.map_or(0, |thread| index(thread.index() + 1))),
            ),
            doubts: Column::pack(
                rows.iter().map(|row| u64::from(row.is_inlined) | u64::from(row.is_biased) << 1),
            ),
        }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Sample> {
        (0..self.rows).map(|row| self.get(row))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Sample {
        Sample {
            time: Timestamp(self.time.get(row) as i64),
            duration: Nanos(self.duration.get(row)),
            thread: ThreadId::from_index(self.thread.get(row) as usize),
            stack: StackId::from_index(self.stack.get(row) as usize),
            weight: self.weight.get(row).wrapping_add(self.duration.get(row)),
            count: self.count.get(row) as u32,
            state: State::ALL.get(self.state.get(row) as usize).copied().unwrap_or_default(),
            subject: StringId::from_index(self.subject.get(row) as usize),
            holder: (self.holder.get(row) as usize).checked_sub(1).map(ThreadId::from_index),
            is_inlined: self.doubts.get(row) & 1 != 0,
            is_biased: self.doubts.get(row) & 2 != 0,
        }
    }

    /// Moves the rows to another profile's tables.
    pub(crate) fn renumber(&mut self, ids: &Renumbering) {
        self.stack.map(self.rows, |old| ids.stacks[old as usize].index() as u64);
        self.subject.map(self.rows, |old| ids.strings[old as usize].index() as u64);
        self.renumber_threads(&ids.threads);
    }

    pub(crate) fn renumber_threads(&mut self, threads: &[ThreadId]) {
        let thread = |old: u64| threads[old as usize].index() as u64;
        self.thread.map(self.rows, thread);
        self.holder.map(self.rows, |old| old.checked_sub(1).map_or(0, |old| thread(old) + 1));
    }
}

impl FromIterator<Sample> for Samples {
    fn from_iter<I: IntoIterator<Item = Sample>>(rows: I) -> Self {
        Self::pack(&rows.into_iter().collect::<Vec<Sample>>())
    }
}
