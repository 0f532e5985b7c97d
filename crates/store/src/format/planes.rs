//! Columns of numbers, as planes: the lowest byte of every row, then the next byte of every row.
//!
//! A plane of noise costs its size and any other next to nothing, and both are read without a branch.

use crate::error::{Result, StoreError};

/// Each column's lowest value, and its number of planes.
pub type Layout<const COLUMNS: usize> = [(u64, u8); COLUMNS];

/// The columns of so many rows stay in the processor's nearest cache.
const BLOCK: usize = 128;

pub fn split<const COLUMNS: usize>(
    columns: [Vec<u64>; COLUMNS],
    planes: &mut Vec<Vec<u8>>,
) -> Layout<COLUMNS> {
    columns.map(|column| {
        let lowest = column.iter().copied().min().unwrap_or(0);
        let spread = column.iter().fold(0, |bits, cell| bits | (cell - lowest));
        let width = spread.checked_ilog2().map_or(0, |bit| bit / 8 + 1);
        let plane = |plane: u32| column.iter().map(|cell| ((cell - lowest) >> (8 * plane)) as u8).collect();
        planes.extend((0..width).map(plane));
        (lowest, width as u8)
    })
}

pub struct Planes<'a, const COLUMNS: usize> {
    layout: Layout<COLUMNS>,
    bytes: &'a [u8],
    rows: usize,
    next: usize,
    block: [[u64; BLOCK]; COLUMNS],
}

impl<'a, const COLUMNS: usize> Planes<'a, COLUMNS> {
    pub fn new(layout: Layout<COLUMNS>, bytes: &'a [u8], rows: usize) -> Result<Self> {
        if bytes.len() != rows * layout.iter().map(|(_, width)| usize::from(*width)).sum::<usize>() {
            return Err(StoreError::Damaged("a blob's columns have the wrong size".into()));
        }
        Ok(Self { layout, bytes, rows, next: 0, block: layout.map(|(lowest, _)| [lowest; BLOCK]) })
    }

    /// The next rows: at least one, and at most `most`.
    #[inline]
    pub fn read(&mut self, most: usize) -> impl ExactSizeIterator<Item = [u64; COLUMNS]> {
        let (first, length, mut planes) = (self.next, most.min(BLOCK), self.bytes.chunks(self.rows));
        for (column, (lowest, width)) in
            self.block.iter_mut().zip(self.layout).filter(|(_, (_, width))| *width > 0)
        {
            column.fill(lowest);
            for (shift, plane) in (0..width).map(|plane| 8 * plane).zip(&mut planes) {
                let bytes = &plane[first..first + length];
                column.iter_mut().zip(bytes).for_each(|(cell, byte)| *cell += u64::from(*byte) << shift);
            }
        }
        self.next += length;
        let block = &self.block;
        (0..length).map(|row| std::array::from_fn(|column| block[column][row]))
    }
}

pub fn zigzag(difference: u64) -> u64 {
    difference << 1 ^ (difference.cast_signed() >> 63).cast_unsigned()
}

#[inline(always)]
pub fn unzigzag(value: u64) -> u64 {
    value >> 1 ^ (value & 1).wrapping_neg()
}
