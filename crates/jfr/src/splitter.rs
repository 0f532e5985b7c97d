//! Cuts a decompressed stream into chunks, and finds its way back to the next one after damage.

use std::io::{self, Read};

use memchr::memmem;

use crate::error::{Loss, LossCause};
use crate::header::{ChunkHeader, HEADER_BYTES, MAGIC};
use crate::input::ChunkSink;
use crate::limits;

const SEARCH_BLOCK: usize = 1 << 16;
const READ_BLOCK: usize = 1 << 20;

/// Room for any usual chunk, so that a buffer is not copied as it grows. Pages cost nothing until they are used.
const USUAL_CAPACITY: usize = 32 << 20;

/// The magic with the high byte of the major version, which makes a chance match rare.
const CHUNK_START: &[u8; 5] = b"FLR\0\0";

pub(crate) struct Splitter<'a> {
    stream: &'a mut dyn Read,
    /// Read but not yet handed on, from `start` to `end`. The rest is kept so as not to be zeroed again.
    buffer: Vec<u8>,
    start: usize,
    end: usize,
    /// The stream position of `start`.
    offset: u64,
    is_exhausted: bool,
    failure: Option<io::Error>,
}

/// What a stream really holds of a chunk, whatever its header states.
struct Extent {
    length: usize,
    /// From JDK 14 on, each flush ends with a copy of the header, which describes the chunk up to there.
    last_flush: Option<ChunkHeader>,
}

impl<'a> Splitter<'a> {
    pub fn new(stream: &'a mut dyn Read) -> Self {
        Self { stream, buffer: Vec::new(), start: 0, end: 0, offset: 0, is_exhausted: false, failure: None }
    }

    /// Hands every chunk and loss to `sink`. Returns false, having told it nothing, when the stream has no
    /// trace of a chunk.
    pub fn run(mut self, sink: &mut dyn ChunkSink) -> io::Result<bool> {
        self.fill(HEADER_BYTES);
        if !self.pending().starts_with(MAGIC) {
            if !self.seek_chunk(limits::LEADING_BYTES) {
                return self.failure.map_or(Ok(false), Err);
            }
            sink.loss(Loss { offset: 0, length: self.offset, cause: LossCause::Foreign });
        }
        while self.fill(HEADER_BYTES) > 0 {
            let offset = self.offset;
            let Err(cause) = self.next_chunk(sink) else { continue };
            // Every later chunk has the same format, and one refusal says it all.
            if offset == 0 && matches!(cause, LossCause::OracleFormat) {
                while self.seek_chunk(u64::MAX)
                    && matches!(ChunkHeader::parse(self.pending()), Err(LossCause::OracleFormat))
                {
                    self.advance(1);
                }
            } else if self.offset == offset {
                self.advance(1);
            }
            self.seek_chunk(u64::MAX);
            sink.loss(Loss { offset, length: self.offset - offset, cause });
        }
        if let Some(error) = self.failure {
            sink.loss(Loss { offset: self.offset, length: 0, cause: LossCause::Stream(error) });
        }
        Ok(true)
    }

    fn next_chunk(&mut self, sink: &mut dyn ChunkSink) -> Result<(), LossCause> {
        if !self.pending().starts_with(MAGIC) {
            return Err(LossCause::Foreign);
        }
        let header = ChunkHeader::parse(self.pending())?;
        if self.pending().len() < header.size {
            self.move_to(sink.buffer());
        }
        self.fill(header.size + HEADER_BYTES);
        let after = self.pending().get(header.size..);
        if after.is_some_and(|after| after.is_empty() || after.starts_with(MAGIC)) {
            self.hand_on(&header, sink);
            return Ok(());
        }
        // A running JVM writes ahead of the size that its header states. And when a cut-off chunk has others
        // appended, its stated size reaches into them.
        let limit = if header.is_live { limits::CHUNK_BYTES as usize } else { header.size };
        let Extent { length, last_flush } = self.measure(&header, limit);
        let is_cut_off = length < header.size;
        let cause = if is_cut_off {
            LossCause::CutOff { expected: header.size as u64 }
        } else {
            LossCause::Unfinished
        };
        let whole =
            match last_flush.filter(|flush| header.is_live && (is_cut_off || flush.size > header.size)) {
                Some(flush) => {
                    let end = self.start + flush.size;
                    self.buffer.copy_within(end - HEADER_BYTES..end, self.start);
                    flush
                }
                None if is_cut_off => {
                    self.advance(length);
                    return Err(cause);
                }
                None => header,
            };
        self.hand_on(&whole, sink);
        if is_cut_off || length > whole.size {
            sink.loss(Loss { offset: self.offset, length: (length - whole.size) as u64, cause });
            self.advance(length - whole.size);
        }
        Ok(())
    }

