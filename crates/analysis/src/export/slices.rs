//! One thread's rows as nested slices of time: a slice for each frame, for as long as it stays on the stack.

use jetlag_profile::{Nanos, Profile, Sample, StringId, TimeRange, Timestamp};

use crate::base::{CallTree, Node};
use crate::views::{Scope, Unit};

/// For a row whose weight is no time.
const NOMINAL_LENGTH: Nanos = Nanos::MILLISECOND;

pub struct Slice {
    pub node: Node,
    pub span: TimeRange,
    pub weight: u64,
    pub samples: u64,
    /// Set on the leaf.
    pub subject: StringId,
}

/// Gives each of the rows, which are in time order, a time that no other has. Where the weight is a time the row
/// lasts exactly that long, so that slices add up to the profile's totals, and its start gives way.
pub fn place(rows: &[Sample], scope: &Scope) -> Vec<TimeRange> {
    let (is_sampled, mut free) = (scope.effective_samples.is_some(), Timestamp::MIN);
    let spans = rows.iter().enumerate().map(|(index, row)| {
        let span = if scope.unit == Unit::Ns {
            // Samples come a little early or late, and follow each other all the same.
            let reach = Nanos(if is_sampled { row.weight / u64::from(row.count.max(1)) / 2 } else { 0 });
            let start = if row.time <= free.plus(reach) { free } else { row.time };
            TimeRange { start, end: start.plus(Nanos(row.weight)) }
        } else {
            let next = rows.get(index + 1).map_or(Timestamp::MAX, |next| next.time);
            TimeRange { start: row.time, end: row.time.plus(row.duration.max(NOMINAL_LENGTH)).min(next) }
        };
        free = span.end;
        span
    });
    spans.collect()
}

/// Visits callers before their callees, and otherwise in time order.
pub fn visit<Error>(
    profile: &Profile,
    tree: &CallTree,
    rows: &[Sample],
    spans: &[TimeRange],
    mut visit: impl FnMut(Slice) -> Result<(), Error>,
) -> Result<(), Error> {
    // `open` has the place in `slices` of each frame of the last stack, from the root.
    let (mut slices, mut open, mut path) = (Vec::<Slice>::new(), Vec::<usize>::new(), Vec::new());
    for (row, span) in rows.iter().zip(spans) {
        path.clear();
        path.extend(tree.ancestors(tree.node_of(row.stack)));
        path.reverse();
        let subject_at = |depth: usize| {
            if depth + 1 == path.len() { profile.attributes_of(row).subject } else { StringId::EMPTY }
        };
        let continues = |(depth, (index, node)): &(usize, (&usize, &Node))| {
            let slice = &slices[**index];
            (slice.node, slice.span.end, slice.subject) == (**node, span.start, subject_at(*depth))
        };
        open.truncate(open.iter().zip(&path).enumerate().take_while(continues).count());
        if open.is_empty() {
            slices.drain(..).try_for_each(&mut visit)?;
        }
        for (depth, node) in path.iter().enumerate().skip(open.len()) {
            open.push(slices.len());
            slices.push(Slice {
                node: *node,
                span: *span,
                weight: 0,
                samples: 0,
                subject: subject_at(depth),
            });
        }
        for index in &open {
            let slice = &mut slices[*index];
            (slice.span.end, slice.weight) = (span.end, slice.weight.saturating_add(row.weight));
            slice.samples += u64::from(row.count);
        }
    }
    slices.into_iter().try_for_each(visit)
}
