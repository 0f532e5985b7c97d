//! The event types of some recordings, with their counts and columns.

use std::collections::BTreeMap;
use std::ops::ControlFlow;

use jetlag_jfr::{Metadata, Type};
use jetlag_profile::Timestamp;
use jetlag_profile::import::{NothingReadable, scan};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::datum::FieldUnit;
use crate::decode::{Sort, unit_of};
use crate::error::EventsError;
use crate::recording::{self, Recording};

/// Past this, what is nested shares a cell.
const MOST_COLUMNS: usize = 200;

pub struct Catalog {
    /// That of the earliest chunk. Offsets count from it.
    pub start: Timestamp,
    /// By name, and with the types that the recordings describe and have no event of.
    pub types: Vec<EventType>,
    /// What was lost while reading.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, ToSchema)]
pub struct EventType {
    pub name: String,
    pub label: Option<String>,
    pub count: u64,
    /// Those of all chunks together, since recorders and their versions differ.
    pub columns: Vec<Column>,
}

#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, ToSchema)]
#[schema(as = EventColumn)]
pub struct Column {
    /// A field's name, or a nested field's path, as in `heapSpace.committedSize`.
    pub name: String,
    /// Such as `long`, `java.lang.Thread` or `int[]`.
    #[serde(rename = "type")]
    pub type_name: String,
    pub unit: Option<FieldUnit>,
    pub is_number: bool,
    pub is_stack: bool,
    /// The fields that a path may go on to.
    pub inner: Vec<String>,
}

impl Catalog {
    pub fn read(recordings: &[Recording]) -> Result<Self, NothingReadable> {
        let (mut types, mut start) = (BTreeMap::<String, EventType>::new(), Timestamp::MAX);
        let warnings = scan(
            |feed| recording::feed(recordings, feed),
            |chunk, events| {
                let (metadata, mut counts) = (chunk.metadata(), vec![0u64; chunk.metadata().types().len()]);
                events.for_each(|event| counts[event.type_index().position()] += 1);
                start = start.min(Timestamp(chunk.header().clock.start_nanos));
                for ((_, described), count) in
                    metadata.types().zip(counts).filter(|((_, each), count)| each.is_event || *count > 0)
                {
                    let entry = types.entry(described.name.clone()).or_default();
                    // A recorder that wrote none of a type has no say in its columns, unless none did.
                    if entry.count == 0 {
                        *entry = EventType {
                            name: described.name.clone(),
                            label: described.label.clone(),
                            ..EventType::default()
                        };
                    }
                    if count > 0 || entry.count == 0 {
                        add_columns(metadata, described, "", &mut entry.columns);
                    }
                    entry.count += count;
                }
                ControlFlow::Continue(())
            },
        )?;
        Ok(Self { start, types: types.into_values().collect(), warnings })
    }

    /// The types that have events.
    pub fn recorded(&self) -> impl Iterator<Item = &EventType> {
        self.types.iter().filter(|each| each.count > 0)
    }

    /// By its name, or by the end of its name in any case where that leaves no doubt.
    pub fn find(&self, wanted: &str) -> Result<&EventType, EventsError> {
        let (lowered, last_part) =
            (wanted.to_lowercase(), |name: &str| name.rsplit('.').next().unwrap_or(name).to_lowercase());
        let mut alike: Vec<&EventType> = self
            .types
            .iter()
            .filter(|each| format!(".{}", each.name.to_lowercase()).ends_with(&format!(".{lowered}")))
            .collect();
        if alike.iter().any(|each| each.count > 0) {
            alike.retain(|each| each.count > 0);
        }
        if let Some(found) = self
            .types
            .iter()
            .find(|each| each.name == wanted)
            .or(alike.first().copied().filter(|_| alike.len() == 1))
        {
            return Ok(found);
        }
        let nearness = |each: &EventType| {
            let (name, wanted) = (last_part(&each.name), last_part(wanted));
            let nearness = strsim::normalized_damerau_levenshtein(&name, &wanted);
            if name.contains(&wanted) { nearness.max(0.7) } else { nearness }
        };
        let mut near: Vec<(f64, &EventType)> = self
            .types
            .iter()
            .map(|each| (nearness(each), each))
            .filter(|(nearness, _)| *nearness >= 0.55)
            .collect();
        near.sort_by(|(one, first), (other, second)| {
            other.total_cmp(one).then(second.count.cmp(&first.count))
        });
        let remedy = match Vec::from_iter(near.iter().take(5).map(|(_, each)| each.name.as_str())).join(", ")
        {
            none if none.is_empty() => "`jetlag events FILE` lists those that it has".to_owned(),
            names => format!("The nearest that it has: {names}"),
        };
        Err(EventsError::UnknownType(wanted.to_owned(), remedy))
    }
}

impl EventType {
    /// The column that a path names, or leads into.
    pub(crate) fn column(&self, path: &str) -> Result<&Column, EventsError> {
        let leads_into = |column: &&Column| {
            column.name == path
                || column.inner.iter().any(|inner| is_within(path, &format!("{}.{inner}", column.name)))
        };
        self.columns.iter().find(leads_into).ok_or_else(|| {
            let outer =
                self.columns.iter().find(|column| is_within(path, &column.name) && !column.inner.is_empty());
            let names: Vec<String> = match outer {
                Some(outer) => outer.inner.iter().map(|inner| format!("{}.{inner}", outer.name)).collect(),
                None => self.columns.iter().map(|column| column.name.clone()).collect(),
            };
            EventsError::UnknownField(self.name.clone(), path.to_owned(), names.join(", "))
        })
    }
}

/// Whether `name` is `outer`, or something in it.
pub fn is_within(name: &str, outer: &str) -> bool {
    name.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

fn add_columns(metadata: &Metadata, described: &Type, prefix: &str, columns: &mut Vec<Column>) {
    for field in &described.fields {
        let (name, Some(index)) = (format!("{prefix}{}", field.name), field.type_index) else { continue };
        let (inner, sort) = (&metadata[index], Sort::of(&metadata[index]));
        let is_struct = sort == Sort::Object && inner.fields.len() > 1;
        if is_struct
            && !field.is_pooled
            && !field.is_array
            && columns.len() + name.matches('.').count() < MOST_COLUMNS
        {
            add_columns(metadata, inner, &format!("{name}."), columns);
        } else if columns.iter().all(|column| column.name != name) {
            let unit = unit_of(field.annotations);
            columns.push(Column {
                name,
                type_name: format!("{}{}", inner.name, if field.is_array { "[]" } else { "" }),
                unit,
                is_number: matches!(sort, Sort::Integer(_) | Sort::Float | Sort::Double)
                    && unit != Some(FieldUnit::Instant),
                is_stack: sort == Sort::Stack && !field.is_array,
                inner: inner
                    .fields
                    .iter()
                    .filter(|_| is_struct || sort == Sort::Thread)
                    .map(|field| field.name.clone())
                    .collect(),
            });
        }
    }
}
