//! The calls in view. The work depends on the pixels, and not on the number of calls.

use std::ops::Range;

use jetlag_profile::{Id, MethodId, Nanos, Table, TimeRange, TimeSpec};

use super::chosen::Chosen;
use super::repetitions::{Repetitions, Run};
use crate::base::{Analyzer, View};
use crate::request::{FlowViewportOptions, RequestError, Selection};
use crate::views::{CallId, FlowLane, FlowViewport, RepetitionMarker, Rounds, Stripe};

/// In pixels: shorter calls join a crowd.
const SHORTEST_STRIPE: f64 = 2.0;
/// A shorter run has no room for its count.
const SHORTEST_MARKER: f64 = 13.0;
/// A run is folded until each round is this long.
const SHORTEST_ROUND: f64 = 24.0;

/// A thread is not shown with fewer levels than this, so the others wait their turn.
const LEAST_LEVELS: u32 = 20;

pub const FLOW_VIEWPORT: View<FlowViewportOptions, FlowViewport> =
    View { name: "flow/viewport", compute: flow_viewport, needs: |_, _| super::needs() };

pub fn flow_viewport(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &FlowViewportOptions,
) -> Result<FlowViewport, RequestError> {
    let chosen = Chosen::new(analyzer, selection, options.estimate)?;
    let (forest, recorded) = (&*chosen.forest, chosen.profile.range());
    let resolve = |time: Option<TimeSpec>| time.map(|time| time.resolve(recorded.start));
    let (from, to) = (
        resolve(options.zoom_from).unwrap_or(recorded.start),
        resolve(options.zoom_to).unwrap_or(recorded.end),
    );
    if to < from {
        return Err(RequestError::BackwardsRange { from, to });
    }
    let view = TimeRange { start: from, end: to };
    let range = view.held_to(chosen.range);

    let outermost = |lane: usize| forest.reaching(forest.lanes[lane].level(options.first_depth), range);
    let is_in_view = |lane: &usize| {
        options.lane.map_or_else(|| !outermost(*lane).is_empty(), |only| only as usize == *lane)
    };
    let mut lanes: Vec<usize> = chosen.lanes.iter().copied().filter(is_in_view).collect();
    let (lane_count, levels) = (lanes.len() as u64, options.levels.unwrap_or(128).clamp(1, 512));
    lanes.truncate((levels / LEAST_LEVELS).max(1) as usize);
    let last_depth = options.first_depth.saturating_add(levels / lanes.len().max(1) as u32);

    let mut methods = Table::default();
    let lanes = lanes.into_iter().map(|lane| {
        let mut painter = Painter {
            chosen: &chosen,
            repetitions: (options.fold && chosen.is_exact).then(|| forest.repetitions()),
            range,
            pixel: view.duration().0.max(1) as f64 / f64::from(options.pixels.unwrap_or(800).clamp(1, 4096)),
            last_depth,
            selected: options.call.map(|call| call as usize),
            methods: &mut methods,
            lane: FlowLane {
                thread: chosen.thread(lane),
                first_depth: options.first_depth,
                levels: 0,
                has_deeper_calls: false,
                stripes: Vec::new(),
                markers: Vec::new(),
            },
        };
        painter.paint(outermost(lane));
        painter.lane
    });
    let lanes = lanes.collect();
    Ok(FlowViewport {
        lanes,
        lane_count,
        methods: methods.iter().map(|(_, method)| chosen.categories.named(*method)).collect(),
    })
}

struct Painter<'a> {
    chosen: &'a Chosen<'a>,
    repetitions: Option<&'a Repetitions>,
    range: TimeRange,
    /// In nanoseconds.
    pixel: f64,
    /// The first that is not shown.
    last_depth: u32,
    selected: Option<usize>,
    /// From a position in the answer to the profile's method.
    methods: &'a mut Table<MethodId, MethodId>,
    lane: FlowLane,
}

