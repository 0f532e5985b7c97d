//! Overwrites texts where they lie, so that a chunk keeps its size, its header and every offset.
//!
//! A text may also lie where no field leads to it: in a pooled string whose event is not in the chunk, or in bytes
//! that cannot be decoded. Those go too.

mod text;

use std::ops::Range;

use hashbrown::HashMap;

pub use self::text::Blank;
use crate::chunk::{CHECKPOINT_TYPE, Chunk, METADATA_TYPE, RawEvent, event_at};
use crate::cursor::Cursor;
use crate::header::HEADER_BYTES;
use crate::metadata::{Field, Shape, Type, TypeIndex};
use crate::pools::Key;

/// No string has this encoding, so a damaged event stays one.
const DAMAGED: u8 = 0xff;

/// What to overwrite in one chunk. It is worked out first, since a parsed chunk borrows its bytes.
pub struct Blanks {
    chunk_address: usize,
    fills: Vec<(Range<usize>, u8)>,
}

impl Blanks {
    /// `rule` names the fields to blank. It is heeded for strings, arrays of them, and types that wrap one.
    pub fn of(chunk: &Chunk, rule: impl Fn(&Type, &Field) -> Option<Blank>) -> Self {
        let fields = Vec::from_iter(chunk.metadata().types().map(|(_, each)| to_walk(chunk, each, &rule)));
        let blanks = Self { chunk_address: chunk.bytes.as_ptr().addr(), fills: Vec::new() };
        let mut walk = Walk { chunk, fields: &fields, blanks, used: HashMap::new(), pending: Vec::new() };
        walk.events();
        walk.constants();
        walk.unused_strings();
        walk.blanks
    }

    /// One more text of the same chunk, as [`crate::Value::encoded`] gives it.
    pub fn add_text(&mut self, encoded: &[u8]) {
        text::blank(encoded, Blank::All, self);
    }

    /// `bytes` are those that the chunk was parsed from.
    pub fn apply(self, bytes: &mut [u8]) {
        self.fills.into_iter().for_each(|(place, byte)| bytes[place].fill(byte));
    }

    fn fill(&mut self, part: &[u8], byte: u8) {
        if part.is_empty() {
            return;
        }
        let start = part.as_ptr().addr() - self.chunk_address;
        match self.fills.last_mut() {
            Some((last, same)) if last.end == start && *same == byte => last.end += part.len(),
            _ => self.fills.push((start..start + part.len(), byte)),
        }
    }
}

struct Walked<'a> {
    field: &'a Field,
    blank: Option<Blank>,
    may_hold_text: bool,
}

/// Empty for a type that holds no text, as samples and stacks do not.
fn to_walk<'a>(
    chunk: &Chunk,
    described: &'a Type,
    rule: impl Fn(&Type, &Field) -> Option<Blank>,
) -> Vec<Walked<'a>> {
    let metadata = chunk.metadata();
    let type_of = |field: &Field| field.type_index.map(|index| &metadata[index]);
    let is_string = |field: &Field| type_of(field).is_some_and(|each| each.shape == Shape::String);
    let inner = |field: &Field| type_of(field).map_or(&[][..], |each| &each.fields);
    let is_scalar = |field: &Field| !is_string(field) && (field.is_pooled || inner(field).is_empty());
    let has_bytes = |field: &&Field| {
        field.is_pooled
            || field.is_array
            || field.type_index.is_none_or(|index| !metadata.layouts.steps(index).is_empty())
    };
    let walked = described.fields.iter().filter(has_bytes).map(|field| {
        let is_text = is_string(field) || matches!(inner(field), [only] if is_string(only));
        let blank = is_text.then(|| rule(described, field)).flatten();
        let nests_text = !field.is_pooled && !inner(field).iter().all(is_scalar);
        Walked { field, blank, may_hold_text: blank.is_some() || is_string(field) || nests_text }
    });
    let walked = Vec::from_iter(walked);
    if walked.iter().any(|each| each.may_hold_text) { walked } else { Vec::new() }
}

struct Walk<'a> {
    chunk: &'a Chunk<'a>,
    /// By type.
    fields: &'a [Vec<Walked<'a>>],
    blanks: Blanks,
    /// The pooled texts that a field leads to, and whether that field is blanked.
    used: HashMap<(TypeIndex, Key), bool>,
    pending: Vec<(TypeIndex, Key, Option<Blank>)>,
}

