//! Chooses the nodes that answer a request: the highest that lie inside its range and are fine enough.

use std::collections::BTreeMap;
use std::hash::{DefaultHasher, Hash, Hasher};

use jetlag_profile::{JvmId, TimeRange};
use rusqlite::Connection;

use super::dictionaries::{self, DictionaryId};
use super::nodes::{self, Node, NodeId};
use crate::error::Result;
use crate::format::part::Part;
use crate::planning::MOST_DICTIONARY_BYTES;
use crate::request::{Grain, Request, TargetId};

/// What each lane has in one dictionary.
pub type Shares = BTreeMap<(JvmId, TargetId), Vec<(Part, Vec<Node>)>>;

pub struct Plan {
    pub dictionaries: BTreeMap<DictionaryId, Shares>,
    /// That of the request, or events for a small range.
    pub grain: Grain,
    pub dump_limit: Option<usize>,
}

pub fn plan(connection: &Connection, request: &Request) -> Result<Plan> {
    let Request { range, query, .. } = request;
    let mut events = 0;
    for part in request.counted_parts() {
        for (target, _) in request.jvms() {
            let nodes = choose(connection, target, part, *range, &|_| true)?;
            events += nodes.iter().map(|node| request.events_within(node.events, node.range)).sum::<u64>();
        }
    }
    let (grain, most_dumps) = (request.grain_for(events)?, request.most_dumps());

    let (mut plan, mut rows) = (Plan { dictionaries: BTreeMap::new(), grain, dump_limit: None }, 0);
    for (target, jvm) in request.jvms() {
        for part in request.parts(grain) {
            let mut nodes =
                choose(connection, target, part, *range, &|node| request.is_fine(node.level, part, grain))?;
            if part == Part::Dumps && nodes.len() > most_dumps {
                (nodes, plan.dump_limit) = (nodes.split_off(nodes.len() - most_dumps), Some(most_dumps));
            }
            for node in nodes {
                let (part, node) = match request.finer_part(part, node.range, grain) {
                    Some(finer) => (finer, nodes::earlier_in_batch(connection, node.id, finer)?),
                    None => (part, node),
                };
                rows += node.rows;
                let parts =
                    plan.dictionaries.entry(node.dictionary).or_default().entry((jvm, target)).or_default();
                match parts.last_mut() {
                    Some((last, nodes)) if *last == part => nodes.push(node),
                    _ => parts.push((part, vec![node])),
                }
            }
        }
    }
    request.may_read(rows)?;
    if !query.tracks.is_empty() && !grain.is_outline() {
        let bytes =
            plan.dictionaries.keys().map(|id| dictionaries::bytes(connection, *id)).sum::<Result<u64>>()?;
        request.fit(bytes, MOST_DICTIONARY_BYTES)?;
    }
    Ok(plan)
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
