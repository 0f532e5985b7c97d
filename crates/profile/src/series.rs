//! Rows, stored as columns.

use crate::column::Column;
use crate::ids::{AttributesId, Id};
use crate::kinds::Track;
use crate::sample::Sample;
use crate::source::Source;

/// What one source saw for one track. An empty series says that the source was on and saw nothing.
#[derive(Clone, Debug)]
pub struct Series {
    pub track: Track,
    pub source: Source,
    pub samples: Samples,
}

/// Rows in no particular order.
#[derive(Clone, Debug, Default)]
pub struct Samples {
    rows: usize,
    columns: [Column; Sample::COLUMNS],
}

impl Samples {
    pub fn pack(rows: &[Sample]) -> Self {
        // With the column as a constant, each loop reads only its own field.
        fn column<const INDEX: usize>(rows: &[Sample]) -> Column {
            Column::pack(rows.iter().map(|row| row.cells()[INDEX]))
        }
        let columns =
            [column::<0>, column::<1>, column::<2>, column::<3>, column::<4>, column::<5>, column::<6>];
        Self { rows: rows.len(), columns: columns.map(|pack| pack(rows)) }
    }

    #[inline]
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Sample> + Clone {
        (0..self.rows).map(|row| self.get(row))
    }

    #[inline(always)]
    pub fn get(&self, row: usize) -> Sample {
        let [a, b, c, d, e, f, g] = &self.columns;
        Sample::from_cells([
            a.get(row),
            b.get(row),
            c.get(row),
            d.get(row),
            e.get(row),
            f.get(row),
            g.get(row),
        ])
    }

    /// Leaves all other columns as they are.
    pub fn set_attributes(&mut self, attributes: impl FnMut(Sample) -> AttributesId) {
        let ids = Vec::from_iter(self.iter().map(attributes));
        self.columns[Sample::ATTRIBUTES] = Column::pack(ids.iter().map(|id| id.index() as u64));
    }

    /// Moves one column of ids to another table.
    pub(crate) fn renumber(&mut self, column: usize, ids: &[impl Id]) {
        self.columns[column].map(self.rows, |old| ids[old as usize].index() as u64);
    }
}

impl FromIterator<Sample> for Samples {
    fn from_iter<I: IntoIterator<Item = Sample>>(rows: I) -> Self {
        Self::pack(&rows.into_iter().collect::<Vec<Sample>>())
    }
}
