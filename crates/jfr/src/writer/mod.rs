//! Writes one chunk of format 2.0, at once or bit by bit.

mod datum;
mod metadata;

pub use self::datum::Datum;
use self::datum::{write_datum, write_varint};
pub use self::metadata::FieldDefinition;
use crate::chunk::{CHECKPOINT_TYPE, METADATA_TYPE};
use crate::header::{Clock, HEADER_BYTES, MAGIC};
use crate::pools::Key;

struct TypeDefinition {
    name: String,
    super_type: Option<&'static str>,
    /// Readers show such a type as its one field.
    is_simple: bool,
    is_pooled: bool,
    fields: Vec<FieldDefinition>,
    constant_count: u64,
    constants: Vec<u8>,
}

/// Far above the JDK's ids, and still two bytes long. `jfr summary` gives an id one name for a whole file, and
/// our chunks share files with the JDK's.
const FIRST_TYPE_ID: u64 = 16_000;

/// The JDK's reader takes a constant from the chunk before, if that has the same key under the same type id. So
/// each chunk picks one of this many ranges for the ids of its pooled types.
const POOLED_ID_RANGES: u64 = 4_194_301;

pub struct ChunkWriter {
    clock: Clock,
    types: Vec<TypeDefinition>,
    /// What is new since the last flush, and where in the chunk that starts.
    bytes: Vec<u8>,
    flushed: usize,
    last_checkpoint: Option<i64>,
    metadata: Option<i64>,
}

/// A file is a whole chunk again once `tail` is written at `offset`, and then `header` at its start.
pub struct Flush {
    pub header: Vec<u8>,
    pub offset: u64,
    pub tail: Vec<u8>,
}

impl ChunkWriter {
    pub fn new(clock: Clock) -> Self {
        let (types, bytes) = (Vec::new(), Vec::new());
        let mut writer =
            Self { clock, types, bytes, flushed: HEADER_BYTES, last_checkpoint: None, metadata: None };
        for annotation in ["jdk.jfr.Timestamp", "jdk.jfr.Timespan"] {
            let value = FieldDefinition::inline("value", "java.lang.String");
            writer.define(annotation, Some("java.lang.annotation.Annotation"), vec![value]);
        }
        writer
    }

    /// The id of the type with this name. Primitive types need no definition.
    pub fn type_id(&mut self, name: &str) -> u64 {
        let position = self.position(name);
        self.id_at(position)
    }

    fn id_at(&self, position: usize) -> u64 {
        let pooled = (1 << 30) + ((self.clock.start_nanos as u64 % POOLED_ID_RANGES) << 8);
        position as u64 + if self.types[position].is_pooled { pooled } else { FIRST_TYPE_ID }
    }

    fn position(&mut self, name: &str) -> usize {
        self.types.iter().position(|definition| definition.name == name).unwrap_or_else(|| {
            let (name, fields, constants) = (name.to_owned(), Vec::new(), Vec::new());
            self.types.push(TypeDefinition {
                name,
                super_type: None,
                is_simple: false,
                is_pooled: false,
                fields,
                constant_count: 0,
                constants,
            });
            self.types.len() - 1
        })
    }

    pub fn define_type(&mut self, name: &str, fields: Vec<FieldDefinition>) {
        self.define(name, None, fields);
    }

    pub fn define_simple_type(&mut self, name: &str, field: FieldDefinition) {
        self.define(name, None, vec![field]);
        self.definition(name).is_simple = true;
    }

    pub fn define_event(&mut self, name: &str, fields: Vec<FieldDefinition>) {
        self.define(name, Some("jdk.jfr.Event"), fields);
    }

    pub fn constant(&mut self, type_name: &str, key: Key, fields: &[Datum]) {
        let definition = self.definition(type_name);
        definition.constant_count += 1;
        write_varint(&mut definition.constants, key.0);
        fields.iter().for_each(|datum| write_datum(&mut definition.constants, datum));
    }

    pub fn event(&mut self, type_name: &str, fields: &[Datum]) {
        let mut body = Vec::new();
        fields.iter().for_each(|datum| write_datum(&mut body, datum));
        let type_id = self.type_id(type_name);
        self.append_event(type_id, &body);
    }

