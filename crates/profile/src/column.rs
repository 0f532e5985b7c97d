//! A column of integers, each stored in as few bytes as the column's spread needs.
//!
//! Most columns of a series are constant and take no memory, and the others take a byte or a few a row.

#[derive(Clone, Debug, Default)]
pub(crate) struct Column {
    lowest: u64,
    width: usize,
    mask: u64,
    /// Each row's distance from `lowest`, with padding so that a whole word can be read at any row.
    bytes: Vec<u8>,
}

impl Column {
    pub fn pack(values: impl ExactSizeIterator<Item = u64> + Clone) -> Self {
        let (lowest, highest) =
            values.clone().fold((u64::MAX, 0), |(low, high), value| (low.min(value), high.max(value)));
        let Some(bits) = highest.saturating_sub(lowest).checked_ilog2() else {
            return Self { lowest, ..Self::default() };
        };
        let width = bits as usize / 8 + 1;
        let mut bytes = vec![0; values.len() * width + 8];
        for (row, value) in values.enumerate() {
            bytes[row * width..][..8].copy_from_slice(&(value - lowest).to_le_bytes());
        }
        Self { lowest, width, mask: u64::MAX >> (64 - 8 * width), bytes }
    }

    #[inline]
    pub fn get(&self, row: usize) -> u64 {
        let word = self.bytes.get(row * self.width..).and_then(<[u8]>::first_chunk);
        self.lowest + word.map_or(0, |word| u64::from_le_bytes(*word) & self.mask)
    }

    pub fn map(&mut self, rows: usize, change: impl Fn(u64) -> u64) {
        // One row stands for all of a constant column.
        let rows = if self.width == 0 { rows.min(1) } else { rows };
        let values: Vec<u64> = (0..rows).map(|row| change(self.get(row))).collect();
        *self = Self::pack(values.iter().copied());
    }
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn values_of_any_spread_read_back(values: Vec<u64>, shift in 0..64u32, base: u32) {
        let values: Vec<u64> = values.iter().map(|value| (value >> shift).saturating_add(base.into())).collect();
        let column = Column::pack(values.iter().copied());
        assert_eq!((0..values.len()).map(|row| column.get(row)).collect::<Vec<u64>>(), values);
    }
}
