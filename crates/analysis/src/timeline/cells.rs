//! What falls into each column of one row.

use jetlag_profile::State;

use super::chosen::Chosen;
use super::columns::Columns;
use super::lanes::{Event, Lane};
use super::sweep::{Part, sweep};
use crate::base::{Marks, StackMarks};
use crate::views::{EventSort, StateShares};

const STATES: usize = State::ALL.len();

/// An amount for each state, in columns.
type Times = [f32; STATES];

/// The time in each state by three sources, from the most exact: timed events, CPU samples, wall samples.
#[derive(Clone, Copy, Default)]
struct StateTimes([Times; 3]);

impl StateTimes {
    #[inline]
    fn add(&mut self, event: &Event, share: f32) {
        let source = match event.sort {
            EventSort::Wait | EventSort::GcWork | EventSort::Allocation => 0,
            EventSort::CpuSample => 1,
            EventSort::WallSample => 2,
        };
        self.0[source][event.state as usize] += share;
    }

    /// Sources may have seen the same time, so each adds only what the more exact ones missed, while there is room.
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

/// An event that a column may draw: its sort, how much it covers, and its position in the lane.
type Candidate = (EventSort, f32, u32);

/// One column of a thread's row.
#[derive(Clone, Copy, Default)]
pub(super) struct Cell {
    times: StateTimes,
    candidates: [Option<Candidate>; STATES],
    pub count: u32,
    pub colours: Marks,
}

impl Cell {
    /// The position in its lane of the event that the column draws.
    pub fn drawn(&self) -> Option<usize> {
        let shares = self.times.shares(1);
        let candidates = self.candidates.iter().zip(State::ALL).filter_map(|(candidate, state)| {
            Some(((state != State::Idle, shares[state as usize].to_bits()), (*candidate)?.2))
        });
        candidates.max().map(|(_, position)| position as usize)
    }
}

pub(super) fn of_thread(chosen: &Chosen, columns: Columns, lane: &Lane, coloured: &StackMarks) -> Vec<Cell> {
    let mut cells = vec![Cell::default(); columns.count];
    sweep(chosen, columns, lane, &mut cells, |cell, Part { event, position, share, is_first }| {
        cell.times.add(event, share);
        if chosen.draws(event) {
            cell.count += u32::from(is_first);
            cell.colours |= coloured.of(event.stack);
            let best = &mut cell.candidates[event.state as usize];
            if best.is_none_or(|(sort, covered, _)| (event.sort, share) > (sort, covered)) {
                *best = Some((event.sort, share, position));
            }
        }
    });
    cells
}

pub(super) fn thread_states(cells: &[Cell]) -> Vec<StateShares> {
    states(cells.iter().map(|cell| cell.times.shares(1)).collect())
}

/// The states of `lanes`, together.
pub(super) fn pool_states(chosen: &Chosen, columns: Columns, lanes: &[&Lane]) -> Vec<StateShares> {
    let mut times = vec![StateTimes::default(); columns.count];
    for lane in lanes {
        sweep(chosen, columns, lane, &mut times, |cell, part| cell.add(part.event, part.share));
    }
    states(times.iter().map(|cell| cell.shares(lanes.len())).collect())
}

fn states(shares: Vec<Times>) -> Vec<StateShares> {
    let percent = |share: f32| if share > 0.0 { (share * 100.0 + 0.5).max(1.0) as u8 } else { 0 };
    let states = State::ALL.into_iter().filter(|state| shares.iter().any(|cell| cell[*state as usize] > 0.0));
    states
        .map(|state| StateShares {
            state,
            percent: shares.iter().map(|cell| percent(cell[state as usize])).collect(),
        })
        .collect()
}
