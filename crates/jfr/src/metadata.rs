//! The types that a chunk describes for itself.

use std::borrow::Cow;

use hashbrown::HashMap;

use crate::annotations::Annotations;
use crate::cursor::{Cursor, RawString};
use crate::error::FormatError;
use crate::layout::Layouts;
use crate::limits;

/// A type's position in one chunk's [`Metadata`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypeIndex(pub(crate) u32);

impl TypeIndex {
    pub fn position(self) -> usize {
        self.0 as usize
    }
}

/// How a type's values are encoded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Shape {
    Byte,
    Short,
    Int,
    Long,
    Float,
    Double,
    String,
    Struct,
}

#[derive(Debug)]
pub struct Type {
    /// The id that this chunk's events and settings use for the type.
    pub id: u64,
    pub name: String,
    /// Its name for people, such as `Java Monitor Blocked`.
    pub label: Option<String>,
    pub is_event: bool,
    pub fields: Vec<Field>,
    pub(crate) shape: Shape,
}

impl Type {
    pub fn field_position(&self, name: &str) -> Option<usize> {
        self.fields.iter().position(|field| field.name == name)
    }
}

#[derive(Clone, Debug)]
pub struct Field {
    pub name: String,
    /// None when the metadata does not describe the field's type.
    pub type_index: Option<TypeIndex>,
    /// The value is a key into its type's constant pool.
    pub is_pooled: bool,
    pub is_array: bool,
    pub annotations: Annotations,
    /// For an array, the field that each of its elements is.
    pub(crate) element: Option<Box<Self>>,
}

#[derive(Debug)]
pub struct Metadata {
    types: Vec<Type>,
    by_id: HashMap<u64, TypeIndex>,
    /// The same for the low ids, which nearly all events have.
    by_low_id: [Option<TypeIndex>; 256],
    pub(crate) layouts: Layouts,
}

impl Metadata {
    /// Reads the body of a metadata event.
    pub(crate) fn parse(mut cursor: Cursor) -> Result<Self, FormatError> {
        let strings = Vec::from_iter(texts(&mut cursor)?.into_iter().map(|each| each.text));
        let mut budget = Budget(limits::METADATA_ITEMS - strings.len());
        let root = Element::parse(&mut cursor, &strings, &mut budget, 0)?;

        let classes: Vec<&Element> =
            root.children("metadata").flat_map(|list| list.children("class")).collect();
        let ids = classes.iter().map(|class| class.number("id").ok_or(FormatError::Metadata));
        let ids = ids.collect::<Result<Vec<u64>, FormatError>>()?;
        let by_id: HashMap<u64, TypeIndex> = ids.iter().copied().zip((0..).map(TypeIndex)).collect();
        let type_of = |element: &Element| by_id.get(&element.number("class")?).copied();
        let name_of = |annotation: &Element| classes[type_of(annotation)?.position()].attribute("name");

        let mut types = Vec::with_capacity(classes.len());
        for (class, id) in classes.iter().zip(ids) {
            let name = class.name_attribute()?;
            let fields = class.children("field").map(|field| {
                let mut annotations = Annotations::default();
                for annotation in field.children("annotation") {
                    annotations.add(name_of(annotation).unwrap_or_default(), annotation.attribute("value"));
                }
                let single = Field {
                    name: field.name_attribute()?,
                    type_index: type_of(field),
                    is_pooled: field.attribute("constantPool") == Some("true"),
                    is_array: false,
                    annotations,
                    element: None,
                };
                let is_array = field.number("dimension").is_some_and(|dimension| dimension > 0);
                Ok(Field { is_array, element: is_array.then(|| single.clone().into()), ..single })
            });
            let label = class.children("annotation").find(|each| name_of(each) == Some("jdk.jfr.Label"));
            types.push(Type {
                id,
                shape: shape(&name),
                name,
                label: label.and_then(|label| label.short_attribute("value")),
                is_event: class.attribute("superType") == Some("jdk.jfr.Event"),
                fields: fields.collect::<Result<_, FormatError>>()?,
            });
        }
        let layouts = Layouts::of(&types)?;
        let by_low_id = std::array::from_fn(|id| by_id.get(&(id as u64)).copied());
        Ok(Self { types, by_id, by_low_id, layouts })
    }

