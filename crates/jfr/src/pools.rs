//! An index of a chunk's constant pools: where each entry lies, with none of them decoded.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use crate::chunk::{CHECKPOINT_TYPE, event_at};
use crate::cursor::Cursor;
use crate::error::FormatError;
use crate::metadata::{Metadata, TypeIndex};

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

#[derive(Debug)]
pub(crate) struct Pools(Vec<HashMap<Key, Extent>>);

impl Pools {
    pub fn index(chunk: &[u8], first_link: usize, metadata: &Metadata) -> Result<Self, FormatError> {
        let mut pools = vec![HashMap::new(); metadata.types().len()];
        let mut previous_end = 0;
        // In file order, because the earliest definition of a key wins.
        for offset in checkpoint_chain(chunk, first_link)? {
            let Checkpoint { mut body, end, .. } = Checkpoint::at(chunk, offset)?;
            if offset < std::mem::replace(&mut previous_end, end) {
                return Err(FormatError::Pools);
            }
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
                    pools[index.position()].entry(key).or_insert(extent);
                }
            }
        }
        Ok(Self(pools))
    }

    pub fn keys(&self, index: TypeIndex) -> BTreeSet<Key> {
        self.0[index.position()].keys().copied().collect()
    }

    #[inline]
    pub fn get<'a>(&self, chunk: &'a [u8], index: TypeIndex, key: Key) -> Option<&'a [u8]> {
        self.0[index.position()].get(&key).map(|extent| &chunk[extent.start as usize..extent.end as usize])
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
