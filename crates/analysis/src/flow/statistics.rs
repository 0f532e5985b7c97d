//! Each method's calls and times.

use std::cmp::Reverse;

use jetlag_profile::{CallTotals, Id, MethodId, Nanos};

use super::chosen::Chosen;
use crate::request::FlowOrder;
use crate::views::{CallId, FlowMethod};

#[derive(Clone, Default)]
struct Figures {
    durations: Vec<u64>,
    summed_calls: u64,
    base: u64,
    lacks_base: bool,
    cumulative: u64,
    sum: u64,
    longest: u64,
    slowest: Option<(u64, Reverse<CallId>)>,
}

impl Figures {
    fn add(&mut self, base: u64, cumulative: u64, sum: u64, longest: u64) {
        self.base = self.base.saturating_add(base);
        self.cumulative = self.cumulative.saturating_add(cumulative);
        self.sum = self.sum.saturating_add(sum);
        self.longest = self.longest.max(longest);
    }
}

/// A total belongs to the range that holds its middle.
pub(super) fn selected_totals<'a>(chosen: &'a Chosen) -> impl Iterator<Item = &'a CallTotals> {
    let (profile, filter) = (chosen.profile, &chosen.filter);
    profile.trace.totals.iter().filter(move |totals| {
        chosen.is_exact
            && chosen.range.contains(totals.range.start.plus(Nanos(totals.range.duration().0 / 2)))
            && totals
                .thread
                .map_or(filter.takes_all(), |thread| filter.takes(&profile.threads[thread], &profile.symbols))
    })
}

/// Base and cumulative time are cut to the range. The other figures are of whole calls that reach into it.
pub(super) fn methods(chosen: &Chosen) -> Vec<FlowMethod> {
    let mut by_method = vec![Figures::default(); chosen.profile.symbols.methods.len()];
    for (id, node) in chosen.calls() {
        let (whole, inside) = (node.duration().0, node.span.range.held_to(chosen.range).duration().0);
        let base = if inside == whole {
            node.base.0
        } else {
            let callees = &chosen.forest.nodes[chosen.forest.reaching(node.callees(), chosen.range)];
            let callees: u64 =
                callees.iter().map(|callee| callee.span.range.held_to(chosen.range).duration().0).sum();
            let own_share =
                node.base.0 as f64 / node.base.0.saturating_add(node.span.unrecorded.0).max(1) as f64;
            (inside.saturating_sub(callees) as f64 * own_share) as u64
        };
        let figures = &mut by_method[node.span.method.index()];
        figures.add(base, if node.is_recursive { 0 } else { inside }, whole, whole);
        figures.durations.push(whole);
        figures.slowest = figures.slowest.max(Some((whole, Reverse(id))));
    }
    for totals in selected_totals(chosen) {
        let figures = &mut by_method[totals.method.index()];
        figures.add(totals.base.unwrap_or_default().0, totals.cumulative.0, totals.sum.0, totals.longest.0);
        figures.summed_calls = figures.summed_calls.saturating_add(totals.calls);
        figures.lacks_base |= totals.base.is_none();
    }
    let rows = by_method.into_iter().enumerate().filter_map(|(method, mut figures)| {
        let calls = figures.summed_calls.saturating_add(figures.durations.len() as u64);
        let has_each_call = chosen.is_exact && figures.summed_calls == 0;
        (calls > 0).then(|| {
            let [p50_ns, p90_ns, p99_ns] = [50, 90, 99].map(|percent| {
                let rank = (figures.durations.len() * percent).div_ceil(100);
                has_each_call.then(|| *figures.durations.select_nth_unstable(rank - 1).1)
            });
            FlowMethod {
                method: chosen.categories.named(MethodId::from_index(method)),
                calls: chosen.is_exact.then_some(calls),
                base_ns: (!figures.lacks_base).then_some(figures.base),
                cumulative_ns: figures.cumulative,
                mean_ns: chosen.is_exact.then_some(figures.sum / calls),
                p50_ns,
                p90_ns,
                p99_ns,
                max_ns: figures.longest,
                slowest: figures.slowest.map(|(_, Reverse(id))| chosen.place(id)),
            }
        })
    });
    rows.collect()
}

pub(super) fn sort(rows: &mut [FlowMethod], order: FlowOrder, reverse: bool) {
    let figure = |row: &FlowMethod| match order {
        FlowOrder::Cumulative => Some(row.cumulative_ns),
        FlowOrder::Base => row.base_ns,
        FlowOrder::Calls => row.calls,
        FlowOrder::Mean => row.mean_ns,
        FlowOrder::P50 => row.p50_ns,
        FlowOrder::P90 => row.p90_ns,
        FlowOrder::P99 => row.p99_ns,
        FlowOrder::Max => Some(row.max_ns),
        FlowOrder::Name => None,
    };
    rows.sort_by(|one, other| {
        figure(other).cmp(&figure(one)).then_with(|| one.method.name.cmp(&other.method.name))
    });
    if reverse {
        rows.reverse();
    }
}
