//! Adds up the rows that differ only in their times.

use hashbrown::HashMap;
use jetlag_profile::{AttributesId, Id, Nanos, Sample, Source, StackId, ThreadId, TimeRange, Timestamp};

use super::sources::{self, meaning};
use crate::format::rows::{Run, RunSink};

#[derive(Clone, Copy)]
pub enum Slices {
    One,
    /// A row goes to the slice of its middle. One that is longer than a slice stays as it is.
    Every(Nanos),
}

/// A row's thread and attributes as a pair, and its slice.
type Context = (u64, i64);

#[inline]
fn pair(high: usize, low: usize) -> u64 {
    (high as u64) << 32 | low as u64
}

fn halves(pair: u64) -> [usize; 2] {
    [pair >> 32, pair].map(|half| half as u32 as usize)
}

/// The rows of sources whose weights mean the same.
struct Group {
    sources: Vec<Source>,
    /// They are few, so numbering them halves the cells, most of which are then in the processor's cache.
    contexts: HashMap<Context, u32>,
    /// Weight and count, by the pair of a context's number and a stack.
    cells: HashMap<u64, (u64, u32)>,
    long_rows: Vec<Sample>,
    /// It holds all rows.
    span: TimeRange,
}

pub struct Sums {
    slices: Slices,
    range: TimeRange,
    /// The run that began last is in the last.
    groups: Vec<Group>,
    /// The rows that are being added, as a cell's key, a weight and a count.
    keyed: Vec<(u64, u64, u32)>,
}

impl Sums {
    /// It takes the part of each row that is in `range`.
    pub fn new(slices: Slices, range: TimeRange) -> Self {
        Self { slices, range, groups: Vec::new(), keyed: Vec::new() }
    }

    /// Adds rows to the run that began last, without summing them.
    pub fn keep(&mut self, rows: Vec<Sample>) {
        if let Some(group) = self.groups.last_mut() {
            group.long_rows.extend(rows);
        }
    }

    pub fn row_count(&self) -> usize {
        self.groups.iter().map(|group| group.cells.len() + group.long_rows.len()).sum()
    }

    /// Sources that follow each other become one. A group's rows go to its first.
    pub fn finish(self) -> Vec<Run> {
        let runs =
            self.groups.into_iter().flat_map(|Group { sources, contexts, cells, mut long_rows, span }| {
                let mut contexts = Vec::from_iter(contexts);
                contexts.sort_unstable_by_key(|(_, number)| *number);
                long_rows.extend(cells.into_iter().map(|(key, (weight, count))| {
                    let [context, stack] = halves(key);
                    let (context, stack) = (contexts[context].0, StackId::from_index(stack));
                    let [thread, attributes] = halves(context.0);
                    let span = match self.slices {
                        Slices::One => span,
                        Slices::Every(step) => {
                            let start = Timestamp(context.1.saturating_mul(step.0 as i64));
                            TimeRange { start, end: start.plus(step) }.held_to(span)
                        }
                    };
                    Sample {
                        time: span.start,
                        duration: span.duration(),
                        stack,
                        weight,
                        count,
                        thread: ThreadId::from_index(thread),
                        attributes: AttributesId::from_index(attributes),
                    }
                }));
                sources::join(sources)
                    .into_iter()
                    .map(move |source| Run { source, rows: std::mem::take(&mut long_rows) })
            });
        runs.collect()
    }
}

impl RunSink for Sums {
    fn begin(&mut self, source: Source) {
        let known = self.groups.iter().position(|group| meaning(&group.sources[0]) == meaning(&source));
        let span = TimeRange { start: Timestamp::MAX, end: Timestamp::MIN };
        let (sources, contexts, cells, long_rows) = Default::default();
        let fresh = || Group { sources, contexts, cells, long_rows, span };
        let mut group = known.map_or_else(fresh, |position| self.groups.remove(position));
        group.sources.push(source);
        self.groups.push(group);
    }

    fn add(&mut self, rows: &[Sample]) {
        let Some(group) = self.groups.last_mut() else { return };
        for row in rows.iter().filter_map(|row| row.clipped(self.range)) {
            let slice = match self.slices {
                Slices::One => 0,
                Slices::Every(step) if row.duration > step => {
                    group.long_rows.push(row);
                    continue;
                }
                Slices::Every(step) => row.time.plus(Nanos(row.duration.0 / 2)).0.div_euclid(step.0 as i64),
            };
            group.span = group
                .span
                .hull(TimeRange { start: row.time, end: row.time.plus(row.duration.max(Nanos(1))) });
            let next = group.contexts.len() as u32;
            let context = *group
                .contexts
                .entry((pair(row.thread.index(), row.attributes.index()), slice))
                .or_insert(next);
            self.keyed.push((pair(context as usize, row.stack.index()), row.weight, row.count));
        }
        // In a loop of their own, the cache misses overlap.
        for (key, more_weight, more_count) in self.keyed.drain(..) {
            let (weight, count) = group.cells.entry(key).or_default();
            (*weight, *count) = (weight.saturating_add(more_weight), count.saturating_add(more_count));
        }
    }
}
