//! The high bits of sixteen bytes at once. Skipping varints is the reader's hottest loop.

/// Bit `i` is set when byte `i` has its high bit set.
#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code)]
#[inline]
pub fn continuation_bits(bytes: &[u8; 16]) -> u16 {
    use std::arch::x86_64::{_mm_loadu_si128, _mm_movemask_epi8};
    // SAFETY: every x86-64 processor has SSE2, and the unaligned load reads exactly the 16 borrowed bytes.
    unsafe { _mm_movemask_epi8(_mm_loadu_si128(bytes.as_ptr().cast())) as u16 }
}

#[cfg(not(target_arch = "x86_64"))]
pub use portable as continuation_bits;

#[cfg(any(test, not(target_arch = "x86_64")))]
#[inline]
pub fn portable(bytes: &[u8; 16]) -> u16 {
    // The multiplication gathers the eight high bits in the top byte.
    let gather =
        |word: u64| ((word & 0x8080_8080_8080_8080).wrapping_mul(0x0002_0408_1020_4081) >> 56) as u16;
    let both = u128::from_le_bytes(*bytes);
    gather(both as u64) | gather((both >> 64) as u64) << 8
}

#[cfg(test)]
proptest::proptest! {
    #[test]
    fn both_forms_gather_the_high_bits(bytes: [u8; 16]) {
        let expected: u16 = (0..16).map(|index| u16::from(bytes[index] >> 7) << index).sum();
        assert_eq!(continuation_bits(&bytes), expected);
        assert_eq!(portable(&bytes), expected);
    }
}
