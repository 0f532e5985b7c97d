//! Walks a lane's events across the columns.

use jetlag_profile::TimeRange;

use super::chosen::Chosen;
use super::columns::Columns;
use super::lanes::{Event, Lane};

/// The part of an event that lies in one column.
pub(super) struct Part<'a> {
    pub event: &'a Event,
    /// The event's position in its lane.
    pub position: u32,
    /// How much of the column it covers.
    pub share: f32,
    /// The event starts in view, and this is its first column.
    pub is_first: bool,
}

/// Gives each part of the chosen events to its column's cell.
#[inline(always)]
pub(super) fn sweep<Cell>(
    chosen: &Chosen,
    columns: Columns,
    lane: &Lane,
    cells: &mut [Cell],
    visit: impl Fn(&mut Cell, Part),
) {
    let (left, right) = (columns.position(chosen.range.start), columns.position(chosen.range.end));
    let reaching = chosen.lanes.reaching(lane, columns.range.held_to(chosen.range));
    let events = &chosen.lanes.events(lane)[..reaching.end];
    let (mut next, per_nanosecond) = (reaching.start, columns.per_nanosecond as f32);
    while let Some(event) = events.get(next) {
        let (position, mut last) = (next as u32, None);
        next += 1;
        if !chosen.takes(event) {
            continue;
        }
        let start = columns.position(event.start);
        let end = start + f64::from(event.length) * columns.per_nanosecond;
        columns.spread_between(start.max(left), end.min(right), |column, share| {
            let is_first = last.replace(column).is_none() && event.start >= columns.range.start;
            visit(&mut cells[column], Part { event, position, share, is_first });
        });

        // Where there are millions of events, most lie wholly in the column where the one before ended.
        let Some(column) = last else { continue };
        let (cell, inside) = (&mut cells[column], columns.inside(column).held_to(chosen.range));
        while let Some(event) = events.get(next).filter(|event| lies_within(event, inside)) {
            if chosen.takes_stack(event) {
                let share = event.length * per_nanosecond;
                visit(cell, Part { event, position: next as u32, share, is_first: true });
            }
            next += 1;
        }
    }
}

#[inline(always)]
fn lies_within(event: &Event, range: TimeRange) -> bool {
    event.start >= range.start && event.length < range.end.0.saturating_sub(event.start.0) as f32
}
