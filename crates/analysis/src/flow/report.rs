//! The method statistics and the repetitions of a selection.

use std::cmp::Reverse;

use hashbrown::HashMap;
use jetlag_profile::{MethodId, TimeRange, Timestamp, Tracing};

use super::chosen::Chosen;
use super::repetitions::{Run, Symbol};
use super::{notes, statistics};
use crate::base::{Analyzer, View};
use crate::request::{FlowOptions, RequestError, Selection};
use crate::views::{CallPosition, Flow, Repetition};

const MOST_THREADS: usize = 1_000;

pub const FLOW: View<FlowOptions, Flow> = View { name: "flow", compute: flow, needs: |_, _| super::needs() };

pub fn flow(analyzer: &Analyzer, selection: &Selection, options: &FlowOptions) -> Result<Flow, RequestError> {
    let chosen = Chosen::new(analyzer, selection, options.estimate)?;
    let (trace, limit) = (&chosen.profile.trace, options.limit.unwrap_or(usize::MAX));
    let search = options.search.as_deref().unwrap_or("").to_lowercase();
    let is_sought = |name: &str| search.is_empty() || name.to_lowercase().contains(&search);

    let mut methods = statistics::methods(&chosen);
    let calls = methods.iter().filter_map(|row| row.calls).fold(0, u64::saturating_add);
    let summed_calls =
        statistics::selected_totals(&chosen).map(|totals| totals.calls).fold(0, u64::saturating_add);
    let evidence = methods.is_empty().then(|| notes::why_empty(&chosen));
    methods.retain(|row| is_sought(&row.method.name));
    statistics::sort(&mut methods, options.sort, options.reverse);
    let method_count = methods.len() as u64;
    methods.truncate(limit);

    let mut groups = if chosen.is_exact { groups(&chosen) } else { Vec::new() };
    groups.retain(|group| search.is_empty() || pattern(analyzer, &chosen, group.longest).any(is_sought));
    let cuts = trace.tracings.iter().filter_map(Tracing::past_budget);
    let TimeRange { start: from, end: to } = chosen.range.held_to(chosen.profile.range());
    Ok(Flow {
        exact: chosen.is_exact,
        has_trace: !trace.is_empty(),
        source: notes::source(&chosen),
        from,
        to,
        calls: chosen.is_exact.then_some(calls),
        summed_calls: chosen.is_exact.then_some(summed_calls),
        methods,
        method_count,
        repetitions: groups.iter().take(limit).map(|group| describe(analyzer, &chosen, group)).collect(),
        repetition_count: groups.len() as u64,
        threads: chosen.lanes.iter().take(MOST_THREADS).map(|lane| chosen.thread(*lane)).collect(),
        thread_count: chosen.lanes.len() as u64,
        extent: extent(&chosen).map(|extent| chosen.stretch(extent)),
        past_budget: cuts.filter(|_| chosen.is_exact).map(|cut| chosen.stretch(cut)).collect(),
        not_traced: trace.not_traced.clone(),
        notes: notes::notes(&chosen, selection),
        evidence,
    })
}

fn extent(chosen: &Chosen) -> Option<TimeRange> {
    let forest = &chosen.forest;
    let outermost = chosen.lanes.iter().flat_map(|lane| {
        let calls = &forest.nodes[forest.reaching(forest.lanes[*lane].level(0), chosen.range)];
        calls.first().into_iter().chain(calls.last())
    });
    let extent = outermost.map(|call| call.span.range).reduce(TimeRange::hull)?;
    Some(extent.held_to(chosen.range))
}

/// The runs of one pattern in one caller.
struct Group<'a> {
    caller: Option<MethodId>,
    longest: &'a Run,
    least_count: u32,
    runs: u64,
    time: u64,
    cost: u64,
    /// The lane and the end of the last run whose time was counted.
    counted_to: Option<(usize, Timestamp)>,
}

fn groups<'a>(chosen: &'a Chosen) -> Vec<Group<'a>> {
    let forest = &*chosen.forest;
    let mut is_chosen = vec![false; forest.lanes.len()];
    chosen.lanes.iter().for_each(|lane| is_chosen[*lane] = true);
    let mut groups: HashMap<(Option<MethodId>, Symbol), Group> = HashMap::new();
    let runs = forest
        .repetitions()
        .runs
        .iter()
        .map(|run| (forest.lane_of(run.first_call()), run.range(forest), run));
    let mut runs = Vec::from_iter(runs.filter(|(lane, range, _)| is_chosen[*lane] && chosen.reaches(*range)));
    runs.sort_unstable_by_key(|(lane, range, run)| {
        (*lane, range.start, run.calls.start, Reverse(run.calls.end))
    });
    for (lane, range, run) in runs {
        let caller = forest[run.first_call()].caller().map(|caller| forest[caller].span.method);
        let first = Group {
            caller,
            longest: run,
            least_count: run.count,
            runs: 0,
            time: 0,
            cost: 0,
            counted_to: None,
        };
        let group = groups.entry((caller, run.pattern)).or_insert(first);
        group.longest = std::cmp::max_by_key(group.longest, run, |run| run.count);
        group.least_count = group.least_count.min(run.count);
        group.runs += 1;
        // In recursion a run lies inside a call of an earlier one, which has counted its time.
        if group.counted_to <= Some((lane, range.start)) {
            let time = run.time_in(forest, chosen.range);
            group.time = group.time.saturating_add(time);
            group.cost = group.cost.saturating_add(run.cost_of(time));
            group.counted_to = Some((lane, range.end));
        }
    }
    let mut groups: Vec<Group> = groups.into_values().collect();
    // With no traced caller it is most often a thread that takes one task after another, which is no fault.
    groups.sort_by_key(|group| {
        (group.caller.is_none(), Reverse(group.cost), group.longest.calls.start, group.longest.pattern)
    });
    groups
}

fn pattern<'a>(
    analyzer: &'a Analyzer,
    chosen: &Chosen,
    run: &Run,
) -> impl Iterator<Item = &'a str> + use<'a> {
    chosen.forest.repetitions().methods(run.pattern).into_iter().map(|method| analyzer.method_name(method))
}

fn describe(analyzer: &Analyzer, chosen: &Chosen, group: &Group) -> Repetition {
    let (forest, first_call) = (&chosen.forest, group.longest.first_call());
    Repetition {
        pattern: pattern(analyzer, chosen, group.longest).map(str::to_owned).collect(),
        count: group.longest.count.into(),
        least_count: group.least_count.into(),
        runs: group.runs,
        cumulative_ns: group.time,
        caller: group.caller.map(|caller| chosen.categories.named(caller)),
        example: CallPosition {
            stretch: chosen.stretch(group.longest.range(forest)),
            ..chosen.place(first_call)
        },
    }
}
