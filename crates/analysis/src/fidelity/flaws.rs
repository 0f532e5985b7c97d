//! Failed, lost, biased and cut-off samples, by reason.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;

use hashbrown::HashSet;
use jetlag_profile::{JvmId, Kind, Lost, Marker, Origin, Symbols};

use crate::base::{Analyzer, Node, Selected, ThreadFilter};
use crate::format;
use crate::request::{RequestError, Selection};
use crate::views::{Flaw, FlawRow, Scope};

const NOT_SAMPLED: &str = "not sampled: ";

pub(super) struct Found {
    pub scope: Scope,
    pub rows: Vec<FlawRow>,
    pub inlined_self: u64,
    /// The frames that the deepest cut stack has.
    pub depth_limit: Option<usize>,
    pub dropped_bytes: u64,
    pub lost_chunks: u64,
}

/// By frame: whether it is the marker for CPU time that got no sample.
pub(super) fn unsampled_frames(symbols: &Symbols) -> Vec<bool> {
    let methods = symbols.frames.iter().map(|(_, frame)| symbols.methods[frame.method]);
    let is_unsampled = |name: &str| name.strip_prefix('[').is_some_and(|name| name.starts_with(NOT_SAMPLED));
    methods
        .map(|method| method.origin == Origin::Marker && is_unsampled(&symbols.strings[method.name]))
        .collect()
}

/// What a marker at the root of a stack says of it.
fn flaw_of(marker: &str) -> Option<(Flaw, &str)> {
    let name = marker.trim_start_matches('[').trim_end_matches(']');
    Some(match marker {
        _ if marker == Marker::Truncated.name() => (Flaw::CutOff, "deeper than the limit"),
        _ if marker == Marker::FailedWalk.name() => (Flaw::Failed, "no reason given"),
        // A thread that runs no Java code has a whole stack all the same.
        _ if marker == Marker::NoJavaFrames.name() || name == "no_Java_frame" => return None,
        _ => match name.strip_prefix(NOT_SAMPLED) {
            Some(reason) => (Flaw::Lost, reason),
            None => (Flaw::Failed, name.trim_start_matches("broken: ")),
        },
    })
}

pub(super) fn find(
    analyzer: &Analyzer,
    selection: &Selection,
    selected: &Selected,
) -> Result<Found, RequestError> {
    let (profile, tree) = (analyzer.profile(), analyzer.tree(selection.kind, selection));
    let markers = tree
        .children(Node::ROOT)
        .filter(|node| profile.symbols.methods[tree.method(*node)].origin == Origin::Marker);
    let flawed: Vec<(Range<Node>, (Flaw, &str))> = markers
        .filter_map(|node| Some((tree.subtree(node), flaw_of(analyzer.method_name(tree.method(node)))?)))
        .collect();

    let mut sums: BTreeMap<(Flaw, &str), (u64, u64)> = BTreeMap::new();
    let mut count = |flaw, samples: u64, weight: u64| {
        let sum = sums.entry(flaw).or_default();
        *sum = (sum.0.saturating_add(samples), sum.1.saturating_add(weight));
    };
    let (mut inlined_self, mut cut) = (0u64, HashSet::new());
    let scope = selected.scope(selection.kind, |row| {
        let node = tree.node_of(row.stack);
        let candidate = flawed.get(flawed.partition_point(|(nodes, _)| nodes.end <= node));
        if let Some((_, flaw)) = candidate.filter(|(nodes, _)| nodes.contains(&node)) {
            count(*flaw, row.count.into(), row.weight);
            if flaw.0 == Flaw::CutOff {
                cut.insert(row.stack);
            }
        }
        if profile.attributes_of(row).is_biased {
            count((Flaw::Biased, "taken at a safepoint"), row.count.into(), row.weight);
        }
        if profile.attributes_of(row).is_inlined && !selection.fold_inlined {
            inlined_self = inlined_self.saturating_add(row.weight);
        }
    });

    let depth_limit = cut.into_iter().map(|stack| profile.stacks.walk(stack).count() - 1).max();

    let filter = ThreadFilter::new(selection)?;
    let (mut dropped_bytes, mut unlisted) = (0u64, 0u64);
    let mut lost_chunks: BTreeMap<JvmId, u64> = BTreeMap::new();
    for loss in profile.accounts.losses.iter().filter(|loss| selected.range.contains(loss.time)) {
        match loss.lost {
            Lost::Bytes => dropped_bytes = dropped_bytes.saturating_add(loss.amount),
            Lost::ChunksSoFar => {
                let most = lost_chunks.entry(loss.jvm).or_default();
                *most = loss.amount.max(*most);
            }
            Lost::Samples => {
                let (samples, thread) = (loss.amount, loss.thread);
                let is_taken = thread
                    .map_or(filter.takes_all(), |id| filter.takes(&profile.threads[id], &profile.symbols));
                if is_taken && selection.kind == Kind::Cpu && selection.contains.is_empty() {
                    let weight = samples.saturating_mul(scope.total / scope.samples.max(1));
                    count((Flaw::Lost, "the JVM's queue was full"), samples, weight);
                    unlisted = unlisted.saturating_add(weight);
                }
            }
        }
    }

    let rows = sums.into_iter().map(|((flaw, reason), (samples, weight))| {
        let share = format::share(weight, scope.total.saturating_add(unlisted));
        FlawRow { flaw, reason: reason.to_owned(), samples, weight, share }
    });
    let mut rows: Vec<FlawRow> = rows.collect();
    rows.sort_by_key(|row| Reverse(row.weight));
    let lost_chunks = lost_chunks.into_values().fold(0, u64::saturating_add);
    Ok(Found { scope, rows, inlined_self, depth_limit, dropped_bytes, lost_chunks })
}
