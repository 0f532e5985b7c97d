//! A *segment* is a batch's data, or a rollup of several. Its record lists its pieces, which are that record's blobs.
//!
//! The key has the lane, and a batch's last instant or a rollup's first. The amount is the segment's *signature*: a
//! batch's random id, or the sum of those that a rollup was made from.

use bytes::Bytes;
use jetlag_profile::{TimeRange, Timestamp};
use serde::{Deserialize, Serialize};

use super::deltas::DictionaryState;
use super::part::{Part, Piece};
use crate::backend::{Blob, BlobKey, Key, Reader, Record, Table, Write};
use crate::error::{Result, StoreError};
use crate::random;
use crate::request::TargetId;

#[derive(Clone, Debug, Default, Deserialize, Serialize)]
pub struct Contents {
    /// The same for each attempt to store one batch, of which readers take one. A rollup has 0.
    pub batch: i64,
    /// A batch has one. Servers each write their own, so a rollup may have several.
    pub dictionaries: Vec<DictionaryState>,
    pub pieces: Vec<PieceInfo>,
}

#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub struct PieceInfo {
    pub part: Part,
    /// Its position among the segment's.
    pub dictionary: u32,
    pub range: TimeRange,
    /// The rows of the batches that it stands for, and its own.
    pub events: u64,
    pub rows: u64,
    /// 0 where a rollup has no sum of this part, which must then be read from the level below.
    pub bytes: u64,
}

#[derive(Clone, Debug)]
pub struct Segment {
    pub key: Key,
    pub signature: i64,
    pub kept: Timestamp,
    pub contents: Contents,
}

impl Segment {
    pub fn read(record: &Record) -> Result<Self> {
        let Record { key, amount: signature, kept, .. } = *record;
        Ok(Self { key, signature, kept, contents: postcard::from_bytes(record.data())? })
    }

    /// An empty one, whose signature is that of a batch.
    pub fn new(level: usize, lane: TargetId, time: Timestamp) -> Self {
        // Small enough that no sum of them overflows.
        let id = (random() >> 24).cast_signed();
        let key = Table::SEGMENTS[level].key(lane.0, time, id);
        Self { key, signature: id, kept: time, contents: Contents::default() }
    }

    pub fn pieces(&self, part: Part) -> impl Iterator<Item = &PieceInfo> + Clone {
        self.contents.pieces.iter().filter(move |piece| piece.part == part)
    }

    pub fn blob_key(&self, piece: &PieceInfo) -> BlobKey {
        BlobKey {
            record: self.key,
            part: piece.part.into(),
            sequences: piece.dictionary..piece.dictionary + 1,
        }
    }

    /// Adds a piece that has the ids of the last of its dictionaries.
    pub fn add(&mut self, Piece { part, range, rows, blob }: Piece, events: u64, write: &mut Write) {
        let dictionary = self.contents.dictionaries.len() as u32 - 1;
        let info = PieceInfo { part, dictionary, range, events, rows, bytes: blob.len() as u64 };
        if !blob.is_empty() {
            write.blobs.push(Blob { key: self.blob_key(&info), kept: self.kept, data: blob.into() });
        }
        self.contents.pieces.push(info);
    }

    pub fn record(&self) -> Record {
        let range = self.contents.pieces.iter().map(|piece| piece.range).reduce(TimeRange::hull);
        let record = Record::new(self.key, range.unwrap_or_default(), super::to_bytes(&self.contents));
        Record { kept: self.kept, amount: self.signature, ..record }
    }
}

/// That of a piece.
pub fn blob(reader: &dyn Reader, key: &BlobKey) -> Result<Bytes> {
    Ok(reader.blobs(key)?.pop().ok_or(StoreError::Incomplete)?.1)
}
