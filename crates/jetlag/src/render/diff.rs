//! `jetlag diff`.

use jetlag_analysis::format::{self, inert, percent};
use jetlag_analysis::request::{Normalisation, TopOrder};
use jetlag_analysis::views::{Diff, DiffRow, DiffSide, Difference, Gate};

use super::table::table;

pub fn diff(view: &Diff, sort: TopOrder) -> String {
    let (heading, figure): (&str, fn(&DiffRow) -> _) = match sort {
        TopOrder::SelfWeight => ("Self", |row| row.self_weight),
        TopOrder::Total => ("Total", |row| row.total),
        _ => ("App self", |row| row.app_self),
    };
    let row = |row: &DiffRow| {
        let figure = figure(row);
        let remark = match (row.total.before, row.total.after) {
            _ if !figure.significant => "noise".to_owned(),
            (0.0, _) => "new".to_owned(),
            (_, 0.0) => "gone".to_owned(),
            _ => trend(figure),
        };
        vec![
            value(view, figure.before),
            value(view, figure.after),
            change(view, figure),
            format!("±{}", size(view, figure.noise)),
            remark,
            row.name.clone(),
        ]
    };
    let rows: Vec<&DiffRow> =
        view.rows.iter().filter(|row| figure(row).before + figure(row).after > 0.0).collect();
    let guide = match view.normalise {
        Normalisation::Share => {
            "as a share of each side. A change is measured against the methods that did not change,\nin percentage \
             points of Before"
        }
        Normalisation::Time => "for each second of one JVM",
    };
    super::paragraphs([
        side("Before", &view.before),
        side("After", &view.after),
        view.whole.as_ref().map(|whole| whole.summary.clone()).unwrap_or_default(),
        table(&["Before", "After", "Change", "Noise", "", "Method"], 4, rows.iter().copied().map(row)),
        if rows.len() == view.rows.len() { super::omitted(rows.len(), view.row_count, "rows") } else { String::new() },
        match rows.len() {
            0 => "No stack has an application frame. Name its packages with --app, or compare all code with --sort self.".to_owned(),
            _ => format!("{heading}, {guide}. Noise is how far two runs of one program may differ."),
        },
        view.gate.as_ref().map(|each| gate(view, each)).unwrap_or_default(),
    ])
}

fn side(name: &str, side: &DiffSide) -> String {
    let runs = if side.runs > 1 { format!(", {}", format::counted(side.runs, "run")) } else { String::new() };
    format!("{name}{runs}. {}", super::scope(&side.scope))
}

fn value(view: &Diff, value: f64) -> String {
    match view.normalise {
        Normalisation::Share => percent(value),
        Normalisation::Time => format!("{}/s", format::weight(value.round() as u64, view.after.scope.unit)),
    }
}

/// Shares differ by percentage points.
fn size(view: &Diff, size: f64) -> String {
    if view.normalise == Normalisation::Share { format!("{:.1}", size * 100.0) } else { value(view, size) }
}

fn change(view: &Diff, Difference { change, .. }: Difference) -> String {
    format!("{}{}", if change < 0.0 { "-" } else { "+" }, size(view, change.abs()))
}

/// Such as `25% more`.
fn trend(Difference { before, change, .. }: Difference) -> String {
    let word = if change > 0.0 { "more" } else { "less" };
    if before > 0.0 { format!("{:.0}% {word}", change.abs() / before * 100.0) } else { word.to_owned() }
}

fn gate(view: &Diff, gate: &Gate) -> String {
    let limit = format!("by more than {} points of Before, beyond noise", gate.fail_above);
    if !gate.failed {
        let blind = gate.blind_below.map(|points| {
            format!(
                "\nNoise could hide a rise of up to {points} points. Record for longer, or give more runs."
            )
        });
        return format!("Passed: no application method rose {limit}.{}", blind.unwrap_or_default());
    }
    let lines = gate.regressions.iter().map(|each| {
        let (figure, callees) = (each.difference, if each.is_total { ", with its callees" } else { "" });
        let [before, after] = [figure.before, figure.after].map(|amount| value(view, amount));
        let (name, change, trend) = (inert(&each.name), change(view, figure), trend(figure));
        format!("\n  {name}{callees}: {before} to {after} ({change}, {trend})")
    });
    format!("Failed: these methods rose {limit}.{}", String::from_iter(lines))
}
