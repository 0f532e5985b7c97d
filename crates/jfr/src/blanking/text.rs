//! Turns an encoded string into spaces of the same size.

use std::ops::Range;

use super::Blanks;
use crate::cursor::Cursor;
use crate::pools::Key;

const POOLED: u8 = 2;
const UTF8: u8 = 3;
const CHARACTERS: u8 = 4;
const LATIN1: u8 = 5;

/// How much of a text becomes spaces.
#[derive(Clone, Copy)]
pub enum Blank {
    All,
    /// The function gives the parts that stay, in order. It sees a `?` for each unit outside ASCII.
    AllBut(fn(&str) -> Vec<Range<usize>>),
}

pub(super) fn pooled_key(mut string: Cursor) -> Option<Key> {
    (string.byte() == Ok(POOLED)).then(|| string.varint().ok().map(Key))?
}

/// `encoded` begins with the string, and may go on past it.
pub(super) fn blank(encoded: &[u8], blank: Blank, blanks: &mut Blanks) {
    let mut cursor = Cursor(encoded);
    let (Ok(encoding @ POOLED..=LATIN1), Ok(number)) = (cursor.byte(), cursor.varint()) else { return };
    if encoding == POOLED {
        // The key's bytes become a length and that many spaces.
        let key = &encoded[1..encoded.len() - cursor.0.len()];
        blanks.fill(&encoded[..1], UTF8);
        blanks.fill(&key[..1], key.len() as u8 - 1);
        return blanks.fill(&key[1..], b' ');
    }
    let units = || {
        let mut cursor = cursor;
        (0..number).map_while(move |_| {
            let start = cursor.0;
            let unit = if encoding == CHARACTERS { cursor.varint() } else { cursor.byte().map(u64::from) };
            Some((unit.ok()?, &start[..start.len() - cursor.0.len()]))
        })
    };
    let kept = match blank {
        Blank::All if encoding != CHARACTERS => {
            return blanks.fill(cursor.take(number as usize).unwrap_or_default(), b' ');
        }
        Blank::All => Vec::new(),
        Blank::AllBut(kept) => {
            let shown = |unit: u64| if unit < 0x80 { char::from(unit as u8) } else { '?' };
            kept(&String::from_iter(units().map(|(unit, _)| shown(unit))))
        }
    };
    let mut kept = kept.into_iter().flatten().peekable();
    for (position, (_, bytes)) in units().enumerate() {
        if kept.next_if_eq(&position).is_some() {
            continue;
        }
        // A varint may be padded, so a space fits any width.
        let last = bytes.len() - 1;
        blanks.fill(&bytes[..1], if last == 0 { b' ' } else { b' ' | 0x80 });
        if last > 0 {
            blanks.fill(&bytes[1..last], 0x80);
            blanks.fill(&bytes[last..], 0);
        }
    }
}
