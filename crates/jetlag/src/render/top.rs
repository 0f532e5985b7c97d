//! `jetlag top`.

use jetlag_analysis::format;
use jetlag_analysis::request::Grouping;
use jetlag_analysis::views::{Interval, Top, TopRow};

use super::table::table;

const GUIDE: &str = "App self is an application method's own work plus what it asked of the JDK and libraries.\n\
                     High Self means the method's own work; high Total with low Self means its callees.";
const MARGINS: &str =
    "± is how far chance may have moved a percentage. `jetlag fidelity` says what else may have.";
const INLINED: &str =
    "≈ marks self time in inlined frames, which may be a neighbour's. --fold-inlined removes the doubt.";

pub fn top(view: &Top, grouping: Grouping) -> String {
    if let Some(evidence) = &view.scope.evidence {
        return super::evidence(evidence);
    }
    let cells = |(amount, interval, inlined): (u64, Option<Interval>, u64)| {
        if amount == 0 {
            return ["-".to_owned(), String::new()];
        }
        let share = format::share(amount, view.scope.total);
        let margin = interval.map(|interval| format!(" {:5}", format::margin(interval.margin(share))));
        let mark = if inlined > 0 { "≈" } else { "" };
        [
            format!("{mark}{}", format::weight(amount, view.scope.unit)),
            format::percent(share) + &margin.unwrap_or_default(),
        ]
    };
    let guide = [
        Some(GUIDE),
        view.scope.effective_samples.map(|_| MARGINS),
        view.rows.iter().any(|row| row.inlined_self > 0).then_some(INLINED),
    ];
    let row = |row: &TopRow| {
        let TopRow { figures, intervals, inlined_self, .. } = *row;
        let figures = [
            (figures.app_self, intervals.map(|each| each.app_self), inlined_self),
            (figures.self_weight, intervals.map(|each| each.self_weight), inlined_self),
            (figures.total, intervals.map(|each| each.total), 0),
        ];
        let mut cells = figures.map(cells).concat();
        cells.extend(
            view.cpu_source
                .as_ref()
                .map(|source| format::weight(row.cpu.map_or(0, |cpu| cpu.total), source.unit)),
        );
        cells.push(row.name.clone());
        cells
    };
    let mut header = vec!["App self", "", "Self", "", "Total", ""];
    header.extend(
        view.cpu_source.as_ref().map(|source| if source.estimated { "Running" } else { "Total CPU" }),
    );
    header.push(match grouping {
        Grouping::Method => "Method",
        Grouping::Class => "Class",
        Grouping::Package => "Package",
    });
    super::paragraphs([
        super::scope(&view.scope),
        table(&header, header.len() - 1, view.rows.iter().map(row)),
        super::omitted(view.rows.len(), view.row_count, "rows"),
        guide.into_iter().flatten().collect::<Vec<&str>>().join("\n"),
        super::notes(&view.scope.notes),
    ])
}
