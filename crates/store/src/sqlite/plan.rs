//! Chooses the nodes that answer a request: the highest that lie inside its range and are fine enough.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use jetlag_profile::{Id, JvmId, Nanos, TimeRange, Track};
use rusqlite::Connection;

use super::dictionaries::{self, DictionaryId};
use super::nodes::{self, Node, NodeId};
use crate::error::{Result, StoreError};
use crate::format::part::Part;
use crate::request::{Grain, Request, TargetId};
use crate::summing::{SPANS, STEPS};

/// Thread dumps of all targets together. A deadlock stays, so the latest say most.
const MOST_DUMPS: usize = 500;
const FEWEST_DUMPS: usize = 3;

/// A view reads at most this many times the rows that it may keep.
const READ_FACTOR: u64 = 20;

/// In the memory that they took while they grew. They are read one at a time.
const MOST_DICTIONARY_BYTES: u64 = 4 << 30;

/// What one target has in one dictionary.
pub type Shares = BTreeMap<JvmId, Vec<(Part, Vec<Node>)>>;

pub struct Plan {
    pub dictionaries: BTreeMap<DictionaryId, Shares>,
    /// That of the request, or events for a small range.
    pub grain: Grain,
    pub dump_limit: Option<usize>,
}

pub fn plan(connection: &Connection, request: &Request) -> Result<Plan> {
    let Request { targets, range, query, limits, .. } = request;
    let mut events = 0;
    if limits.small > 0 || request.grain == Grain::Events {
        for (target, part) in
            targets.iter().flat_map(|target| Part::of(query).into_iter().map(|part| (*target, part)))
        {
            if part.has_rollups() || (part == Part::Trace && request.grain == Grain::Events) {
                events += choose(connection, target, part, *range, &|_| true)?
                    .iter()
                    .map(|node| node.events)
                    .sum::<u64>();
            }
        }
    }
    let grain = if events < limits.small.min(limits.events) { Grain::Events } else { request.grain };
    if grain == Grain::Events {
        fit(request, events, limits.events)?;
    }

    let (mut plan, mut rows) = (Plan { dictionaries: BTreeMap::new(), grain, dump_limit: None }, 0);
    for (jvm, target) in (0..).map(JvmId::from_index).zip(targets) {
        for part in Part::of(query).into_iter().filter_map(|part| at_grain(part, grain)) {
            let mut nodes =
                choose(connection, *target, part, *range, &|node| is_fine(node, part, grain, *range))?;
            let most_dumps = FEWEST_DUMPS.max(MOST_DUMPS / targets.len());
            if part == Part::Dumps && nodes.len() > most_dumps {
                (nodes, plan.dump_limit) = (nodes.split_off(nodes.len() - most_dumps), Some(most_dumps));
            }
            for node in nodes {
                rows += node.rows;
                let parts = plan.dictionaries.entry(node.dictionary).or_default().entry(jvm).or_default();
                match parts.last_mut() {
                    Some((last, nodes)) if *last == part => nodes.push(node),
                    _ => parts.push((part, vec![node])),
                }
            }
        }
    }
    fit(request, rows, limits.events.saturating_mul(READ_FACTOR).max(limits.small))?;
    if !query.tracks.is_empty() && !matches!(grain, Grain::Outline(_)) {
        let bytes =
            plan.dictionaries.keys().map(|id| dictionaries::bytes(connection, *id)).sum::<Result<u64>>()?;
        fit(request, bytes, MOST_DICTIONARY_BYTES)?;
    }
    Ok(plan)
}

/// Fails if `amount` is over `limit`, with the share of the range that would be under it.
pub fn fit(request: &Request, amount: u64, limit: u64) -> Result<()> {
    let longest = Nanos((request.range.duration().0 as f64 * 0.8 * limit as f64 / amount as f64) as u64);
    if amount > limit { Err(StoreError::TooWide { longest }) } else { Ok(()) }
}

fn at_grain(part: Part, grain: Grain) -> Option<Part> {
    match (part, grain) {
        (_, Grain::Events) | (Part::Dumps, _) => Some(part),
        (Part::Rows(Track::Kind(kind)), Grain::Outline(_)) => Some(Part::Outline(kind)),
        (Part::Rows(_), Grain::Outline(_)) => None,
        _ => part.has_rollups().then_some(part),
    }
}

fn is_fine(node: &Node, part: Part, grain: Grain, range: TimeRange) -> bool {
    let share = |parts: u64| Nanos(range.duration().0 / parts);
    match (part, grain) {
        (_, Grain::Events) => false,
        (Part::Runtime, Grain::Totals) => STEPS[node.level] <= share(200),
        (Part::Runtime | Part::Outline(_), Grain::Chart(step) | Grain::Outline(step)) => {
            STEPS[node.level] <= step
        }
        // A rollup's rows are spread evenly over it. Finer ones would take many times as long to read.
        (Part::Rows(_), Grain::Chart(step)) => SPANS[node.level] <= step.max(share(20)),
        _ => true,
    }
}

fn choose(
    connection: &Connection,
    target: TargetId,
    part: Part,
    range: TimeRange,
    is_fine: &dyn Fn(&Node) -> bool,
) -> Result<Vec<Node>> {
    let (mut chosen, mut parents) = (Vec::new(), vec![NodeId::NONE]);
    while let Some(parent) = parents.pop() {
        for node in nodes::children(connection, target, part, parent, range)? {
            if node.level == 0 || (node.range.held_to(range) == node.range && is_fine(&node)) {
                chosen.push(node);
            } else {
                parents.push(node.id);
            }
        }
    }
    chosen.sort_by_key(|node| (node.time, node.id.0));
    Ok(chosen)
}

/// Every batch with data has facts or counters, and none changes once it is stored.
pub fn revision(connection: &Connection, targets: &[TargetId], range: TimeRange) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    for (target, part) in targets.iter().flat_map(|target| [(*target, Part::Facts), (*target, Part::Runtime)])
    {
        choose(connection, target, part, range, &|_| true)?
            .iter()
            .map(|node| node.events)
            .sum::<u64>()
            .hash(&mut hasher);
    }
    Ok(hasher.finish())
}
