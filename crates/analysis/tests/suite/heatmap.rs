//! The heatmap's cells.

use jetlag_analysis::request::HeatmapOptions;
use jetlag_analysis::views::Heatmap;
use jetlag_analysis::{Analyzer, heatmap};

use crate::support::*;

fn map(analyzer: &Analyzer, selection: &str, column_ms: Option<u32>) -> Heatmap {
    heatmap(analyzer, &select(selection), &HeatmapOptions { column_ms }).unwrap()
}

/// Each cell that has weight: its column, its row and its milliseconds.
fn hot_cells(map: &Heatmap) -> Vec<(u32, u32, u64)> {
    let cells =
        (0..).zip(&map.cells).filter_map(|(cell, weight)| Some((cell, weight.filter(|weight| *weight > 0)?)));
    cells.map(|(cell, weight)| (cell / map.rows, cell % map.rows, weight / MILLISECOND)).collect()
}

#[test]
fn a_column_as_long_as_the_period_puts_the_spikes_in_one_row() {
    let drawing = "
        200..6000/1500 timer sample a.A.run;a.A.flush
        205..6000/1500 timer sample a.A.run;a.A.flush
        210..6000/1500 timer sample a.A.run;a.A.flush
        9999           main  sample a.A.other";
    let analyzer = Synthetic::sampled().draw(drawing).analyzer();
    let whole = map(&analyzer, "", None);
    assert_eq!((whole.start.to_string().as_str(), whole.cell_ns), ("2023-11-14T22:13:20Z", 20 * MILLISECOND));
    assert_eq!(hot_cells(&whole), [(0, 10, 30), (1, 35, 30), (3, 10, 30), (4, 35, 30), (9, 49, 10)]);
    // The columns began half a second before the recording did.
    let folded = map(&analyzer, "thread=timer", Some(1_500));
    assert_eq!(hot_cells(&folded), [(0, 23, 30), (1, 23, 30), (2, 23, 30), (3, 23, 30)]);
    let one_cell = "from=2023-11-14T22:13:21.700Z&to=2023-11-14T22:13:21.720Z";
    assert_eq!(stacks(&analyzer, one_cell), ["a.A.run;a.A.flush 30ms"]);
}

#[test]
fn a_wait_is_spread_over_its_time_and_unrecorded_time_is_not_zero() {
    let chunks = [0, 2_000].map(|start| {
        let wait = format!("{}+45 main JavaMonitorEnter a.A.run monitorClass=a.Lock", start + 110);
        Synthetic::new(start, 1_000).jvm(7, "a.A").draw(wait).bytes()
    });
    let map = map(&analyzer_of(&[&chunks.concat()]), "kind=lock", None);
    assert_eq!(hot_cells(&map), [(0, 5, 10), (0, 6, 20), (0, 7, 15), (2, 5, 10), (2, 6, 20), (2, 7, 15)]);
    let unrecorded = (0..map.cells.len()).filter(|cell| map.cells[*cell].is_none());
    assert_eq!(Vec::from_iter(unrecorded), Vec::from_iter(50..100));
}
