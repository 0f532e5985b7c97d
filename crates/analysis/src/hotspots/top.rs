//! The table of methods, classes or packages.

use std::cmp::Ordering;

use hashbrown::HashMap;
use jetlag_profile::{Detail, Id, Kind, Query, Track};

use crate::base::{Analyzer, Categories, Needs, Node, Selected, View, Weights, group_name, samples_query};
use crate::format;
use crate::request::{Grouping, RequestError, Selection, TopOptions, TopOrder};
use crate::views::{Category, CpuSource, EvidenceStatus, Figures, Interval, Intervals, Scope, Top, TopRow};

/// What [`top`] needs of a profile.
pub fn top_query(kind: Kind) -> Query {
    let mut query = samples_query(kind, Detail::Methods);
    query.tracks.extend((kind == Kind::Wall).then_some(Track::Kind(Kind::Cpu)));
    query
}

pub const TOP: View<TopOptions, Top> =
    View { name: "top", compute: top, needs: |selection, _| Needs::totals(top_query(selection.kind)) };

pub fn top(analyzer: &Analyzer, selection: &Selection, options: &TopOptions) -> Result<Top, RequestError> {
    let selected = Selected::new(analyzer, Track::Kind(selection.kind), selection)?;
    let (weights, scope) =
        Weights::new(analyzer, selection, &selected, selection.kind, options.focus.as_deref());
    let categories = Categories::new(analyzer, selection);
    let mut view = table(analyzer, &categories, &weights, scope, options);
    if selection.kind == Kind::Wall && !view.rows.is_empty() {
        add_cpu(analyzer, selection, &selected, &categories, options, &mut view)?;
    }
    sort_and_limit(&mut view.rows, options);
    Ok(view)
}

/// Every row, in no order.
pub(crate) fn table(
    analyzer: &Analyzer,
    categories: &Categories,
    weights: &Weights,
    scope: Scope,
    options: &TopOptions,
) -> Top {
    let groups = Groups::new(analyzer, categories, options.group);
    let figures = groups.figures(categories, weights);
    let has_stacks =
        scope.evidence.as_ref().is_none_or(|evidence| evidence.status != EvidenceStatus::MissingStackFrames);
    let mut inlined = vec![0u64; figures.len()];
    for (node, weight) in &weights.inlined {
        let sum = &mut inlined[groups.by_method[weights.tree.method(*node).index()]];
        *sum = sum.saturating_add(*weight);
    }
    let focused = weights.total(Node::ROOT);
    let samples = scope.effective_samples.map(|samples| samples * format::share(focused, scope.total));
    let intervals = |figures: &Figures, samples: f64| {
        let of = |weight: u64| Interval::of(format::share(weight, focused), samples);
        Intervals {
            self_weight: of(figures.self_weight),
            total: of(figures.total),
            app_self: of(figures.app_self),
        }
    };
    let rows = groups.rows.iter().zip(&figures).zip(inlined).filter(|(((_, category), figures), _)| {
        has_stacks && figures.total > 0 && (!options.application_only || *category == Category::Application)
    });
    let rows: Vec<TopRow> = rows
        .map(|(((name, category), figures), inlined_self)| TopRow {
            name: (*name).to_owned(),
            category: *category,
            figures: *figures,
            inlined_self,
            intervals: samples.map(|samples| intervals(figures, samples)),
            cpu: None,
        })
        .collect();
    let outside_application = focused - figures.iter().map(|figures| figures.app_self).sum::<u64>();
    Top { scope, row_count: rows.len() as u64, rows, outside_application, focused, cpu_source: None }
}

/// Heaviest first, and then by name.
pub(crate) fn compare_rows(sort: TopOrder, one: &TopRow, other: &TopRow) -> Ordering {
    let key = |row: &TopRow| {
        let Figures { self_weight, total, app_self } = row.figures;
        match sort {
            TopOrder::AppSelf => (app_self, self_weight, total),
            TopOrder::SelfWeight => (self_weight, app_self, total),
            TopOrder::Total => (total, app_self, self_weight),
            TopOrder::Cpu => row.cpu.map_or((0, 0, 0), |cpu| (cpu.total, cpu.app_self, total)),
            TopOrder::Name => (0, 0, 0),
        }
    };
    key(other).cmp(&key(one)).then_with(|| one.name.cmp(&other.name))
}

pub(crate) fn sort_and_limit(rows: &mut Vec<TopRow>, options: &TopOptions) {
    let order = |one: &TopRow, other: &TopRow| compare_rows(options.sort, one, other);
    rows.sort_unstable_by(|one, other| if options.reverse { order(other, one) } else { order(one, other) });
    rows.truncate(options.limit.unwrap_or(usize::MAX));
}

/// Sets each method's CPU time beside its wall time.
fn add_cpu(
    analyzer: &Analyzer,
    selection: &Selection,
    wall: &Selected,
    categories: &Categories,
    options: &TopOptions,
    view: &mut Top,
) -> Result<(), RequestError> {
    let mut selected = Selected::new(analyzer, Track::Kind(Kind::Cpu), selection)?;
    let estimated = !selected.sources().any(|source| source.saw_events);
    if estimated {
        selected = wall.clone();
        selected.only_running = true;
    }
    let kind = if estimated { Kind::Wall } else { Kind::Cpu };
    let (weights, scope) = Weights::new(analyzer, selection, &selected, kind, options.focus.as_deref());
    let groups = Groups::new(analyzer, categories, options.group);
    let names = groups.rows.iter().map(|(name, _)| *name);
    let figures: HashMap<&str, Figures> = names.zip(groups.figures(categories, &weights)).collect();
    for row in &mut view.rows {
        row.cpu = figures.get(row.name.as_str()).copied();
    }
    view.cpu_source = scope.source.map(|source| CpuSource { source, unit: scope.unit, estimated });
    Ok(())
}

struct Groups<'a> {
    rows: Vec<(&'a str, Category)>,
    by_method: Vec<usize>,
}

impl<'a> Groups<'a> {
    fn new(analyzer: &'a Analyzer, categories: &Categories, grouping: Grouping) -> Self {
        let mut positions: HashMap<&str, usize> = HashMap::new();
        let mut rows: Vec<(&str, Category)> = Vec::new();
        let by_method = analyzer.methods().map(|(method, _)| {
            let name = group_name(analyzer, method, grouping);
            let position = *positions.entry(name).or_insert(rows.len());
            rows.resize(rows.len().max(position + 1), (name, Category::Marker));
            rows[position].1 = rows[position].1.min(categories.of(method));
            position
        });
        Self { by_method: by_method.collect(), rows }
    }

    fn figures(&self, categories: &Categories, weights: &Weights) -> Vec<Figures> {
        let mut figures = vec![Figures::default(); self.rows.len()];
        // Where each group's last counted subtree ends. A node before that is recursion.
        let mut counted_until = vec![Node::ROOT; self.rows.len()];
        // The application's frames on the current path: each one's group, and where its subtree ends.
        let mut application: Vec<(usize, Node)> = Vec::new();
        weights.walk(Node::ROOT, |node| {
            let (method, end, own) =
                (weights.tree.method(node), weights.tree.subtree(node).end, weights.own(node));
            let group = self.by_method[method.index()];
            figures[group].self_weight += own;
            if node >= counted_until[group] {
                figures[group].total += weights.total(node);
                counted_until[group] = end;
            }
            while application.pop_if(|(_, until)| node >= *until).is_some() {}
            if categories.of(method) == Category::Application {
                application.push((group, end));
            }
            if let Some((innermost, _)) = application.last() {
                figures[*innermost].app_self += own;
            }
            true
        });
        figures
    }
}
