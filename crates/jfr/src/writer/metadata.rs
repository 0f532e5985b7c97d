//! The definitions of fields, and the event that describes a chunk's types.

use hashbrown::HashMap;

use super::ChunkWriter;
use super::datum::{write_text, write_varint};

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

impl ChunkWriter {
    pub(super) fn metadata(&self) -> Vec<u8> {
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