    fn hand_on(&mut self, header: &ChunkHeader, sink: &mut dyn ChunkSink) {
        let bytes = if self.start == 0 && self.end <= header.size + HEADER_BYTES {
            self.buffer.truncate(self.end);
            let after = self.buffer.split_off(header.size);
            self.end = after.len();
            std::mem::replace(&mut self.buffer, after)
        } else {
            let mut bytes = sink.buffer();
            bytes.clear();
            bytes.extend_from_slice(&self.pending()[..header.size]);
            self.start += header.size;
            bytes
        };
        sink.chunk(self.offset, header, bytes);
        self.offset += header.size as u64;
    }

    /// Follows the pending chunk's bytes to the next chunk, to the end of the stream, or to `limit`.
    fn measure(&mut self, header: &ChunkHeader, limit: usize) -> Extent {
        let (mut from, mut last_flush) = (1, None);
        while from < limit {
            let available = self.fill(from + SEARCH_BLOCK);
            let Some(found) = memmem::find(&self.pending()[from..], CHUNK_START) else {
                if self.is_exhausted {
                    break;
                }
                from = available - (CHUNK_START.len() - 1);
                continue;
            };
            let position = from + found;
            self.fill(position + HEADER_BYTES);
            match ChunkHeader::parse(&self.pending()[position..]) {
                Ok(copy) if copy.clock == header.clock && copy.size == position + HEADER_BYTES => {
                    last_flush = Some(copy).filter(|copy| copy.size <= limit).or(last_flush);
                }
                Ok(_) | Err(LossCause::Unfinished) => {
                    return Extent { length: position.min(limit), last_flush };
                }
                Err(_) => {}
            }
            from = position + 1;
        }
        Extent { length: self.pending().len().min(limit), last_flush }
    }

    /// Drops bytes up to the next header of a known format. Returns whether there is one within `limit`.
    fn seek_chunk(&mut self, limit: u64) -> bool {
        while self.offset < limit {
            let Some(position) = memmem::find(self.pending(), CHUNK_START) else {
                let straddling = if self.is_exhausted { 0 } else { CHUNK_START.len() - 1 };
                self.advance(self.pending().len().saturating_sub(straddling));
                if self.fill(SEARCH_BLOCK) == 0 {
                    return false;
                }
                continue;
            };
            self.advance(position);
            self.fill(HEADER_BYTES);
            if !matches!(ChunkHeader::parse(self.pending()), Err(LossCause::UnknownFormat(_))) {
                return true;
            }
            self.advance(1);
        }
        false
    }

    fn pending(&self) -> &[u8] {
        &self.buffer[self.start..self.end]
    }

    fn advance(&mut self, length: usize) {
        self.start += length;
        self.offset += length as u64;
    }

    /// Carries on in a used buffer, whose pages are already mapped, unless much would have to be copied.
    fn move_to(&mut self, mut buffer: Vec<u8>) {
        let length = self.pending().len();
        if length <= SEARCH_BLOCK {
            buffer.resize(buffer.len().max(length), 0);
            buffer[..length].copy_from_slice(self.pending());
            (self.buffer, self.start, self.end) = (buffer, 0, length);
        }
    }

    /// Reads until `length` bytes are pending, or the stream ends. Memory grows only as bytes arrive.
    fn fill(&mut self, length: usize) -> usize {
        if self.pending().len() < length && self.start >= self.pending().len() {
            self.buffer.copy_within(self.start..self.end, 0);
            (self.start, self.end) = (0, self.end - self.start);
        }
        if length > READ_BLOCK {
            self.buffer.reserve(USUAL_CAPACITY.saturating_sub(self.buffer.len()));
        }
        while self.pending().len() < length && !self.is_exhausted {
            let goal = (self.start + length).min(self.end + READ_BLOCK);
            self.buffer.resize(self.buffer.len().max(goal), 0);
            match self.stream.read(&mut self.buffer[self.end..goal]) {
                Ok(read) => (self.end, self.is_exhausted) = (self.end + read, read == 0),
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => (self.failure, self.is_exhausted) = (Some(error), true),
            }
        }
        self.pending().len()
    }
}

#[cfg(test)]
mod tests;
