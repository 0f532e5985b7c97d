//! The sub-second heatmap: each column is a second or more, and its cells are that time's parts.

use jetlag_profile::{Nanos, Query, TimeRange, Timestamp, Track};

use crate::base::{Analyzer, Needs, Resolution, Selected, View, spread};
use crate::format;
use crate::request::{HeatmapOptions, RequestError, Selection};
use crate::views::Heatmap;

/// About a pixel each.
const MOST_COLUMNS: u64 = 1_000;

/// A column's seconds and its rows, so that a cell is a round time.
const SHAPES: [(u64, u32); 9] =
    [(1, 50), (2, 50), (5, 50), (10, 50), (30, 60), (60, 60), (300, 60), (600, 60), (3_600, 60)];

/// A store's sums keep time to 15 s, and over days to 90 s.
const SUMMED_SHAPES: [(u64, u32); 4] = [(60, 4), (300, 20), (600, 40), (3_600, 40)];

/// Of a store's finest sums.
const STEPS_A_DAY: usize = 5_760;

pub const HEATMAP: View<HeatmapOptions, Heatmap> = View {
    name: "heatmap",
    compute: heatmap,
    needs: |selection, _| Needs::chart(Query::kinds(&[selection.kind]), selection, STEPS_A_DAY),
};

pub fn heatmap(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &HeatmapOptions,
) -> Result<Heatmap, RequestError> {
    let selected = Selected::new(analyzer, Track::Kind(selection.kind), selection)?;
    let (range, resolution) = (selected.effective_range(), Resolution::of(selected.profile));
    let asked = options.column_ms.map(|millis| Nanos::MILLISECOND.times(millis.max(50).into()));
    let (column, rows) = shape(range.duration(), asked, resolution);
    let (start, cell) = (range.start.floor(column), Nanos(column.0 / u64::from(rows)));
    let count = (range.end.since(start).0.div_ceil(column.0).max(1) * u64::from(rows)) as usize;
    let start_of = |index: usize| start.plus(cell.times(index as u64));
    let index_of = |time: Timestamp| ((time.since(start).0 / cell.0) as usize).min(count - 1);

    let mut weights = vec![0u64; count];
    let mut scope = selected.scope(selection.kind, |row| spread(row, &mut weights, index_of, start_of));
    // It needs no stacks.
    scope.evidence.take_if(|_| scope.total > 0);
    let recorded = TimeRange::union(selected.sources().map(|source| source.range.held_to(range)));
    let cells = weights.into_iter().enumerate().map(|(index, weight)| {
        let span = TimeRange { start: start_of(index), end: start_of(index + 1) };
        (weight > 0 || span.covered_by(&recorded) > Nanos(0)).then_some(weight)
    });
    let too_short =
        asked.filter(|asked| *asked < column).map(|_| "Shorter columns would not fit. Zoom in for them.");
    let coarseness = resolution.why_no_spikes().or(too_short);
    let coarseness = coarseness.map(|why| format!("A cell is {}. {why}", format::duration(cell.0)));
    Ok(Heatmap { scope, start, cell_ns: cell.0, rows, cells: cells.collect(), coarseness })
}

fn shape(length: Nanos, asked: Option<Nanos>, resolution: Resolution) -> (Nanos, u32) {
    let shortest = Nanos(length.0.div_ceil(MOST_COLUMNS));
    if let Some(asked) = asked.filter(|asked| *asked >= shortest && resolution.has_times()) {
        return (asked, 50);
    }
    // Sums have few cells, which a column must share out between its height and the map's width.
    let (shapes, least): (&[(u64, u32)], Nanos) = match resolution {
        Resolution::Sums => {
            (&SUMMED_SHAPES, Nanos((length.0 / 100).min(Nanos::MINUTE.times(10).0)).max(shortest))
        }
        Resolution::Events => (&SHAPES, shortest),
    };
    let mut shapes = shapes.iter().map(|(seconds, rows)| (Nanos::SECOND.times(*seconds), *rows));
    shapes
        .find(|(column, _)| *column >= least)
        .unwrap_or((Nanos::DAY.times(least.0.div_ceil(Nanos::DAY.0)), 48))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_column_is_a_second_until_there_are_too_many() {
        let seconds = |length: u64, asked: Option<u64>, resolution: Resolution| {
            let (column, rows) =
                shape(Nanos::SECOND.times(length), asked.map(|asked| Nanos::SECOND.times(asked)), resolution);
            (column.0 / Nanos::SECOND.0, rows)
        };
        assert_eq!(
            [10, 900, 3_600, 21_600].map(|length| seconds(length, None, Resolution::Events)),
            [(1, 50), (1, 50), (5, 50), (30, 60)]
        );
        assert_eq!(
            [seconds(60, Some(7), Resolution::Events), seconds(3_600, Some(1), Resolution::Events)],
            [(7, 50), (5, 50)]
        );
        assert_eq!(
            [900, 21_600, 604_800].map(|length| seconds(length, Some(1), Resolution::Sums)),
            [(60, 4), (300, 20), (3_600, 40)]
        );
        assert_eq!(seconds(3_000 * 86_400, None, Resolution::Events), (3 * 86_400, 48));
    }
}