impl Painter<'_> {
    /// `calls` are of one level, and in view.
    fn paint(&mut self, calls: Range<usize>) {
        let forest = &*self.chosen.forest;
        let (mut position, mut crowd, mut marked_until) = (calls.start, None, None);
        while position < calls.end {
            let node = &forest.nodes[position];
            if let Some(end) = self.mark_runs(position, marked_until.replace(position)) {
                (position, crowd) = (end, None);
            } else if self.pixels(node.span.range) >= SHORTEST_STRIPE {
                self.add_stripe(position, node.span.range, 0);
                if self.make_room(node.span.depth, 1 + u32::from(node.height > 1)) > 1 {
                    self.paint(forest.reaching(node.callees(), self.range));
                }
                (position, crowd) = (position + 1, None);
            } else {
                position = self.add_to_crowd(position..calls.end, &mut crowd);
            }
        }
    }

    fn pixels(&self, range: TimeRange) -> f64 {
        range.duration().0 as f64 / self.pixel
    }

    /// Gives how many of the levels fit.
    fn make_room(&mut self, depth: u32, levels: u32) -> u32 {
        let shown = levels.min(self.last_depth - depth);
        self.lane.levels = self.lane.levels.max(depth - self.lane.first_depth + shown);
        self.lane.has_deeper_calls |= shown < levels;
        shown
    }

    fn add_stripe(&mut self, position: usize, range: TimeRange, crowd_levels: u32) {
        let span = self.chosen.forest.nodes[position].span;
        let (call, method) = (CallId(position as u32), self.methods.intern(span.method).index() as u32);
        self.lane.stripes.push(Stripe {
            call,
            method,
            depth: span.depth,
            stretch: self.chosen.stretch(range),
            crowd_levels,
        });
    }

    /// Takes the first of `calls`, and all that end within a stripe's length of it. Gives the next call.
    fn add_to_crowd(&mut self, calls: Range<usize>, crowd: &mut Option<TimeRange>) -> usize {
        let nodes = &self.chosen.forest.nodes;
        let horizon = nodes[calls.start].span.range.start.plus(Nanos((self.pixel * SHORTEST_STRIPE) as u64));
        let end =
            calls.start + nodes[calls.clone()].partition_point(|node| node.span.range.end <= horizon).max(1);
        let mut range = nodes[calls.start].span.range.hull(nodes[end - 1].span.range);
        let (mut longest, mut height) = (calls.start, nodes[calls.start].height);
        // A crowd goes on while it keeps its look.
        if let Some(earlier) = crowd.filter(|earlier| range.start.since(earlier.end).0 as f64 <= self.pixel)
            && let Some(stripe) = self
                .lane
                .stripes
                .pop_if(|stripe| nodes[stripe.call.0 as usize].span.method == nodes[longest].span.method)
        {
            (range, height) = (earlier.hull(range), height.max(stripe.crowd_levels));
            longest = std::cmp::max_by_key(longest, stripe.call.0 as usize, |call| nodes[*call].duration());
        }
        let levels = self.make_room(nodes[longest].span.depth, height);
        self.add_stripe(longest, range, levels);
        *crowd = Some(range);
        end
    }

    /// Rounds differ in length, so only those in view count. The selected call is never folded out of its view.
    fn is_folded(&self, run: &Run) -> bool {
        let (forest, calls) = (&*self.chosen.forest, run.calls.start as usize..run.calls.end as usize);
        let time_in_view = |range: TimeRange| range.held_to(self.range);
        let fills_view = |call: &usize| {
            time_in_view(forest.nodes[*call].span.range).duration().0 > self.range.duration().0 / 2
        };
        let share_in_view = forest.reaching(calls.clone(), self.range).len() as f64 / calls.len() as f64;
        self.pixels(time_in_view(run.range(forest))) < SHORTEST_ROUND * f64::from(run.count) * share_in_view
            && !self.selected.is_some_and(|call| calls.contains(&call) && fills_view(&call))
    }

    /// Marks the runs that hold this call and not the one before. Gives where a folded one ends.
    fn mark_runs(&mut self, position: usize, before: Option<usize>) -> Option<usize> {
        let (repetitions, forest) = (self.repetitions?, &*self.chosen.forest);
        let is_new = |run: &&Run| before.is_none_or(|before| before < run.calls.start as usize);
        let runs = repetitions.around(position).take_while(is_new);
        let runs: Vec<&Run> = runs.filter(|run| self.pixels(run.range(forest)) >= SHORTEST_MARKER).collect();
        for run in runs.into_iter().rev() {
            let (range, first) = (run.range(forest), &forest[run.first_call()]);
            let is_folded = self.is_folded(run);
            let mut rounds = |run: &Run| {
                let methods = repetitions.methods(run.pattern).into_iter();
                let pattern = methods.map(|method| self.methods.intern(method).index() as u32).collect();
                Rounds { count: run.count.into(), pattern }
            };
            let (holds, rounds) = (repetitions.held_by(run).map(&mut rounds), rounds(run));
            let (first_call, depth, stretch) =
                (run.first_call(), first.span.depth, self.chosen.stretch(range));
            self.lane.markers.push(RepetitionMarker {
                rounds,
                first_call,
                depth,
                stretch,
                cumulative_ns: run.time,
                is_folded,
                holds,
            });
            if is_folded {
                self.make_room(depth, 1);
                return Some(run.calls.end as usize);
            }
        }
        None
    }
}
