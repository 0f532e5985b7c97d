//! Events and constants as values that decode on demand.

use std::borrow::Cow;

use crate::annotations::TimeUnit;
use crate::chunk::Chunk;
use crate::cursor::{Cursor, RawString};
use crate::error::FormatError;
use crate::limits;
use crate::metadata::{Field, Shape, Type, TypeIndex};
use crate::pools::Key;

/// An event, a constant or a nested structure.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    chunk: &'a Chunk<'a>,
    index: TypeIndex,
    pub(crate) bytes: &'a [u8],
}

impl<'a> Record<'a> {
    #[inline]
    pub(crate) fn new(chunk: &'a Chunk<'a>, index: TypeIndex, bytes: &'a [u8]) -> Self {
        Self { chunk, index, bytes }
    }

    #[inline]
    pub fn type_index(&self) -> TypeIndex {
        self.index
    }

    #[inline]
    pub fn described(&self) -> &'a Type {
        &self.chunk.metadata()[self.index]
    }

    /// A field by name. One that is absent or damaged gives a value that answers None to everything.
    pub fn get(&self, name: &str) -> Value<'a> {
        self.described().field_position(name).map_or(Value::ABSENT, |position| self.at(position))
    }

    /// A field by its position in the type.
    #[inline]
    pub fn at(&self, position: usize) -> Value<'a> {
        let mut cursor = Cursor(self.bytes);
        for (passed, field) in self.described().fields.iter().enumerate() {
            if passed == position {
                return Value(Some(Present { chunk: self.chunk, field, bytes: cursor.0 }));
            }
            if self.chunk.metadata().layouts.skip_field(field, &mut cursor).is_err() {
                break;
            }
        }
        Value::ABSENT
    }

    /// Replaces `values` with every field in order. This is the way to read many events of one type.
    #[inline]
    pub fn split(&self, values: &mut Vec<Value<'a>>) -> Result<(), FormatError> {
        values.clear();
        let mut cursor = Cursor(self.bytes);
        for field in &self.described().fields {
            values.push(Value(Some(Present { chunk: self.chunk, field, bytes: cursor.0 })));
            self.chunk.metadata().layouts.skip_field(field, &mut cursor)?;
        }
        Ok(())
    }

    /// An event's start and end in Unix nanoseconds.
    pub fn interval(&self) -> Option<(i64, i64)> {
        self.get("startTime").interval(self.get("duration"))
    }

    fn text(mut self) -> Option<Cow<'a, str>> {
        for _ in 0..limits::NESTING {
            self = match (self.described().shape, self.described().fields.as_slice()) {
                (Shape::String, _) => match Cursor(self.bytes).string().ok()? {
                    RawString::Text(text) => return Some(text),
                    RawString::Pooled(key) => self.chunk.constant(self.index, key)?,
                    RawString::Null => return None,
                },
                // Symbols, thread states, GC causes and the like wrap a single string.
                (Shape::Struct, [field]) => {
                    Value(Some(Present { chunk: self.chunk, field, bytes: self.bytes })).record()?
                }
                _ => return None,
            };
        }
        None
    }
}

/// One field of a [`Record`].
#[derive(Clone, Copy, Debug)]
pub struct Value<'a>(Option<Present<'a>>);

#[derive(Clone, Copy, Debug)]
struct Present<'a> {
    chunk: &'a Chunk<'a>,
    field: &'a Field,
    /// From the value's first byte to the end of its record.
    bytes: &'a [u8],
}

impl<'a> Value<'a> {
    pub const ABSENT: Self = Self(None);

