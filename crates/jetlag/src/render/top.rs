//! `jetlag top`.

use jetlag_analysis::format;
use jetlag_analysis::request::Grouping;
use jetlag_analysis::views::{Top, TopRow};

use super::table::table;

const GUIDE: &str = "App self is an application method's own work plus what it asked of the JDK and libraries.\n\
                     High Self means the method's own work; high Total with low Self means its callees.";

pub fn top(view: &Top, grouping: Grouping) -> String {
    if let Some(evidence) = &view.scope.evidence {
        return super::evidence(evidence);
    }
    let cells = |amount: u64| match amount {
        0 => ["-".to_owned(), String::new()],
        _ => [
            format::weight(amount, view.scope.unit),
            format::percent(format::share(amount, view.scope.total)),
        ],
    };
    let row = |row: &TopRow| {
        let mut cells =
            [row.figures.app_self, row.figures.self_weight, row.figures.total].map(cells).concat();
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
        GUIDE.to_owned(),
        super::notes(&view.scope.notes),
    ])
}
