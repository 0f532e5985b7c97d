//! Adds what threads allocated without a TLAB event.
//!
//! JDK 8 refills a buffer without one, in all but its best compiled code. Each thread's own count at both ends of a chunk
//! says how much that was, though not where.

use hashbrown::HashMap;

use super::event_types::EventType;
use super::rows::RowReader;
use super::runtime::start;
use super::stacks::Wanted;
use super::survey::Survey;
use crate::attributes::Attributes;
use crate::ids::{JvmId, ThreadId};
use crate::sample::Sample;
use crate::time::Timestamp;

/// Less than this is what was left in the buffer that a thread had when the chunk began.
const LEAST_SHARE: f64 = 0.02;
const LEAST_BYTES: u64 = 1 << 20;

pub(super) fn add_unseen<'a>(
    reader: &mut RowReader<'a, '_>,
    jvm: JvmId,
    survey: &Survey<'a>,
    rows: &mut Vec<Sample>,
) {
    let mut counts: HashMap<ThreadId, Vec<(Timestamp, u64)>> = HashMap::new();
    for event in
        [EventType::ThreadStart, EventType::ThreadAllocation].into_iter().flat_map(|each| survey.events(each))
    {
        if let Some((thread, time)) =
            reader.constants.thread(event.get("thread"), jvm, reader.profile).zip(start(event))
        {
            counts.entry(thread).or_default().push((time, event.get("allocated").unsigned().unwrap_or(0)));
        }
    }
    let mut seen: HashMap<ThreadId, u64> = HashMap::new();
    for row in rows.iter() {
        let sum = seen.entry(row.thread).or_default();
        *sum = sum.saturating_add(row.weight);
    }
    let mut threads = Vec::from_iter(counts);
    threads.sort_unstable();
    for (thread, counts) in threads {
        let Some((&(start, first), &(end, last))) = counts.iter().min().zip(counts.iter().max()) else {
            continue;
        };
        let allocated = last.saturating_sub(first).min(super::rows::MAX_WEIGHT);
        let weight = allocated.saturating_sub(seen.get(&thread).copied().unwrap_or(0));
        if weight >= LEAST_BYTES.max((allocated as f64 * LEAST_SHARE) as u64) {
            let (stack, attributes) = (
                reader.stacks.want(Wanted::NoStack),
                reader.profile.attributes.intern(Attributes::default()),
            );
            rows.push(Sample {
                time: start,
                duration: end.since(start),
                weight,
                count: 1,
                thread,
                stack,
                attributes,
            });
        }
    }
}
