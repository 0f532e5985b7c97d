//! The views that a page of its own needs.

use crate::base::Analyzer;
use crate::hotspots::flame::flame;
use crate::hotspots::top::{compare_rows, top};
use crate::request::{
    Direction, ExportOptions, FlameOptions, Grouping, RequestError, Selection, TopOptions, TopOrder,
};
use crate::views::{Report, RowOrders, TableOrders, Top};

/// The graph is searched and focused without a server, so it is drawn far finer than a screen.
const RESOLUTION: u32 = 100_000;

pub fn report(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ExportOptions,
) -> Result<Report, RequestError> {
    let (selection, focus) =
        (&options.weigh(selection), &options.focus.clone().filter(|path| !path.is_empty()));
    let table = |group: Grouping| {
        let mut top =
            top(analyzer, selection, &TopOptions { group, focus: focus.clone(), ..TopOptions::default() })?;
        // The page works them out, and they would be half its size.
        top.rows.iter_mut().for_each(|row| row.intervals = None);
        Ok::<_, RequestError>(top)
    };
    let leaf_first = FlameOptions { direction: Direction::Callers, ..FlameOptions::default() };
    let top_down =
        FlameOptions { focus: focus.clone(), resolution: Some(RESOLUTION), ..FlameOptions::default() };
    let (profile, Selection { thread, thread_name, pool, contains, subject, .. }) =
        (analyzer.profile(), selection);
    // A folder's name says more of the user's machine than a ticket needs.
    let files = profile.provenance.inputs.iter().filter_map(|path| path.rsplit(['/', '\\']).next());
    let mut sources: Vec<String> = profile.recorded_jvms().filter_map(|jvm| jvm.target.clone()).collect();
    if profile.window.is_none() {
        sources.extend(files.map(str::to_owned));
    }
    sources.sort();
    sources.dedup();
    let filters = [
        ("Threads matching", thread.as_slice()),
        ("Thread", thread_name),
        ("Pool", pool),
        ("Stacks with", contains),
        ("Only", subject.as_slice()),
    ];
    let (method, class, package) =
        (table(Grouping::Method)?, table(Grouping::Class)?, table(Grouping::Package)?);
    Ok(Report {
        kinds: crate::views::kinds(),
        sources,
        filters: filters
            .iter()
            .flat_map(|(what, values)| values.iter().map(move |value| format!("{what} {value}")))
            .collect(),
        reading_warnings: profile.provenance.warnings.len() as u64,
        top_down: flame(analyzer, selection, &top_down)?,
        leaf_first: focus.is_none().then(|| flame(analyzer, selection, &leaf_first)).transpose()?,
        orders: TableOrders { method: orders(&method), class: orders(&class), package: orders(&package) },
        method,
        class,
        package,
    })
}

fn orders(Top { rows, .. }: &Top) -> RowOrders {
    let by = |sort: TopOrder| {
        let mut indices: Vec<usize> = (0..rows.len()).collect();
        indices.sort_unstable_by(|one, other| compare_rows(sort, &rows[*one], &rows[*other]));
        indices
    };
    RowOrders {
        app_self: by(TopOrder::AppSelf),
        self_weight: by(TopOrder::SelfWeight),
        total: by(TopOrder::Total),
        cpu: by(TopOrder::Cpu),
        name: by(TopOrder::Name),
    }
}