    /// The fast way to write millions of events whose fields are all integers or references.
    #[inline]
    pub fn numeric_event<const N: usize>(&mut self, type_id: u64, fields: [u64; N]) {
        const { assert!(1 + 9 * (N + 1) < 0x80, "the size must fit one byte") };
        let offset = self.bytes.len();
        self.bytes.push(0);
        write_varint(&mut self.bytes, type_id);
        fields.into_iter().for_each(|field| write_varint(&mut self.bytes, field));
        self.bytes[offset] = (self.bytes.len() - offset) as u8;
    }

    /// The chunk's bytes so far.
    pub fn size(&self) -> usize {
        self.flushed
            + self.bytes.len()
            + self.types.iter().map(|definition| definition.constants.len()).sum::<usize>()
    }

    /// The whole of a chunk that was never flushed.
    pub fn finish(mut self, duration_nanos: i64) -> Vec<u8> {
        let Flush { header, tail, .. } = self.flush(duration_nanos);
        [header, tail].concat()
    }

    /// No type can be defined after the first flush.
    pub fn flush(&mut self, duration_nanos: i64) -> Flush {
        let checkpoint = self.checkpoint();
        let checkpoint_offset = self.append_event(CHECKPOINT_TYPE, &checkpoint);
        let metadata_offset =
            self.metadata.unwrap_or_else(|| self.append_event(METADATA_TYPE, &self.metadata()));
        (self.last_checkpoint, self.metadata) = (Some(checkpoint_offset), Some(metadata_offset));
        let Clock { start_nanos, start_ticks, ticks_per_second } = self.clock;
        let size = self.size() as i64;
        let words = [
            size,
            checkpoint_offset,
            metadata_offset,
            start_nanos,
            duration_nanos,
            start_ticks,
            ticks_per_second,
        ];
        let (version, compressed_integers) = ([0, 2, 0, 0], [0, 0, 0, 1]);
        let header =
            [MAGIC, &version, words.map(i64::to_be_bytes).as_flattened(), &compressed_integers].concat();
        let offset = std::mem::replace(&mut self.flushed, size as usize) as u64;
        Flush { header, offset, tail: std::mem::take(&mut self.bytes) }
    }

    fn definition(&mut self, name: &str) -> &mut TypeDefinition {
        let position = self.position(name);
        &mut self.types[position]
    }

    fn define(&mut self, name: &str, super_type: Option<&'static str>, fields: Vec<FieldDefinition>) {
        for field in &fields {
            self.definition(field.type_name).is_pooled |= field.is_pooled;
        }
        let definition = self.definition(name);
        (definition.super_type, definition.fields) = (super_type, fields);
    }

    /// Returns the event's offset.
    fn append_event(&mut self, type_id: u64, body: &[u8]) -> i64 {
        let offset = self.bytes.len();
        // The size counts itself, so it is padded to a known length.
        self.bytes.extend([0; 4]);
        write_varint(&mut self.bytes, type_id);
        self.bytes.extend(body);
        let size = self.bytes.len() - offset;
        let padded = [size | 0x80, size >> 7 | 0x80, size >> 14 | 0x80, size >> 21].map(|part| part as u8);
        self.bytes[offset..offset + 4].copy_from_slice(&padded);
        (self.flushed + offset) as i64
    }

    /// Takes the constants that are new.
    fn checkpoint(&mut self) -> Vec<u8> {
        let to_previous =
            self.last_checkpoint.map_or(0, |offset| offset - (self.flushed + self.bytes.len()) as i64);
        let ids: Vec<u64> = (0..self.types.len()).map(|position| self.id_at(position)).collect();
        let pools = self.types.iter_mut().zip(ids);
        let pools: Vec<_> = pools.filter(|(definition, _)| definition.constant_count > 0).collect();
        let mut body = Vec::new();
        // Start time, duration, distance to the previous checkpoint, purpose, and the number of pools.
        for value in [self.clock.start_ticks as u64, 0, to_previous as u64, 0, pools.len() as u64] {
            write_varint(&mut body, value);
        }
        for (definition, id) in pools {
            write_varint(&mut body, id);
            write_varint(&mut body, std::mem::take(&mut definition.constant_count));
            body.extend(std::mem::take(&mut definition.constants));
        }
        body
    }
}