    /// The value as the chunk has it. Within one field, equal bytes are equal values.
    #[inline]
    pub fn encoded(&self) -> &'a [u8] {
        let Some(present) = self.0 else { return &[] };
        let mut cursor = Cursor(present.bytes);
        let skipped = present.chunk.metadata().layouts.skip_field(present.field, &mut cursor);
        skipped.map_or(present.bytes, |()| &present.bytes[..present.bytes.len() - cursor.0.len()])
    }

    /// Where this value lives in the constant pools, when it is a reference.
    #[inline]
    pub fn reference(&self) -> Option<(TypeIndex, Key)> {
        let present = self.0.filter(|present| present.field.is_pooled && !present.field.is_array)?;
        Some((present.field.type_index?, Key(Cursor(present.bytes).varint().ok()?)))
    }

    /// The value itself, or the constant that it refers to.
    #[inline]
    pub fn record(&self) -> Option<Record<'a>> {
        let present = self.0.filter(|present| !present.field.is_array)?;
        if present.field.is_pooled {
            self.reference().and_then(|(index, key)| present.chunk.constant(index, key))
        } else {
            Some(Record::new(present.chunk, present.field.type_index?, present.bytes))
        }
    }

    /// Those of an array. Any other value has none.
    pub fn elements(&self) -> impl Iterator<Item = Self> + use<'a> {
        let array = self.0.and_then(|present| {
            let (field, mut cursor) = (present.field.element.as_deref()?, Cursor(present.bytes));
            Some((0..cursor.count().ok()?).map_while(move |_| {
                let element = Present { field, bytes: cursor.0, ..present };
                present.chunk.metadata().layouts.skip_field(field, &mut cursor).ok()?;
                Some(Self(Some(element)))
            }))
        });
        array.into_iter().flatten()
    }

    pub fn get(&self, name: &str) -> Value<'a> {
        self.record().map_or(Self::ABSENT, |record| record.get(name))
    }

    pub fn text(&self) -> Option<Cow<'a, str>> {
        self.record()?.text()
    }

    /// None also for `Long.MIN_VALUE`, which means "not available".
    #[inline]
    pub fn integer(&self) -> Option<i64> {
        let record = self.record()?;
        let mut cursor = Cursor(record.bytes);
        match record.described().shape {
            Shape::Long => Some(cursor.varint().ok()? as i64).filter(|value| *value != i64::MIN),
            Shape::Int => Some(i64::from(cursor.varint().ok()? as i32)),
            Shape::Short => Some(i64::from(cursor.varint().ok()? as i16)),
            Shape::Byte => Some(i64::from(cursor.byte().ok()? as i8)),
            _ => None,
        }
    }

    /// None also for a negative number.
    #[inline]
    pub fn unsigned(&self) -> Option<u64> {
        self.integer()?.try_into().ok()
    }

    #[inline]
    pub fn is_true(&self) -> bool {
        self.integer().is_some_and(|value| value != 0)
    }

    /// Any finite number.
    pub fn float(&self) -> Option<f64> {
        let record = self.record()?;
        let value = match record.described().shape {
            Shape::Float => f64::from(f32::from_be_bytes(*record.bytes.first_chunk()?)),
            Shape::Double => f64::from_be_bytes(*record.bytes.first_chunk()?),
            _ => self.integer()? as f64,
        };
        value.is_finite().then_some(value)
    }

    /// A duration, from whichever unit the metadata gives it.
    #[inline]
    pub fn nanos(&self) -> Option<i64> {
        let (present, value) = (self.0?, self.integer()?);
        Some(match present.field.annotations.time_unit? {
            TimeUnit::Ticks => present.chunk.header().clock.nanos(value),
            TimeUnit::Nanoseconds(each) => value.saturating_mul(each),
        })
    }

    /// An instant, from whichever unit the metadata gives it.
    pub fn unix_nanos(&self) -> Option<i64> {
        match self.0?.field.annotations.time_unit? {
            TimeUnit::Ticks => Some(self.0?.chunk.header().clock.unix_nanos(self.integer()?)),
            TimeUnit::Nanoseconds(_) => self.nanos(),
        }
    }

    /// Start and end in Unix nanoseconds, given an event's start time as `self`.
    #[inline]
    pub fn interval(&self, duration: Value) -> Option<(i64, i64)> {
        let present = self.0?;
        if let Some(TimeUnit::Nanoseconds(_)) = present.field.annotations.time_unit {
            let start = self.nanos()?;
            return Some((start, start.saturating_add(duration.nanos().unwrap_or(0))));
        }
        let (clock, ticks) = (&present.chunk.header().clock, self.integer()?);
        let start = clock.unix_nanos(ticks);
        Some((start, duration.integer().map_or(start, |length| clock.unix_nanos(ticks.wrapping_add(length)))))
    }
}