impl<'a> Walk<'a> {
    fn events(&mut self) {
        let Chunk { bytes, pools, .. } = self.chunk;
        let metadata_offset = self.chunk.header().metadata_offset;
        let metadata = event_at(bytes, metadata_offset).map(|event| metadata_offset..event.end);
        // The header leads to these, so damage before them does not hide them.
        let mut islands = Vec::from_iter(pools.checkpoints.iter().cloned().chain(metadata));
        islands.sort_by_key(|island| island.start);
        islands.push(bytes.len()..bytes.len());
        let (mut offset, mut is_astray) = (HEADER_BYTES, false);
        for island in islands {
            while offset < island.start && !is_astray {
                match event_at(&bytes[..island.start], offset) {
                    Ok(event) => {
                        offset = event.end;
                        self.event(event);
                    }
                    Err(_) => is_astray = true,
                }
            }
            self.blanks.fill(bytes.get(offset..island.start).unwrap_or_default(), 0);
            offset = offset.max(island.end);
        }
    }

    #[inline]
    fn event(&mut self, RawEvent { type_id, mut body, .. }: RawEvent<'a>) {
        let metadata = self.chunk.metadata();
        match (type_id, metadata.find(type_id)) {
            (METADATA_TYPE, _) => {}
            // This checkpoint is not in the chain.
            (CHECKPOINT_TYPE, _) | (_, None) => self.blanks.fill(body.0, 0),
            (_, Some(index)) => {
                let mut rest = body;
                if metadata.layouts.skip(index, &mut rest).is_ok() {
                    self.value(index, body, None);
                    return self.blanks.fill(rest.0, 0);
                }
                // The fields before the damage are still read.
                let (start, mut whole) = (body, body);
                for field in &metadata[index].fields {
                    if metadata.layouts.skip_field(field, &mut body).is_err() {
                        break;
                    }
                    whole = body;
                }
                self.value(index, Cursor(&start.0[..start.0.len() - whole.0.len()]), None);
                self.blanks.fill(whole.0, DAMAGED);
            }
        }
    }

    fn constants(&mut self) {
        let Chunk { bytes, pools, .. } = self.chunk;
        for (index, described) in self.chunk.metadata().types() {
            if described.shape != Shape::String && !self.fields[index.position()].is_empty() {
                pools.entries(bytes, index).for_each(|(_, entry)| self.value(index, Cursor(entry), None));
            }
        }
        while let Some((index, key, blank)) = self.pending.pop() {
            if let Some(entry) = pools.get(bytes, index, key) {
                self.value(index, Cursor(entry), blank);
            }
        }
    }

    fn unused_strings(&mut self) {
        let Chunk { bytes, pools, .. } = self.chunk;
        for (index, _) in self.chunk.metadata().types().filter(|(_, each)| each.shape == Shape::String) {
            let unused =
                pools.entries(bytes, index).filter(|(key, _)| !self.used.contains_key(&(index, *key)));
            unused.for_each(|(_, entry)| self.blanks.add_text(entry));
        }
        for (index, key, entry) in pools.repeated_strings(bytes) {
            if self.used.get(&(index, key)) != Some(&false) || pools.get(bytes, index, key) != Some(entry) {
                self.blanks.add_text(entry);
            }
        }
    }

    /// `blank` is the rule of the field that holds the value. A field is entered once it could be skipped, which
    /// bounds the recursion.
    fn value(&mut self, index: TypeIndex, mut cursor: Cursor<'a>, blank: Option<Blank>) {
        if self.chunk.metadata()[index].shape == Shape::String {
            return self.string(index, cursor, blank);
        }
        for walked in &self.fields[index.position()] {
            let start = cursor;
            if self.chunk.metadata().layouts.skip_field(walked.field, &mut cursor).is_err() {
                return;
            }
            if walked.may_hold_text {
                self.field(walked.field, start, blank.or(walked.blank));
            }
        }
    }

    fn field(&mut self, field: &Field, mut cursor: Cursor<'a>, blank: Option<Blank>) {
        let Some(index) = field.type_index else { return };
        if let Some(element) = &field.element {
            for _ in 0..cursor.count().unwrap_or(0) {
                self.field(element, cursor, blank);
                if self.chunk.metadata().layouts.skip_field(element, &mut cursor).is_err() {
                    return;
                }
            }
        } else if !field.is_pooled {
            self.value(index, cursor, blank);
        } else if let Ok(key) = cursor.varint() {
            self.follow(index, Key(key), blank);
        }
    }

    fn string(&mut self, index: TypeIndex, cursor: Cursor<'a>, blank: Option<Blank>) {
        match (text::pooled_key(cursor), blank) {
            // The reference goes and not the constant, which a field that stays may share.
            (_, Some(blank @ Blank::All)) | (None, Some(blank)) => {
                text::blank(cursor.0, blank, &mut self.blanks)
            }
            (Some(key), _) => self.follow(index, key, blank),
            (None, None) => {}
        }
    }

    fn follow(&mut self, index: TypeIndex, key: Key, blank: Option<Blank>) {
        let was_blanked = self.used.get(&(index, key)).copied();
        if was_blanked.is_none_or(|was_blanked| !was_blanked && blank.is_some()) {
            self.used.insert((index, key), blank.is_some());
            self.pending.push((index, key, blank));
        }
    }
}
