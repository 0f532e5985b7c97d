//! One chunk: its header, metadata, constant pools and events.

use crate::cursor::Cursor;
use crate::error::FormatError;
use crate::header::{ChunkHeader, HEADER_BYTES, MAGIC};
use crate::metadata::{self, Metadata, MetadataText, TypeIndex};
use crate::pools::{Key, Pools};
use crate::value::Record;

pub(crate) const METADATA_TYPE: u64 = 0;
pub(crate) const CHECKPOINT_TYPE: u64 = 1;

/// Nothing in a chunk depends on another: each has its own clock, types and constants.
#[derive(Debug)]
pub struct Chunk<'a> {
    pub(crate) bytes: &'a [u8],
    header: ChunkHeader,
    metadata: Metadata,
    pub(crate) pools: Pools,
}

impl<'a> Chunk<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self, FormatError> {
        let header = ChunkHeader::parse(bytes).ok().filter(|_| bytes.starts_with(MAGIC));
        let header = header.ok_or(FormatError::Header)?;
        let bytes = bytes.get(..header.size).ok_or(FormatError::Header)?;
        let event =
            event_at(bytes, header.metadata_offset).ok().filter(|event| event.type_id == METADATA_TYPE);
        let metadata = Metadata::parse(event.ok_or(FormatError::Metadata)?.body)
            .map_err(|error| blame(error, FormatError::Metadata))?;
        let pools = Pools::index(bytes, header.checkpoint_offset, &metadata)
            .map_err(|error| blame(error, FormatError::Pools))?;
        Ok(Self { bytes, header, metadata, pools })
    }

    pub fn header(&self) -> &ChunkHeader {
        &self.header
    }

    pub fn metadata(&self) -> &Metadata {
        &self.metadata
    }

    /// The names, labels and other texts of the metadata.
    pub fn metadata_texts(&self) -> Result<Vec<MetadataText<'a>>, FormatError> {
        let mut body = event_at(self.bytes, self.header.metadata_offset)?.body;
        metadata::texts(&mut body)
    }

    /// The events in file order, which is not time order.
    pub fn events(&self) -> Events<'_> {
        Events { chunk: self, offset: HEADER_BYTES, undescribed: 0 }
    }

    /// All entries of a constant pool, by key.
    pub fn constants(&self, index: TypeIndex) -> impl Iterator<Item = Record<'_>> {
        self.pools.keys(index).into_iter().filter_map(move |key| self.constant(index, key))
    }

    /// An entry of a constant pool. References may dangle.
    #[inline]
    pub fn constant(&self, index: TypeIndex, key: Key) -> Option<Record<'_>> {
        Some(Record::new(self, index, self.pools.get(self.bytes, index, key)?))
    }
}

/// Names the damaged part, where the error itself only says how decoding went astray.
fn blame(error: FormatError, part: FormatError) -> FormatError {
    if matches!(error, FormatError::Truncated | FormatError::StringEncoding(_)) { part } else { error }
}

/// Ends at the chunk's end, or at damage: see [`Events::unread_bytes`].
#[derive(Debug)]
pub struct Events<'a> {
    chunk: &'a Chunk<'a>,
    offset: usize,
    undescribed: u64,
}

impl Events<'_> {
    /// After the last event, anything but 0 means that an event's size was damaged.
    pub fn unread_bytes(&self) -> usize {
        self.chunk.bytes.len() - self.offset
    }

    /// How many events were passed over because the metadata does not describe their type.
    pub fn undescribed(&self) -> u64 {
        self.undescribed
    }
}

impl<'a> Iterator for Events<'a> {
    type Item = Record<'a>;

    #[inline]
    fn next(&mut self) -> Option<Record<'a>> {
        loop {
            let event = event_at(self.chunk.bytes, self.offset).ok()?;
            self.offset = event.end;
            if event.type_id > CHECKPOINT_TYPE {
                match self.chunk.metadata.find(event.type_id) {
                    Some(index) => return Some(Record::new(self.chunk, index, event.body.0)),
                    None => self.undescribed += 1,
                }
            }
        }
    }
}

pub(crate) struct RawEvent<'a> {
    pub type_id: u64,
    pub body: Cursor<'a>,
    pub end: usize,
}

#[inline]
pub(crate) fn event_at(chunk: &[u8], offset: usize) -> Result<RawEvent<'_>, FormatError> {
    let rest = chunk.get(offset..).ok_or(FormatError::EventSize)?;
    let mut cursor = Cursor(rest);
    let size = cursor.varint()? as usize;
    // The size includes its own bytes, so a size of 0 fails here.
    let mut body = Cursor(rest.get(rest.len() - cursor.0.len()..size).ok_or(FormatError::EventSize)?);
    Ok(RawEvent { type_id: body.varint()?, body, end: offset + size })
}
