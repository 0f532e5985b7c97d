//! What falls into each column of one row.

use jetlag_profile::State;

use super::chosen::Chosen;
use super::columns::Columns;
use super::lanes::{Event, Lane};
use crate::stack_marks::{Marks, StackMarks};
use crate::views::{EventSort, StateShares};

const STATES: usize = State::ALL.len();

/// An amount for each state, in columns.
type Times = [f32; STATES];

/// The time in each state by three witnesses, from the most exact: timed events, CPU samples, wall samples.
#[derive(Clone, Copy, Default)]
struct Testimony([Times; 3]);

impl Testimony {
    #[inline]
    fn add(&mut self, event: &Event, share: f32) {
        let witness = match event.sort {
            EventSort::Wait | EventSort::GcWork | EventSort::Allocation => 0,
            EventSort::CpuSample => 1,
            EventSort::WallSample => 2,
        };
        self.0[witness][event.state as usize] += share;
    }

    /// Witnesses may have seen the same time, so each adds only what the more exact ones missed, while there is room.
    fn shares(&self, threads: usize) -> Times {
        let (mut agreed, mut room) = ([0.0; STATES], threads as f32);
        for seen in &self.0 {
            let more: Times = std::array::from_fn(|state| (seen[state] - agreed[state]).max(0.0));
            let wanted: f32 = more.iter().sum();
            let scale = if wanted > room { room / wanted } else { 1.0 };
            agreed = std::array::from_fn(|state| agreed[state] + more[state] * scale);
            room = (room - wanted).max(0.0);
        }
        agreed.map(|time| time / threads.max(1) as f32)
    }
}

/// An event's claim to stand for a column: its sort, how much it covers, and its position in the lane.
type Claim = (EventSort, f32, u32);

pub(super) struct Cells<'a> {
    chosen: &'a Chosen<'a>,
    columns: Columns,
    threads: usize,
    testimony: Vec<Testimony>,
    claims: Vec<[Option<Claim>; STATES]>,
    pub counts: Vec<u32>,
    pub colours: Vec<Marks>,
}

impl<'a> Cells<'a> {
    /// Only the states of `lanes`, together.
    pub fn of_pool(chosen: &'a Chosen, columns: Columns, lanes: &[&Lane]) -> Self {
        let mut cells = Self::new(chosen, columns, lanes.len());
        for lane in lanes {
            cells.sweep(lane, |cells, event, _, column, share| cells.testimony[column].add(event, share));
        }
        cells
    }

    pub fn of_thread(chosen: &'a Chosen, columns: Columns, lane: &Lane, coloured: &StackMarks) -> Self {
        let mut cells = Self::new(chosen, columns, 1);
        cells.claims = vec![[None; STATES]; columns.count];
        cells.counts = vec![0; columns.count];
        cells.colours = vec![0; columns.count];
        let mut counted = None;
        cells.sweep(lane, |cells, event, position, column, share| {
            cells.testimony[column].add(event, share);
            if chosen.draws(event) {
                let is_first_column = counted.replace(position) != Some(position);
                cells.counts[column] += u32::from(is_first_column && event.start >= columns.range.start);
                cells.colours[column] |= coloured.of(event.stack);
                let best = &mut cells.claims[column][event.state as usize];
                if best.is_none_or(|(sort, covered, _)| (event.sort, share) > (sort, covered)) {
                    *best = Some((event.sort, share, position));
                }
            }
        });
        cells
    }

    fn new(chosen: &'a Chosen, columns: Columns, threads: usize) -> Self {
        let (claims, counts, colours) = Default::default();
        Self {
            chosen,
            columns,
            threads,
            testimony: vec![Testimony::default(); columns.count],
            claims,
            counts,
            colours,
        }
    }

    #[inline(always)]
    fn sweep(&mut self, lane: &Lane, mut visit: impl FnMut(&mut Self, &Event, u32, usize, f32)) {
        let (chosen, columns) = (self.chosen, self.columns);
        let (left, right) = (columns.position(chosen.range.start), columns.position(chosen.range.end));
        let reaching = chosen.lanes.reaching(lane, columns.range.held_to(chosen.range));
        for (position, event) in (reaching.start as u32..).zip(&chosen.lanes.events(lane)[reaching]) {
            if chosen.takes(event) {
                let start = columns.position(event.start);
                let end = start + f64::from(event.length) * columns.per_nanosecond;
                columns.spread_between(start.max(left), end.min(right), |column, share| {
                    visit(self, event, position, column, share)
                });
            }
        }
    }

    /// The position in its lane of the event that a column draws.
    pub fn drawn(&self, column: usize) -> Option<usize> {
        let (claims, shares) = (self.claims.get(column)?, self.testimony[column].shares(1));
        let claims = claims.iter().zip(State::ALL).filter_map(|(claim, state)| {
            Some(((state != State::Idle, shares[state as usize].to_bits()), (*claim)?.2))
        });
        claims.max().map(|(_, position)| position as usize)
    }

    pub fn states(&self) -> Vec<StateShares> {
        let shares: Vec<Times> = self.testimony.iter().map(|cell| cell.shares(self.threads)).collect();
        let percent = |share: f32| if share > 0.0 { (share * 100.0 + 0.5).max(1.0) as u8 } else { 0 };
        let states =
            State::ALL.into_iter().filter(|state| shares.iter().any(|cell| cell[*state as usize] > 0.0));
        states
            .map(|state| StateShares {
                state,
                percent: shares.iter().map(|cell| percent(cell[state as usize])).collect(),
            })
            .collect()
    }
}
