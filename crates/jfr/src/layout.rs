//! How to step over a value without decoding it.
//!
//! Each type is flattened into steps that all consume a byte at least, so that no metadata can make
//! skipping take longer than the data is long.

use crate::cursor::Cursor;
use crate::error::FormatError;
use crate::limits;
use crate::metadata::{Field, Shape, Type, TypeIndex};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Step {
    Varints(usize),
    Bytes(usize),
    String,
    KeyArray,
    Array(TypeIndex),
    /// A field of a type that the metadata lacks. It is an error only once such a value is met.
    Unknown,
}

#[derive(Debug)]
pub(crate) struct Layouts(Vec<Vec<Step>>);

impl Layouts {
    pub fn of(types: &[Type]) -> Result<Self, FormatError> {
        let mut budget = limits::METADATA_ITEMS;
        let layouts = types.iter().map(|described| {
            let mut steps = Vec::new();
            flatten(types, described, &mut steps, &mut budget, 0).map(|()| steps)
        });
        layouts.collect::<Result<_, FormatError>>().map(Self)
    }

    pub fn steps(&self, index: TypeIndex) -> &[Step] {
        &self.0[index.position()]
    }

    #[inline]
    pub fn skip(&self, index: TypeIndex, cursor: &mut Cursor) -> Result<(), FormatError> {
        self.skip_nested(index, cursor, 0)
    }

    #[inline]
    pub fn skip_field(&self, field: &Field, cursor: &mut Cursor) -> Result<(), FormatError> {
        match (indirect_step(field), field.type_index) {
            (Some(step), _) => self.take_step(step, cursor, 0),
            (None, Some(index)) => self.skip(index, cursor),
            (None, None) => Err(FormatError::UnknownType),
        }
    }

    #[inline]
    fn skip_nested(&self, index: TypeIndex, cursor: &mut Cursor, depth: usize) -> Result<(), FormatError> {
        self.steps(index).iter().try_for_each(|step| self.take_step(*step, cursor, depth))
    }

    #[inline(always)]
    fn take_step(&self, step: Step, cursor: &mut Cursor, depth: usize) -> Result<(), FormatError> {
        match step {
            Step::Varints(count) => cursor.skip_varints(count),
            Step::Bytes(count) => cursor.take(count).map(drop),
            Step::String => cursor.skip_string(),
            Step::KeyArray => cursor.count().and_then(|count| cursor.skip_varints(count)),
            Step::Array(element) => self.skip_array(element, cursor, depth + 1),
            Step::Unknown => Err(FormatError::UnknownType),
        }
    }

    fn skip_array(&self, element: TypeIndex, cursor: &mut Cursor, depth: usize) -> Result<(), FormatError> {
        if depth > limits::NESTING {
            return Err(FormatError::TooDeep);
        }
        let count = cursor.count()?;
        match self.steps(element) {
            [] => Ok(()),
            [Step::Varints(each)] => cursor.skip_varints(count.saturating_mul(*each)),
            _ => (0..count).try_for_each(|_| self.skip_nested(element, cursor, depth)),
        }
    }
}

/// The one step of a field that does not hold its type's value in place.
#[inline]
fn indirect_step(field: &Field) -> Option<Step> {
    match (field.is_array, field.is_pooled) {
        (true, true) => Some(Step::KeyArray),
        (true, false) => Some(field.type_index.map_or(Step::Unknown, Step::Array)),
        (false, true) => Some(Step::Varints(1)),
        (false, false) => None,
    }
}

fn flatten(
    types: &[Type],
    described: &Type,
    steps: &mut Vec<Step>,
    budget: &mut usize,
    depth: usize,
) -> Result<(), FormatError> {
    if depth > limits::NESTING {
        return Err(FormatError::TooDeep);
    }
    match described.shape {
        Shape::Byte => append(steps, Step::Bytes(1)),
        Shape::Short | Shape::Int | Shape::Long => append(steps, Step::Varints(1)),
        Shape::Float => append(steps, Step::Bytes(4)),
        Shape::Double => append(steps, Step::Bytes(8)),
        Shape::String => append(steps, Step::String),
        Shape::Struct => {
            for field in &described.fields {
                *budget = budget.checked_sub(1).ok_or(FormatError::TooLarge)?;
                match (indirect_step(field), field.type_index) {
                    (Some(step), _) => append(steps, step),
                    (None, Some(index)) => {
                        flatten(types, &types[index.position()], steps, budget, depth + 1)?
                    }
                    (None, None) => append(steps, Step::Unknown),
                }
            }
        }
    }
    Ok(())
}

fn append(steps: &mut Vec<Step>, step: Step) {
    match (steps.last_mut(), step) {
        (Some(Step::Varints(count)), Step::Varints(more)) | (Some(Step::Bytes(count)), Step::Bytes(more)) => {
            *count += more;
        }
        _ => steps.push(step),
    }
}
