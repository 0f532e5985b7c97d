//! A method's cost by line, and that of the rest of its class.

use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_profile::{Detail, FrameType, Id, Origin, StackId, Track, names};

use crate::base::{Analyzer, Needs, Selected, StackMarks, StackReader, View, covers, samples_query};
use crate::request::{MethodOptions, RequestError, Selection};
use crate::views::{LineCost, Lines};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Method,
    RestOfClass,
}

pub const LINES: View<MethodOptions, Lines> = View {
    name: "lines",
    compute: lines,
    needs: |selection, _| Needs::totals(samples_query(selection.kind, Detail::Lines)),
};

pub fn lines(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &MethodOptions,
) -> Result<Lines, RequestError> {
    let symbols = &analyzer.profile().symbols;
    let origin = analyzer
        .methods()
        .find(|(_, name)| *name == options.method)
        .map(|(id, _)| symbols.methods[id].origin);
    let is_java = origin.is_none_or(|origin| origin == Origin::Java);
    let class = if is_java { names::top_level_class(&options.method) } else { &options.method };
    let parts = analyzer.methods().map(|(_, name)| match name {
        _ if name == options.method => Some(Part::Method),
        _ => (is_java && covers(class, name)).then_some(Part::RestOfClass),
    });
    let parts: Vec<Option<Part>> = parts.collect();

    let in_class = StackMarks::new(analyzer, &[class.to_owned()])?;
    let mut weights: HashMap<StackId, u64> = HashMap::new();
    let scope =
        Selected::new(analyzer, Track::Kind(selection.kind), selection)?.scope(selection.kind, |row| {
            if in_class.has_all(row.stack) {
                let weight = weights.entry(row.stack).or_default();
                *weight = weight.saturating_add(row.weight);
            }
        });

    let mut reader = StackReader::new(analyzer, selection);
    // Beside each cost, the last stack that added to its total, so that recursion counts once.
    let mut costs: BTreeMap<(Part, u32), (LineCost, StackId)> = BTreeMap::new();
    let mut method_total = 0u64;
    for (stack, weight) in weights {
        let mut holds_method = false;
        for (depth, frame) in reader.read(stack, usize::MAX).iter().enumerate() {
            let Some(part) = parts[frame.method.index()] else { continue };
            holds_method |= part == Part::Method;
            let (cost, last) = costs.entry((part, frame.line)).or_default();
            cost.line = frame.line;
            cost.approximate |= matches!(frame.frame_type, FrameType::Compiled | FrameType::Inlined);
            if depth == 0 {
                cost.self_weight = cost.self_weight.saturating_add(weight);
            }
            if std::mem::replace(last, stack) != stack {
                cost.total = cost.total.saturating_add(weight);
            }
        }
        method_total = method_total.saturating_add(if holds_method { weight } else { 0 });
    }
    let of = |wanted: Part| -> Vec<LineCost> {
        costs.iter().filter(|((part, _), _)| *part == wanted).map(|(_, (cost, _))| *cost).collect()
    };
    let lines = of(Part::Method);
    let method_self = lines.iter().map(|cost| cost.self_weight).fold(0, u64::saturating_add);
    Ok(Lines { scope, is_java, method_self, method_total, lines, class_lines: of(Part::RestOfClass) })
}
