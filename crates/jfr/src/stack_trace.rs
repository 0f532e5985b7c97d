//! Stack traces, which are most of a large file's bytes and so have a reader of their own.

use crate::chunk::Chunk;
use crate::continuation_bits::continuation_bits;
use crate::cursor::{Cursor, unpack_varint};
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
        Ok(Some(StackTrace { is_truncated: record.get("truncated").is_true(), depth, bytes: cursor.0 }))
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
#[derive(Debug)]
pub struct Frames<'a, 'traces> {
    traces: &'traces StackTraces<'a>,
    cursor: Cursor<'a>,
    left: usize,
}

impl Frames<'_, '_> {
    /// How many frames are still to come, and how many bytes they take.
    #[inline]
    pub fn remaining(&self) -> (usize, usize) {
        (self.left, self.cursor.0.len())
    }
}

impl Iterator for Frames<'_, '_> {
    type Item = RawFrame;

    #[inline(always)]
    fn next(&mut self) -> Option<RawFrame> {
        self.left = self.left.checked_sub(1)?;
        self.next_usual().or_else(|| self.next_of_any_layout())
    }
}

impl Frames<'_, '_> {
    /// The four varints' lengths vary from frame to frame, so branching on them would mostly mispredict.
    #[inline(always)]
    fn next_usual(&mut self) -> Option<RawFrame> {
        let bytes = self.cursor.0.first_chunk::<24>().filter(|_| self.traces.is_usual_layout)?;
        let mut ends = !u32::from(continuation_bits(bytes.first_chunk()?));
        let [method_end, line_end, index_end, type_end] = std::array::from_fn(|_| {
            let end = ends.trailing_zeros() + 1;
            ends &= ends - 1;
            end
        });
        let longest =
            method_end.max(line_end - method_end).max(index_end - line_end).max(type_end - index_end);
        if type_end > 16 || longest > 8 {
            return None;
        }
        let varint = |start: u32, end: u32| {
            Some(unpack_varint(u64::from_le_bytes(*bytes[start as usize..].first_chunk()?), end - start))
        };
        let frame = RawFrame {
            method: Key(varint(0, method_end)?),
            line: varint(method_end, line_end)? as i32,
            frame_type: Key(varint(index_end, type_end)?),
        };
        self.cursor.0 = &self.cursor.0[type_end as usize..];
        Some(frame)
    }

    #[inline(never)]
    fn next_of_any_layout(&mut self) -> Option<RawFrame> {
        let traces = self.traces;
        let mut frame = RawFrame { method: Key(0), frame_type: Key(0), line: 0 };
        for (position, field) in traces.frame_fields.iter().enumerate() {
            let value = self.cursor.clone().varint().unwrap_or(0);
            traces.chunk.metadata().layouts.skip_field(field, &mut self.cursor).ok()?;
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
