//! Values, and their encodings.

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

#[inline]
pub fn write_varint(bytes: &mut Vec<u8>, mut value: u64) {
    for _ in 0..8 {
        if value < 0x80 {
            break;
        }
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    bytes.push(value as u8);
}

pub fn write_text(bytes: &mut Vec<u8>, text: &str) {
    // The JDK's reader takes UTF-8 of no bytes for null, when that is the first text that it reads.
    if text.is_empty() {
        return bytes.push(1);
    }
    bytes.push(3);
    write_varint(bytes, text.len() as u64);
    bytes.extend(text.as_bytes());
}

pub fn write_datum(bytes: &mut Vec<u8>, datum: &Datum) {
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
