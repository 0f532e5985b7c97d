//! One call, with its callers, its callees and the method's other calls.

use std::cmp::Reverse;

use hashbrown::HashMap;
use jetlag_profile::MethodId;

use super::chosen::Chosen;
use crate::base::{Analyzer, View};
use crate::request::{FlowCallOptions, RequestError, Selection};
use crate::views::{CallId, Callee, Invocation};

const MOST_CALLERS: usize = 50;

pub const FLOW_CALL: View<FlowCallOptions, Option<Invocation>> =
    View { name: "flow/call", compute: flow_call, needs: |_, _| super::needs() };

/// None when there is no such call.
pub fn flow_call(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &FlowCallOptions,
) -> Result<Option<Invocation>, RequestError> {
    let chosen = Chosen::new(analyzer, selection, options.estimate)?;
    let (forest, id) = (&*chosen.forest, CallId(options.call));
    let Some(node) = forest.nodes.get(id.0 as usize) else { return Ok(None) };

    let place = |id: &CallId| (forest[*id].span.range.start, *id);
    let others = chosen.calls().filter(|(other, call)| call.span.method == node.span.method && *other != id);
    let (earlier, later): (Vec<CallId>, Vec<CallId>) =
        others.map(|(other, _)| other).partition(|other| place(other) < place(&id));
    let slowest =
        earlier.iter().chain([&id]).chain(&later).max_by_key(|id| (forest[**id].duration(), Reverse(**id)));
    let callers = std::iter::successors(node.caller(), |caller| forest[*caller].caller());
    let count = |calls: usize| chosen.is_exact.then_some(calls as u64 + 1);
    Ok(Some(Invocation {
        call: chosen.summary(id),
        thread: chosen.thread(forest.lane_of(id)),
        base_ns: node.base.0,
        unrecorded_ns: node.span.unrecorded.0,
        ending: node.span.ending,
        callers: callers.take(MOST_CALLERS).map(|caller| chosen.summary(caller)).collect(),
        callees: callees(&chosen, id),
        ordinal: count(earlier.len()),
        of: count(earlier.len() + later.len()),
        previous: earlier.iter().copied().max_by_key(place).map(|id| chosen.summary(id)),
        next: later.iter().copied().min_by_key(place).map(|id| chosen.summary(id)),
        slowest: slowest.map(|id| chosen.summary(*id)),
    }))
}

fn callees(chosen: &Chosen, caller: CallId) -> Vec<Callee> {
    let forest = &*chosen.forest;
    let mut by_method: HashMap<MethodId, (u64, u64, CallId)> = HashMap::new();
    for id in forest[caller].callees().map(|position| CallId(position as u32)) {
        let (calls, time, slowest) = by_method.entry(forest[id].span.method).or_insert((0, 0, id));
        (*calls, *time) = (*calls + 1, *time + forest[id].duration().0);
        *slowest = std::cmp::max_by_key(id, *slowest, |id| forest[*id].duration());
    }
    let callees = by_method.into_values().map(|(calls, cumulative_ns, slowest)| Callee {
        calls: chosen.is_exact.then_some(calls),
        cumulative_ns,
        slowest: chosen.summary(slowest),
    });
    let mut callees: Vec<Callee> = callees.collect();
    callees.sort_by_key(|callee| (Reverse(callee.cumulative_ns), callee.slowest.place.id));
    callees
}
