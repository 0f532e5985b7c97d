//! Reads that may fail.

use core::ops::{Add, Sub};

/// Any number that might be an address. Arithmetic wraps, since garbage must not panic.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Address(pub u64);

pub(crate) const WORD: u64 = 8;

impl Address {
    pub const NULL: Self = Self(0);

    pub fn is_null(self) -> bool {
        self == Self::NULL
    }

    pub(crate) fn words(self, count: i64) -> Self {
        self + (count as u64).wrapping_mul(WORD)
    }

    /// Huge when `self` lies before `base`.
    pub fn after(self, base: Self) -> u64 {
        self.0.wrapping_sub(base.0)
    }
}

impl Add<u64> for Address {
    type Output = Self;

    fn add(self, bytes: u64) -> Self {
        Self(self.0.wrapping_add(bytes))
    }
}

impl Sub<u64> for Address {
    type Output = Self;

    fn sub(self, bytes: u64) -> Self {
        Self(self.0.wrapping_sub(bytes))
    }
}

/// The JVM's address space.
pub trait Memory {
    /// The little-endian number in `BYTES` bytes: 1, 2, 4 or 8. None where they are not readable.
    fn read<const BYTES: usize>(&self, address: Address) -> Option<u64>;

    fn pointer(&self, address: Address) -> Option<Address> {
        self.read::<8>(address).map(Address)
    }

    fn bytes(&self, address: Address, bytes: &mut [u8]) -> Option<()> {
        for (offset, byte) in (0..).zip(bytes) {
            *byte = self.read::<1>(address + offset)? as u8;
        }
        Some(())
    }

    fn holds(&self, address: Address, expected: &[u8]) -> bool {
        (0..).zip(expected).all(|(offset, byte)| self.read::<1>(address + offset) == Some(u64::from(*byte)))
    }
}
