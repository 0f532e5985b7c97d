//! Writes one chunk of format 2.0, at once or bit by bit.

use hashbrown::HashMap;

use crate::chunk::{CHECKPOINT_TYPE, METADATA_TYPE};
use crate::header::{Clock, HEADER_BYTES, MAGIC};
use crate::pools::Key;

/// A field's value. The caller gives each field the datum that its type is encoded with.
#[derive(Clone, Debug)]
pub enum Datum {
    Boolean(bool),
    Integer(i64),
    Float(f32),
    Text(Option<String>),
    Reference(Key),
    Struct(Vec<Datum>),
    Array(Vec<Datum>),
    /// An array of structures of four integers or references, as a stack's frames are.
    Rows(Vec<[u64; 4]>),
}

#[derive(Clone, Debug)]
pub struct FieldDefinition {
    pub name: &'static str,
    pub type_name: &'static str,
    pub is_pooled: bool,
    pub is_array: bool,
    /// An annotation's type and value, such as `("jdk.jfr.Timespan", "TICKS")`.
    pub annotation: Option<(&'static str, &'static str)>,
}

impl FieldDefinition {
    pub fn inline(name: &'static str, type_name: &'static str) -> Self {
        Self { name, type_name, is_pooled: false, is_array: false, annotation: None }
    }

    pub fn pooled(name: &'static str, type_name: &'static str) -> Self {
        Self { is_pooled: true, ..Self::inline(name, type_name) }
    }

    pub fn array(name: &'static str, type_name: &'static str) -> Self {
        Self { is_array: true, ..Self::inline(name, type_name) }
    }

    pub fn timestamp(name: &'static str, unit: &'static str) -> Self {
        Self { annotation: Some(("jdk.jfr.Timestamp", unit)), ..Self::inline(name, "long") }
    }

    pub fn timespan(name: &'static str, unit: &'static str) -> Self {
        Self { annotation: Some(("jdk.jfr.Timespan", unit)), ..Self::inline(name, "long") }
    }
}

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

    pub fn add_field(&mut self, type_name: &str, field: FieldDefinition) {
        self.definition(field.type_name).is_pooled |= field.is_pooled;
        self.definition(type_name).fields.push(field);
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

    fn metadata(&self) -> Vec<u8> {
        let ids: HashMap<&str, String> = self
            .types
            .iter()
            .enumerate()
            .map(|(position, each)| (each.name.as_str(), self.id_at(position).to_string()))
            .collect();
        let mut tree = ElementWriter::default();
        tree.element("root", &[], 2);
        tree.element("metadata", &[], self.types.len());
        for definition in &self.types {
            let mut attributes =
                vec![("name", definition.name.as_str()), ("id", &ids[definition.name.as_str()])];
            attributes.extend(definition.super_type.map(|name| ("superType", name)));
            attributes.extend(definition.is_simple.then_some(("simpleType", "true")));
            tree.element("class", &attributes, definition.fields.len());
            for field in &definition.fields {
                let mut attributes = vec![("name", field.name), ("class", &ids[field.type_name])];
                attributes.extend(field.is_pooled.then_some(("constantPool", "true")));
                attributes.extend(field.is_array.then_some(("dimension", "1")));
                tree.element("field", &attributes, usize::from(field.annotation.is_some()));
                if let Some((annotation, value)) = field.annotation {
                    tree.element("annotation", &[("class", &ids[annotation]), ("value", value)], 0);
                }
            }
        }
        tree.element("region", &[("locale", "en_US"), ("gmtOffset", "0")], 0);

        let mut body = Vec::new();
        // The JDK's reader keeps the previous chunk's metadata unless the id differs.
        let metadata_id = self.clock.start_nanos as u64;
        for value in [self.clock.start_ticks as u64, 0, metadata_id, tree.positions.len() as u64] {
            write_varint(&mut body, value);
        }
        [body, tree.strings, tree.elements].concat()
    }
}

/// Writes the metadata's tree in depth-first order.
#[derive(Default)]
struct ElementWriter<'a> {
    positions: HashMap<&'a str, u64>,
    strings: Vec<u8>,
    elements: Vec<u8>,
}

impl<'a> ElementWriter<'a> {
    fn element(&mut self, name: &'a str, attributes: &[(&'a str, &'a str)], children: usize) {
        self.string(name);
        write_varint(&mut self.elements, attributes.len() as u64);
        for (key, value) in attributes {
            self.string(key);
            self.string(value);
        }
        write_varint(&mut self.elements, children as u64);
    }

    fn string(&mut self, text: &'a str) {
        let next = self.positions.len() as u64;
        let position = *self.positions.entry(text).or_insert(next);
        if position == next {
            write_text(&mut self.strings, text);
        }
        write_varint(&mut self.elements, position);
    }
}

fn write_varint(bytes: &mut Vec<u8>, mut value: u64) {
    for _ in 0..8 {
        if value < 0x80 {
            break;
        }
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

fn write_text(bytes: &mut Vec<u8>, text: &str) {
    // The JDK's reader takes UTF-8 of no bytes for null, when that is the first text that it reads.
    if text.is_empty() {
        return bytes.push(1);
    }
    bytes.push(3);
    write_varint(bytes, text.len() as u64);
    bytes.extend(text.as_bytes());
}

fn write_datum(bytes: &mut Vec<u8>, datum: &Datum) {
    match datum {
        Datum::Boolean(value) => bytes.push(u8::from(*value)),
        Datum::Integer(value) => write_varint(bytes, *value as u64),
        Datum::Float(value) => bytes.extend(value.to_be_bytes()),
        Datum::Text(None) => bytes.push(0),
        Datum::Text(Some(text)) => write_text(bytes, text),
        Datum::Reference(key) => write_varint(bytes, key.0),
        Datum::Struct(fields) => fields.iter().for_each(|field| write_datum(bytes, field)),
        Datum::Rows(rows) => {
            write_varint(bytes, rows.len() as u64);
            rows.as_flattened().iter().for_each(|value| write_varint(bytes, *value));
        }
        Datum::Array(elements) => {
            write_varint(bytes, elements.len() as u64);
            elements.iter().for_each(|element| write_datum(bytes, element));
        }
    }
}
