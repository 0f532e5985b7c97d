//! JFR's primitive encodings.

use std::borrow::Cow;

use crate::continuation_bits::continuation_bits;
use crate::error::FormatError;
use crate::pools::Key;

/// A position in a chunk's bytes.
#[derive(Clone, Copy, Debug)]
pub struct Cursor<'a>(pub &'a [u8]);

/// A string as the chunk has it.
pub enum RawString<'a> {
    Null,
    Pooled(Key),
    Text(Cow<'a, str>),
}

impl<'a> Cursor<'a> {
    #[inline]
    pub fn take(&mut self, length: usize) -> Result<&'a [u8], FormatError> {
        self.0.split_off(..length).ok_or(FormatError::Truncated)
    }

    #[inline]
    pub fn byte(&mut self) -> Result<u8, FormatError> {
        self.0.split_off_first().copied().ok_or(FormatError::Truncated)
    }

    /// Seven bits a byte, low bits first; a ninth byte carries eight.
    #[inline(always)]
    pub fn varint(&mut self) -> Result<u64, FormatError> {
        let mut value = 0;
        for index in 0..8 {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Ok(value | u64::from(self.byte()?) << 56)
    }

    /// A number of things that follow. Each takes a byte at least, which bounds every loop and allocation.
    #[inline(always)]
    pub fn count(&mut self) -> Result<usize, FormatError> {
        let count = self.varint()?;
        if count > self.0.len() as u64 { Err(FormatError::Truncated) } else { Ok(count as usize) }
    }

    #[inline]
    pub fn skip_varints(&mut self, mut count: usize) -> Result<(), FormatError> {
        if count >= 8 {
            count = self.skip_varints_in_blocks(count);
        }
        for _ in 0..count {
            self.varint()?;
        }
        Ok(())
    }

    /// Counts final bytes, 64 bytes at a time. Returns how many varints are left to skip.
    fn skip_varints_in_blocks(&mut self, mut count: usize) -> usize {
        /// Any varint that starts within it shows in its block whether it has nine bytes.
        const STEP: usize = 56;
        while let Some(block) = self.0.first_chunk::<64>().filter(|_| count > 0) {
            let quarters = block.as_chunks::<16>().0.iter().enumerate();
            let continued = quarters.fold(0, |bits, (index, quarter)| {
                bits | u64::from(continuation_bits(quarter)) << (16 * index)
            });
            let pairs = continued & continued >> 1;
            let fours = pairs & pairs >> 2;
            let eights = fours & fours >> 4;
            // A fixed step lets the processor load ahead. It may end inside a varint, whose rest counts as one.
            let in_step = (!continued << (64 - STEP)).count_ones() as usize;
            if eights == 0 && in_step < count {
                (count, self.0) = (count - in_step, &self.0[STEP..]);
                continue;
            }
            // A ninth byte ends its varint whatever its high bit, so the block is cut before such a one.
            let mut ends = !continued & (eights & eights.wrapping_neg()).wrapping_sub(1);
            let found = ends.count_ones() as usize;
            let (skipped, length) = if found == 0 {
                (1, 9)
            } else if found <= count {
                (found, 64 - ends.leading_zeros())
            } else {
                (1..count).for_each(|_| ends &= ends - 1);
                (count, ends.trailing_zeros() + 1)
            };
            count -= skipped;
            self.0 = &self.0[length as usize..];
        }
        count
    }

    pub fn skip_string(&mut self) -> Result<(), FormatError> {
        match self.byte()? {
            0 | 1 => Ok(()),
            2 => self.skip_varints(1),
            3 | 5 => self.count().and_then(|length| self.take(length)).map(drop),
            4 => self.count().and_then(|length| self.skip_varints(length)),
            encoding => Err(FormatError::StringEncoding(encoding)),
        }
    }

    pub fn string(&mut self) -> Result<RawString<'a>, FormatError> {
        let text = match self.byte()? {
            0 => return Ok(RawString::Null),
            1 => Cow::Borrowed(""),
            2 => return Ok(RawString::Pooled(Key(self.varint()?))),
            3 => {
                // Java's modified UTF-8; the lossy decoder takes standard UTF-8 as well.
                simd_cesu8::mutf8::decode_lossy(self.count().and_then(|length| self.take(length))?)
            }
            4 => {
                let units = (0..self.count()?).map(|_| self.varint().map(|unit| unit as u16));
                String::from_utf16_lossy(&units.collect::<Result<Vec<u16>, FormatError>>()?).into()
            }
            5 => latin1(self.count().and_then(|length| self.take(length))?),
            encoding => return Err(FormatError::StringEncoding(encoding)),
        };
        Ok(RawString::Text(text))
    }
}

fn latin1(bytes: &[u8]) -> Cow<'_, str> {
    match str::from_utf8(bytes) {
        Ok(text) if text.is_ascii() => text.into(),
        _ => bytes.iter().copied().map(char::from).collect(),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    fn text(bytes: &[u8]) -> String {
        match Cursor(bytes).string() {
            Ok(RawString::Text(text)) => text.into_owned(),
            _ => panic!("no text in {bytes:?}"),
        }
    }

    #[test]
    fn the_ninth_byte_carries_eight_bits() {
        assert_eq!(Cursor(&[0xff; 9]).varint(), Ok(u64::MAX));
        assert_eq!(Cursor(&[0x85, 0x80, 0x80, 0x00]).varint(), Ok(5));
        assert_eq!(Cursor(&[0x85, 0x80]).varint(), Err(FormatError::Truncated));
    }

    #[test]
    fn every_string_encoding_decodes() {
        assert_eq!(text(&[1]), "");
        assert_eq!(text(&[3, 4, 0xf0, 0x9f, 0x9a, 0x80]), "🚀");
        assert_eq!(text(&[3, 8, 0xed, 0xa0, 0xbd, 0xed, 0xba, 0x80, 0xc0, 0x80]), "🚀\0");
        assert_eq!(text(&[3, 2, b'a', 0xff]), "a\u{fffd}");
        assert_eq!(text(&[4, 2, 0xbd, 0xb0, 0x03, 0x80, 0xbd, 0x03]), "🚀");
        assert_eq!(text(&[5, 2, b'n', 0xe9]), "né");
    }

    proptest! {
        #[test]
        fn skipping_in_blocks_agrees_with_reading(
            bytes in (1..5u32).prop_flat_map(|length| {
                prop::collection::vec(prop_oneof![1 => 0..0x80u8, length => 0x80..=0xffu8], 0..600)
            }),
            count in 0..150usize,
        ) {
            let (mut skipped, mut read) = (Cursor(&bytes), Cursor(&bytes));
            let outcome = (0..count).try_for_each(|_| read.varint().map(drop));
            prop_assert_eq!(skipped.skip_varints(count), outcome);
            prop_assert_eq!(skipped.0.len(), read.0.len());
        }
    }
}
