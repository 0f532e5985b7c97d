//! Nests traced calls by their times.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use jetlag_profile::{Id, Profile, Thread, ThreadIdentity, TimeRange, Timestamp, Tracing};

use super::forest::{Forest, Span};

pub(super) fn forest(profile: &Profile) -> Forest {
    let mut by_thread: Vec<Vec<Span>> = vec![Vec::new(); profile.threads.len()];
    for call in &profile.trace.calls {
        by_thread[call.thread.index()].push(Span {
            range: TimeRange { start: call.start, end: call.start.plus(call.duration) },
            unrecorded: call.unrecorded,
            method: call.method,
            ending: call.ending,
            ..Span::default()
        });
    }
    // A thread may be renamed in the middle of a call.
    let mut lanes: BTreeMap<ThreadIdentity, (Thread, Vec<Span>)> = BTreeMap::new();
    for ((_, thread), mut spans) in
        profile.threads.iter().zip(by_thread).filter(|(_, spans)| !spans.is_empty())
    {
        match lanes.get_mut(&thread.identity()) {
            Some((_, earlier)) => earlier.append(&mut spans),
            None => _ = lanes.insert(thread.identity(), (*thread, spans)),
        }
    }
    let mut forest = Forest::new(profile.symbols.methods.len());
    forest.nodes.reserve_exact(profile.trace.calls.len());
    for (thread, mut spans) in lanes.into_values() {
        let tracings = profile.trace.tracings.iter().filter(|tracing| tracing.jvm == thread.jvm);
        let cuts: Vec<TimeRange> = tracings.filter_map(Tracing::past_budget).collect();
        // Calls are written as they end, so of two with the same times, the later is the caller.
        spans.reverse();
        spans.sort_by_key(|span| (span.range.start, Reverse(span.range.end)));
        let mut ends: Vec<Timestamp> = Vec::new();
        for span in &mut spans {
            while ends.pop_if(|end| *end <= span.range.start).is_some() {}
            span.range.end = span.range.end.min(ends.last().copied().unwrap_or(Timestamp::MAX));
            span.depth = ends.len() as u32;
            span.is_past_budget = cuts.iter().any(|cut| cut.contains(span.range.start));
            ends.push(span.range.end);
        }
        forest.add_lane(thread, &spans);
    }
    forest
}
