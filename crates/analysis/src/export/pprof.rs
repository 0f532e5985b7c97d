//! pprof's gzipped protocol buffer, as its `profile.proto` defines it.

use std::io::{self, Write};
use std::sync::Arc;

use flate2::Compression;
use flate2::write::GzEncoder;
use hashbrown::HashMap;
use jetlag_profile::{Frame, Id, MethodId, StackId, StringId, Symbols, ThreadId, names};
use prost::Message;

use super::focused_rows;
use crate::base::{Analyzer, StackReader};
use crate::format::inert;
use crate::request::{ExportOptions, RequestError, Selection};
use crate::views::{Scope, Unit};

/// An index into the table of strings.
type Text = u64;

/// Messages that follow each other merge, so a profile can be written in pieces.
#[derive(Message)]
struct Profile {
    #[prost(message, repeated, tag = 1)]
    sample_types: Vec<ValueType>,
    #[prost(message, repeated, tag = 2)]
    samples: Vec<Sample>,
    #[prost(message, repeated, tag = 3)]
    mappings: Vec<Mapping>,
    #[prost(message, repeated, tag = 4)]
    locations: Vec<Location>,
    #[prost(message, repeated, tag = 5)]
    functions: Vec<Function>,
    #[prost(string, repeated, tag = 6)]
    strings: Vec<String>,
    #[prost(int64, tag = 9)]
    time_nanos: i64,
    #[prost(uint64, tag = 10)]
    duration_nanos: u64,
    #[prost(message, optional, tag = 11)]
    period_type: Option<ValueType>,
    #[prost(uint64, tag = 12)]
    period: u64,
    #[prost(uint64, repeated, tag = 13)]
    comments: Vec<Text>,
    #[prost(uint64, tag = 14)]
    default_sample_type: Text,
}

