//! One track's rows. Each blob lists the attribute sets that it uses, so none is in a dictionary that rollups share.

use indexmap::IndexSet;
use jetlag_profile::{AttributeSets, Attributes, AttributesId, Cells, Kept, Sample, Source, TimeRange};

use super::planes::{self, Layout, Planes, unzigzag, zigzag};
use crate::error::Result;

/// What one source saw.
#[derive(Clone, Debug)]
pub struct Run {
    pub source: Source,
    pub rows: Vec<Sample>,
}

impl Run {
    /// It holds all their times. None when there are no runs.
    pub fn range_of(runs: &[Self]) -> Option<TimeRange> {
        let rows = runs.iter().flat_map(|run| &run.rows);
        let spans = rows.map(|row| row.span().hull(TimeRange::instant(row.time)));
        spans.chain(runs.iter().map(|run| run.source.range)).reduce(TimeRange::hull)
    }
}

/// Each run's source and length, the attribute sets, and the columns' layout.
type Header = (Vec<(Source, usize)>, Vec<Attributes>, Layout<{ Sample::COLUMNS }>);

/// What a cell is likely to be, for those that are stored as their distance from that. Within a thread, a row mostly
/// starts where the last one ended.
#[inline(always)]
fn expected(last: &Cells) -> [(usize, u64); 4] {
    [
        (Sample::TIME, last[Sample::TIME].wrapping_add(last[Sample::DURATION])),
        (Sample::THREAD, last[Sample::THREAD]),
        (Sample::STACK, last[Sample::STACK]),
        (Sample::WEIGHT, 0),
    ]
}

pub fn before_first(source: &Source) -> Cells {
    Sample { time: source.range.start, ..Sample::default() }.cells()
}

/// The row that is stored as `cells`, after `last`.
#[inline(always)]
pub fn following(mut cells: Cells, last: &Cells) -> Cells {
    for (column, expected) in expected(last) {
        cells[column] = expected.wrapping_add(unzigzag(cells[column]));
    }
    cells
}

/// It puts each run's rows in the order that is cheapest to store.
pub fn encode(runs: &mut [Run], sets: &AttributeSets) -> Result<Vec<u8>> {
    let mut columns: [Vec<u64>; Sample::COLUMNS] = Default::default();
    let mut used: IndexSet<AttributesId, hashbrown::DefaultHashBuilder> = IndexSet::default();
    for run in runs.iter_mut() {
        run.rows.sort_unstable_by_key(|row| (row.thread, row.time, row.stack));
        let mut last = before_first(&run.source);
        for row in &run.rows {
            let mut cells = row.cells();
            for (column, expected) in expected(&std::mem::replace(&mut last, cells)) {
                cells[column] = zigzag(cells[column].wrapping_sub(expected));
            }
            cells[Sample::ATTRIBUTES] = used.insert_full(row.attributes).0 as u64;
            columns.iter_mut().zip(cells).for_each(|(column, cell)| column.push(cell));
        }
    }
    let (mut sections, lengths) = (vec![Vec::new()], runs.iter().map(|run| (run.source, run.rows.len())));
    let layout = planes::split(columns, &mut sections);
    let header: Header = (lengths.collect(), used.into_iter().map(|id| sets[id]).collect(), layout);
    sections[0] = super::to_bytes(&header);
    super::compress(&sections)
}

/// Takes runs as they are decoded.
pub trait RunSink {
    fn begin(&mut self, source: Source);

    /// More rows of the run that began last.
    fn add(&mut self, rows: &[Sample]);
}

impl RunSink for Vec<Run> {
    fn begin(&mut self, source: Source) {
        self.push(Run { source, rows: Vec::new() });
    }

    fn add(&mut self, rows: &[Sample]) {
        self.last_mut().into_iter().for_each(|run| run.rows.extend_from_slice(rows));
    }
}

/// The rows' attributes go into `sets`, as far as they are `kept`.
pub fn decode(blob: &[u8], sets: &mut AttributeSets, kept: Kept, sink: &mut impl RunSink) -> Result<()> {
    let bytes = super::decompress(blob)?;
    let ((runs, used, layout), planes): (Header, &[u8]) = postcard::take_from_bytes(&bytes)?;
    let ids = sets.absorb(used.into_iter().map(|set| set.as_kept(kept)));
    let (mut planes, mut rows) =
        (Planes::new(layout, planes, runs.iter().map(|run| run.1).sum())?, Vec::new());
    for (source, mut left) in runs {
        sink.begin(source);
        let mut last = before_first(&source);
        while left > 0 {
            rows.clear();
            rows.extend(planes.read(left).map(|cells| {
                last = following(cells, &last);
                Sample { attributes: ids[cells[Sample::ATTRIBUTES] as usize], ..Sample::from_cells(last) }
            }));
            sink.add(&rows);
            left -= rows.len();
        }
    }
    Ok(())
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn rows_of_any_values_read_back(
        runs in proptest::collection::vec(proptest::collection::vec(proptest::arbitrary::any::<Cells>(), 0..300), 0..3),
        shift in 0..64u32,
    ) {
        let (source, mut sets) = (Source::silent(jetlag_profile::SourceType::AgentCpu, TimeRange::default()), AttributeSets::default());
        let mut row = |cells: Cells| {
            let attributes = sets.intern(Attributes { trace_id: (cells[Sample::ATTRIBUTES] >> shift).into(), ..Attributes::default() });
            Sample { attributes, ..Sample::from_cells(cells.map(|cell| cell >> shift)) }
        };
        let mut runs = Vec::from_iter(runs.into_iter().map(|cells| Run { source, rows: cells.into_iter().map(&mut row).collect() }));
        let mut decoded: Vec<Run> = Vec::new();
        decode(&encode(&mut runs, &sets).unwrap(), &mut sets, Kept::InEvents, &mut decoded).unwrap();
        assert!(decoded.iter().map(|run| &run.rows).eq(runs.iter().map(|run| &run.rows)));
    }
}