    pub fn types(&self) -> impl ExactSizeIterator<Item = (TypeIndex, &Type)> {
        self.types.iter().enumerate().map(|(position, described)| (TypeIndex(position as u32), described))
    }

    #[inline]
    pub fn find(&self, id: u64) -> Option<TypeIndex> {
        self.by_low_id.get(id as usize).copied().unwrap_or_else(|| self.by_id.get(&id).copied())
    }
}

impl std::ops::Index<TypeIndex> for Metadata {
    type Output = Type;

    #[inline]
    fn index(&self, index: TypeIndex) -> &Type {
        &self.types[index.position()]
    }
}

pub struct MetadataText<'a> {
    pub text: Cow<'a, str>,
    pub encoded: &'a [u8],
}

/// Reads the table that a metadata event begins with.
pub(crate) fn texts<'a>(cursor: &mut Cursor<'a>) -> Result<Vec<MetadataText<'a>>, FormatError> {
    // Start time, duration and metadata id.
    cursor.skip_varints(3)?;
    let count = Budget(limits::METADATA_ITEMS).spend(cursor.count()?)?;
    let texts = (0..count).map(|_| {
        let rest = cursor.0;
        let text = match cursor.string()? {
            RawString::Text(text) => text,
            RawString::Null | RawString::Pooled(_) => Cow::Borrowed(""),
        };
        Ok(MetadataText { text, encoded: &rest[..rest.len() - cursor.0.len()] })
    });
    texts.collect()
}

fn shape(type_name: &str) -> Shape {
    match type_name {
        "boolean" | "byte" => Shape::Byte,
        "short" => Shape::Short,
        "char" | "int" => Shape::Int,
        "long" => Shape::Long,
        "float" => Shape::Float,
        "double" => Shape::Double,
        "java.lang.String" => Shape::String,
        _ => Shape::Struct,
    }
}

struct Budget(usize);

impl Budget {
    fn spend(&mut self, items: usize) -> Result<usize, FormatError> {
        self.0 = self.0.checked_sub(items).ok_or(FormatError::TooLarge)?;
        Ok(items)
    }
}

/// The metadata is a tree of these, like XML.
struct Element<'a> {
    name: &'a str,
    attributes: Vec<(&'a str, &'a str)>,
    children: Vec<Element<'a>>,
}

impl<'a> Element<'a> {
    fn parse(
        cursor: &mut Cursor,
        strings: &'a [Cow<str>],
        budget: &mut Budget,
        depth: usize,
    ) -> Result<Self, FormatError> {
        if depth > limits::NESTING {
            return Err(FormatError::TooDeep);
        }
        let string = |cursor: &mut Cursor| -> Result<&'a str, FormatError> {
            Ok(strings.get(cursor.varint()? as usize).ok_or(FormatError::Metadata)?)
        };
        let name = string(cursor)?;
        let attributes = (0..budget.spend(cursor.count()?)?)
            .map(|_| Ok((string(cursor)?, string(cursor)?)))
            .collect::<Result<_, FormatError>>()?;
        let children = (0..budget.spend(cursor.count()?)?)
            .map(|_| Self::parse(cursor, strings, budget, depth + 1))
            .collect::<Result<_, FormatError>>()?;
        Ok(Self { name, attributes, children })
    }

    fn children(&self, name: &'static str) -> impl Iterator<Item = &Element<'a>> {
        self.children.iter().filter(move |child| child.name == name)
    }

    fn attribute(&self, key: &str) -> Option<&'a str> {
        self.attributes.iter().find(|(name, _)| *name == key).map(|(_, value)| *value)
    }

    /// Names are copied for each use, so one long string must not become many.
    fn short_attribute(&self, key: &str) -> Option<String> {
        self.attribute(key).filter(|name| name.len() <= 512).map(str::to_owned)
    }

    fn name_attribute(&self) -> Result<String, FormatError> {
        self.short_attribute("name").ok_or(FormatError::Metadata)
    }

    fn number(&self, key: &str) -> Option<u64> {
        self.attribute(key)?.parse::<i64>().ok().map(|number| number as u64)
    }
}
