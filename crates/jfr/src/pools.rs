//! An index of a chunk's constant pools: where each entry lies, with none of them decoded.

use std::collections::BTreeSet;
use std::ops::Range;

use hashbrown::HashMap;

use crate::chunk::{CHECKPOINT_TYPE, event_at};
use crate::cursor::Cursor;
use crate::error::FormatError;
use crate::metadata::{Metadata, Shape, TypeIndex};

/// Names an entry in one type's constant pool, within one chunk.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key(pub u64);

/// A count in the file is trusted this far before its entries have been seen.
const RESERVED_ENTRIES: usize = 4096;

/// Offsets into the chunk, whose size is limited to fit.
#[derive(Clone, Copy, Debug)]
struct Extent {
    start: u32,
    end: u32,
}

impl Extent {
    #[inline]
    fn of(self, chunk: &[u8]) -> &[u8] {
        &chunk[self.start as usize..self.end as usize]
    }
}

#[derive(Debug)]
pub(crate) struct Pools {
    by_type: Vec<HashMap<Key, Extent>>,
    /// The strings whose keys were defined before.
    repeated_strings: Vec<(TypeIndex, Key, Extent)>,
    /// In file order.
    pub checkpoints: Vec<Range<usize>>,
}

impl Pools {
    pub fn index(chunk: &[u8], first_link: usize, metadata: &Metadata) -> Result<Self, FormatError> {
        let mut pools = vec![HashMap::new(); metadata.types().len()];
        let (mut repeated_strings, mut checkpoints) = (Vec::new(), Vec::<Range<usize>>::new());
        // In file order, because the earliest definition of a key wins.
        for offset in checkpoint_chain(chunk, first_link)? {
            let Checkpoint { mut body, end, .. } = Checkpoint::at(chunk, offset)?;
            if checkpoints.last().is_some_and(|previous| offset < previous.end) {
                return Err(FormatError::Pools);
            }
            checkpoints.push(offset..end);
            for _ in 0..body.count()? {
                let (type_id, entries) = (body.varint()?, body.count()?);
                if entries == 0 {
                    continue;
                }
                let index = metadata.find(type_id).ok_or(FormatError::UnknownType)?;
                pools[index.position()].reserve(entries.min(RESERVED_ENTRIES));
                for _ in 0..entries {
                    let key = Key(body.varint()?);
                    let start = (end - body.0.len()) as u32;
                    metadata.layouts.skip(index, &mut body)?;
                    let extent = Extent { start, end: (end - body.0.len()) as u32 };
                    let first = pools[index.position()].entry(key).or_insert(extent);
                    if first.start != start && metadata[index].shape == Shape::String {
                        repeated_strings.push((index, key, extent));
                    }
                }
            }
        }
        Ok(Self { by_type: pools, repeated_strings, checkpoints })
    }

    pub fn keys(&self, index: TypeIndex) -> BTreeSet<Key> {
        self.by_type[index.position()].keys().copied().collect()
    }

    #[inline]
    pub fn get<'a>(&self, chunk: &'a [u8], index: TypeIndex, key: Key) -> Option<&'a [u8]> {
        self.by_type[index.position()].get(&key).map(|extent| extent.of(chunk))
    }

    /// In no order.
    pub fn entries<'a>(&self, chunk: &'a [u8], index: TypeIndex) -> impl Iterator<Item = (Key, &'a [u8])> {
        self.by_type[index.position()].iter().map(move |(key, extent)| (*key, extent.of(chunk)))
    }

    pub fn repeated_strings<'a>(&self, chunk: &'a [u8]) -> impl Iterator<Item = (TypeIndex, Key, &'a [u8])> {
        self.repeated_strings.iter().map(move |(index, key, extent)| (*index, *key, extent.of(chunk)))
    }
}

struct Checkpoint<'a> {
    /// The distance to the next link: backwards in the JDK, forwards in OpenJ9, and 0 at the last.
    delta: i64,
    body: Cursor<'a>,
    end: usize,
}

impl<'a> Checkpoint<'a> {
    fn at(chunk: &'a [u8], offset: usize) -> Result<Self, FormatError> {
        let event = event_at(chunk, offset).ok().filter(|event| event.type_id == CHECKPOINT_TYPE);
        let mut event = event.ok_or(FormatError::Pools)?;
        // Start time and duration come before the delta, and the checkpoint's purpose after it.
        event.body.skip_varints(2)?;
        let delta = event.body.varint()? as i64;
        event.body.byte()?;
        Ok(Self { delta, body: event.body, end: event.end })
    }
}

fn checkpoint_chain(chunk: &[u8], mut offset: usize) -> Result<BTreeSet<usize>, FormatError> {
    let mut offsets = BTreeSet::new();
    // The last link points to itself, and a damaged chain may loop in other ways.
    while offsets.insert(offset) {
        offset = offset.wrapping_add_signed(Checkpoint::at(chunk, offset)?.delta as isize);
    }
    Ok(offsets)
}