/// Declares the messages whose fields are all whole numbers.
macro_rules! messages {
    ($($name:ident { $($field:ident = $tag:literal),* })*) => {
        $(#[derive(Clone, Copy, Message)] struct $name { $(#[prost(uint64, tag = $tag)] $field: u64),* })*
    };
}

messages! {
    ValueType { name = 1, unit = 2 }
    Label { key = 1, text = 2 }
    Mapping { id = 1, filename = 5, has_functions = 7, has_filenames = 8, has_line_numbers = 9 }
    Line { function = 1, line = 2 }
    Function { id = 1, name = 2, filename = 4 }
}

#[derive(Message)]
struct Sample {
    /// From the leaf.
    #[prost(uint64, repeated, tag = 1)]
    locations: Vec<u64>,
    #[prost(uint64, repeated, tag = 2)]
    values: Vec<u64>,
    #[prost(message, repeated, tag = 3)]
    labels: Vec<Label>,
}

#[derive(Message)]
struct Location {
    #[prost(uint64, tag = 1)]
    id: u64,
    #[prost(uint64, tag = 2)]
    mapping: u64,
    #[prost(message, repeated, tag = 4)]
    lines: Vec<Line>,
}

pub struct Pprof {
    pub scope: Scope,
    analyzer: Arc<Analyzer>,
    selection: Selection,
    prefers_count: bool,
    /// The count and the weight of each.
    sums: Vec<((StackId, ThreadId, StringId), [u64; 2])>,
}

pub fn pprof(
    analyzer: Arc<Analyzer>,
    selection: &Selection,
    options: &ExportOptions,
) -> Result<Pprof, RequestError> {
    let mut sums: HashMap<(StackId, ThreadId, StringId), [u64; 2]> = HashMap::new();
    let scope = focused_rows(&analyzer, selection, options.focus.as_deref(), |row| {
        let [count, weight] =
            sums.entry((row.stack, row.thread, analyzer.profile().attributes_of(row).subject)).or_default();
        (*count, *weight) = (*count + u64::from(row.count), weight.saturating_add(row.weight));
    })?;
    let mut sums = Vec::from_iter(sums);
    sums.sort_unstable_by_key(|((stack, thread, subject), _)| {
        (stack.index(), thread.index(), subject.index())
    });
    Ok(Pprof { scope, analyzer, selection: selection.clone(), prefers_count: options.count, sums })
}

impl Pprof {
    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let (profile, scope) = (self.analyzer.profile(), &self.scope);
        let (name, subject_key) = scope.kind.info().pprof;
        let unit = match scope.kind.info().unit {
            Unit::Ns => "nanoseconds",
            Unit::Bytes => "bytes",
            Unit::Events | Unit::Samples => "count",
        };
        let (mut output, mut tables) = (GzEncoder::new(output, Compression::fast()), Tables::default());
        tables.text("");
        let types = [("samples", "count"), (name, unit)]
            .map(|(name, unit)| ValueType { name: tables.text(name), unit: tables.text(unit) });
        let types = &types[..if scope.unit == Unit::Samples { 1 } else { 2 }];

        let mut reader = StackReader::new(&self.analyzer, &self.selection);
        for ((stack, thread, subject), values) in &self.sums {
            let (thread, frames) = (&profile.threads[*thread], reader.read(*stack, usize::MAX));
            let locations = frames.iter().map(|frame| tables.location(*frame, &profile.symbols)).collect();
            let labels = [
                ("thread", &*thread.display_name(&profile.symbols)),
                (subject_key, &profile.symbols.strings[*subject]),
                ("target", &profile.target_of(thread.jvm).unwrap_or_default()),
            ]
            .map(|(key, text)| Label { key: tables.text(key), text: tables.text(text) });
            let labels = labels.into_iter().filter(|label| label.text != 0).collect();
            let samples = vec![Sample { locations, values: values[..types.len()].to_vec(), labels }];
            output.write_all(&Profile { samples, ..Profile::default() }.encode_to_vec())?;
        }

        let remarks = scope.source.iter().chain(&scope.held).chain(&scope.gaps).chain(&scope.notes);
        let comments = remarks.map(|remark| tables.text(remark)).collect();
        // A mapping that has its symbols keeps pprof from looking for a binary.
        let mapping = Mapping {
            id: 1,
            filename: tables.text("java"),
            has_functions: 1,
            has_filenames: 1,
            has_line_numbers: 1,
        };
        let rest = Profile {
            sample_types: types.to_vec(),
            mappings: vec![mapping],
            time_nanos: scope.from.0,
            duration_nanos: scope.to.since(scope.from).0,
            period_type: types.last().copied(),
            period: scope.period_ns.filter(|_| scope.unit == Unit::Ns).unwrap_or(0),
            comments,
            default_sample_type: types[if self.prefers_count { 0 } else { types.len() - 1 }].name,
            ..tables.profile
        };
        output.write_all(&rest.encode_to_vec())?;
        output.finish().map(drop)
    }
}

#[derive(Default)]
struct Tables {
    profile: Profile,
    texts: HashMap<String, Text>,
    functions: HashMap<MethodId, u64>,
    locations: HashMap<(MethodId, u32), u64>,
}

impl Tables {
    /// pprof prints them to a terminal.
    fn text(&mut self, text: &str) -> Text {
        *self.texts.entry_ref(text).or_insert_with(|| {
            self.profile.strings.push(inert(text).into_owned());
            self.profile.strings.len() as Text - 1
        })
    }

    fn function(&mut self, method: MethodId, symbols: &Symbols) -> u64 {
        if let Some(id) = self.functions.get(&method) {
            return *id;
        }
        let name = symbols.method_name(method);
        // A recording does not name source files.
        let is_java = !symbols.java_parts(method).0.is_empty();
        let file =
            if is_java { names::top_level_class(&name).replace('.', "/") + ".java" } else { String::new() };
        let function = Function {
            id: self.functions.len() as u64 + 1,
            name: self.text(&name),
            filename: self.text(&file),
        };
        self.profile.functions.push(function);
        *self.functions.entry(method).or_insert(function.id)
    }

    fn location(&mut self, Frame { method, line, .. }: Frame, symbols: &Symbols) -> u64 {
        if let Some(id) = self.locations.get(&(method, line)) {
            return *id;
        }
        let (id, function) = (self.locations.len() as u64 + 1, self.function(method, symbols));
        self.profile.locations.push(Location {
            id,
            mapping: 1,
            lines: vec![Line { function, line: line.into() }],
        });
        *self.locations.entry((method, line)).or_insert(id)
    }
}
