//! Stack traces, which are most of a large file's bytes and so have a reader of their own.

use crate::chunk::Chunk;
use crate::continuation_bits::continuation_bits;
use crate::cursor::Cursor;
use crate::error::FormatError;
use crate::layout::Step;
use crate::limits;
use crate::metadata::{Field, TypeIndex};
use crate::pools::Key;
use crate::value::Record;

/// Reads one chunk's stack traces, whatever the order and number of their fields.
#[derive(Debug)]
pub struct StackTraces<'a> {
    chunk: &'a Chunk<'a>,
    index: TypeIndex,
    frames_position: usize,
    truncated_position: Option<usize>,
    frame_fields: &'a [Field],
    /// A frame is four varints: method, line, bytecode index and type.
    is_usual_layout: bool,
    method_position: usize,
    line_position: Option<usize>,
    type_position: Option<usize>,
}

#[derive(Clone, Copy, Debug)]
pub struct StackTrace<'a> {
    /// The recorder cut off the root end.
    pub is_truncated: bool,
    pub depth: usize,
    /// The frames from leaf to root. Stacks with the same callers end in the same bytes.
    pub bytes: &'a [u8],
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct RawFrame {
    pub method: Key,
    pub frame_type: Key,
    /// 0 or less when unknown.
    pub line: i32,
}

impl<'a> StackTraces<'a> {
    /// None when `index` is not laid out as a stack trace.
    pub fn new(chunk: &'a Chunk<'a>, index: TypeIndex) -> Option<Self> {
        let metadata = chunk.metadata();
        let frames_position = metadata[index].field_position("frames")?;
        let frames =
            Some(&metadata[index].fields[frames_position]).filter(|field| field.is_array && !field.is_pooled);
        let frame_index = frames?.type_index?;
        let frame = &metadata[frame_index];
        let pooled = |name| frame.field_position(name).filter(|position| frame.fields[*position].is_pooled);
        Some(Self {
            chunk,
            index,
            frames_position,
            truncated_position: metadata[index].field_position("truncated"),
            frame_fields: Some(&frame.fields).filter(|fields| fields.len() <= limits::NESTING)?,
            is_usual_layout: metadata.layouts.steps(frame_index) == [Step::Varints(4)]
                && (frame.fields.len(), pooled("method"), frame.field_position("lineNumber"), pooled("type"))
                    == (4, Some(0), Some(1), Some(3)),
            method_position: pooled("method")?,
            line_position: frame.field_position("lineNumber"),
            type_position: pooled("type"),
        })
    }

    /// None when the key dangles, as it does for an event without a stack.
    pub fn get(&self, key: Key) -> Result<Option<StackTrace<'a>>, FormatError> {
        let Some(record) = self.chunk.constant(self.index, key) else { return Ok(None) };
        let (layouts, fields) = (&self.chunk.metadata().layouts, &record.described().fields);
        let mut cursor = Cursor(record.bytes);
        fields[..self.frames_position].iter().try_for_each(|field| layouts.skip_field(field, &mut cursor))?;
        let depth = cursor.count()?;
        if depth > limits::STACK_DEPTH {
            return Err(FormatError::StackTooDeep);
        }
        Ok(Some(StackTrace {
            is_truncated: self.truncated_position.is_some_and(|position| record.at(position).is_true()),
            depth,
            bytes: cursor.0,
        }))
    }

    pub fn frames(&self, trace: &StackTrace<'a>) -> Frames<'a, '_> {
        Frames { traces: self, cursor: Cursor(trace.bytes), left: trace.depth }
    }

    pub fn method(&self, key: Key) -> Option<Record<'a>> {
        self.chunk.constant(self.frame_fields[self.method_position].type_index?, key)
    }

    /// Such as `Interpreted` or `C++`.
    pub fn frame_type(&self, key: Key) -> Option<std::borrow::Cow<'a, str>> {
        let record = self.chunk.constant(self.frame_fields[self.type_position?].type_index?, key)?;
        record.get(&record.described().fields.first()?.name).text()
    }
}

/// From the leaf to the root.
#[derive(Clone, Copy, Debug)]
pub struct Frames<'a, 'traces> {
    traces: &'traces StackTraces<'a>,
    cursor: Cursor<'a>,
    left: usize,
}

/// Within one chunk, frames with equal fingerprints are equal, so only one of them needs decoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Fingerprint(u64, u64);

impl Frames<'_, '_> {
    /// How many frames are still to come, and how many bytes they take.
    #[inline]
    pub fn remaining(&self) -> (usize, usize) {
        (self.left, self.cursor.0.len())
    }

    /// Steps over a frame. The fingerprint covers all of it, or with `METHOD_ONLY` its method alone.
    #[inline(always)]
    pub fn next_fingerprint<const METHOD_ONLY: bool>(&mut self) -> Option<Fingerprint> {
        // The varints' lengths vary from frame to frame, so branching on them would mostly mispredict.
        if let Some(bytes) =
            self.cursor.0.first_chunk::<16>().filter(|_| self.traces.is_usual_layout && self.left > 0)
        {
            let continued = u32::from(continuation_bits(bytes));
            let (pairs, ends) = (continued & continued >> 1, !continued);
            let fours = pairs & pairs >> 2;
            let fourth_end = (0..3).fold(ends, |ends, _| ends & (ends - 1)).trailing_zeros();
            if fourth_end < 16 && fours & fours >> 4 == 0 {
                (self.left, self.cursor.0) = (self.left - 1, &self.cursor.0[fourth_end as usize + 1..]);
                let word = u128::from_le_bytes(*bytes);
                return Some(if METHOD_ONLY {
                    Fingerprint(word as u64 & u64::MAX >> (56 - 8 * ends.trailing_zeros()), 0)
                } else {
                    let word = word & u128::MAX >> (120 - 8 * fourth_end);
                    Fingerprint(word as u64, (word >> 64) as u64)
                });
            }
        }
        // Encoded frames end in a byte whose top bit is clear, so these differ from all of those.
        let mut rest = *self;
        let frame = rest.next()?;
        (self.left, self.cursor) = (rest.left, rest.cursor);
        let position = if METHOD_ONLY { 0 } else { u64::from(frame.line as u32) | frame.frame_type.0 << 32 };
        Some(Fingerprint(frame.method.0, position | 1 << 63))
    }
}

impl Iterator for Frames<'_, '_> {
    type Item = RawFrame;

    #[inline(never)]
    fn next(&mut self) -> Option<RawFrame> {
        self.left = self.left.checked_sub(1)?;
        let traces = self.traces;
        let mut frame = RawFrame { method: Key(0), frame_type: Key(0), line: 0 };
        for (position, field) in traces.frame_fields.iter().enumerate() {
            let mut start = self.cursor;
            let value = if traces.is_usual_layout {
                self.cursor.varint().ok()?
            } else {
                traces.chunk.metadata().layouts.skip_field(field, &mut self.cursor).ok()?;
                start.varint().unwrap_or(0)
            };
            if position == traces.method_position {
                frame.method = Key(value);
            } else if Some(position) == traces.line_position {
                frame.line = value as i32;
            } else if Some(position) == traces.type_position {
                frame.frame_type = Key(value);
            }
        }
        Some(frame)
    }
}
