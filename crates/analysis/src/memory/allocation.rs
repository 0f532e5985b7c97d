//! Where objects were created: a summary, and the heaviest paths, frames and classes.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;
use jetlag_profile::{Id, Kind, MethodId, Query, StringId, Track};

use crate::base::{Analyzer, CallTree, Categories, Needs, Node, Selected, Tally, View, Weights, focus};
use crate::hotspots::subjects::SubjectTallies;
use crate::hotspots::top;
use crate::memory::insights;
use crate::request::{ListOptions, RequestError, Selection, TopOptions, TopOrder};
use crate::views::{Allocation, AllocationPath, Category, Insight, InsightKind};

const DEFAULT_ROWS: usize = 20;

pub const ALLOCATION: View<ListOptions, Allocation> = View {
    name: "allocation",
    compute: allocation,
    needs: |_, _| Needs { is_allocation_summary: true, ..Needs::totals(Query::kinds(&[Kind::Alloc])) },
};

pub fn allocation(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ListOptions,
) -> Result<Allocation, RequestError> {
    let (symbols, limit) = (&analyzer.profile().symbols, options.limit.unwrap_or(DEFAULT_ROWS));
    let selected = Selected::new(analyzer, Track::Kind(Kind::Alloc), selection)?;
    let (weights, scope) = Weights::new(analyzer, selection, &selected, Kind::Alloc, None);
    let (categories, tree) = (Categories::new(analyzer, selection), &*weights.tree);

    let mut leaves = weights.leaves();
    let path_count = leaves.len() as u64;
    leaves.sort_unstable_by_key(|(node, bytes)| (Reverse(*bytes), *node));
    leaves.truncate(limit);

    let (responsible, reasons) = (categories.responsible(tree), reasons_by_node(analyzer, &categories, tree));
    let class_reasons: Vec<Option<InsightKind>> =
        symbols.strings.iter().map(|(_, class)| insights::of_class(class)).collect();
    let mut path_classes: HashMap<Node, Tally<StringId>> =
        leaves.iter().map(|(node, _)| (*node, Tally::default())).collect();
    let mut insight_methods: BTreeMap<InsightKind, Tally<MethodId>> = BTreeMap::new();
    let mut classes = SubjectTallies::default();
    selected.for_each(|row| {
        let node = tree.node_of(row.stack);
        classes.add(row, selected.profile.attributes_of(row), responsible(node));
        if let Some(kind) = stronger(
            reasons[node.index()],
            class_reasons[selected.profile.attributes_of(row).subject.index()],
        ) {
            insight_methods.entry(kind).or_default().add(responsible(node), row.weight);
        }
        if let Some(tally) = path_classes.get_mut(&node) {
            tally.add(selected.profile.attributes_of(row).subject, row.weight);
        }
    });

    let paths = leaves.iter().map(|(node, bytes)| AllocationPath {
        bytes: *bytes,
        frames: tree.ancestors(*node).map(|node| categories.named(tree.method(node))).collect(),
        class: path_classes[node]
            .heaviest()
            .filter(|class| *class != StringId::EMPTY)
            .map(|class| symbols.strings[class].to_string()),
        focus: focus::path_to(analyzer, tree, *node),
    });
    let mut insights: Vec<Insight> =
        insight_methods.iter().map(|(kind, methods)| insight(*kind, methods, &categories)).collect();
    insights.sort_by_key(|insight| Reverse(insight.bytes));

    let by_self = TopOptions { sort: TopOrder::SelfWeight, limit: Some(limit), ..TopOptions::default() };
    let mut frames = top::table(analyzer, &categories, &weights, scope, &by_self);
    frames.rows.retain(|row| row.figures.self_weight > 0);
    let frame_count = frames.rows.len() as u64;
    top::sort_and_limit(&mut frames.rows, &by_self);

    Ok(Allocation {
        bytes_per_second: crate::format::share(frames.scope.total, frames.scope.recorded_ns) * 1e9,
        scope: frames.scope,
        insights,
        paths: paths.collect(),
        path_count,
        frames: frames.rows,
        frame_count,
        classes: classes.rows(&selected, &categories, limit),
        class_count: classes.count(),
    })
}

/// The kinds are declared from the most telling to the least.
fn stronger(one: Option<InsightKind>, other: Option<InsightKind>) -> Option<InsightKind> {
    one.into_iter().chain(other).min()
}

/// What the frames since the innermost application frame say of each node.
fn reasons_by_node(
    analyzer: &Analyzer,
    categories: &Categories,
    tree: &CallTree,
) -> Vec<Option<InsightKind>> {
    let parts = analyzer.methods().map(|(method, _)| analyzer.profile().symbols.java_parts(method));
    let own: Vec<Option<InsightKind>> =
        parts.map(|(class, method)| insights::of_method(class, method)).collect();
    tree.inherit(None, |outer, method| {
        stronger(outer.filter(|_| categories.of(method) != Category::Application), own[method.index()])
    })
}

fn insight(kind: InsightKind, methods: &Tally<MethodId>, categories: &Categories) -> Insight {
    let (title, advice) = insights::describe(kind);
    let method = methods.heaviest().map(|method| categories.named(method));
    Insight { kind, title: title.to_owned(), bytes: methods.total(), method, advice: advice.to_owned() }
}
