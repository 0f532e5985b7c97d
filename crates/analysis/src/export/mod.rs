//! A selection in the formats that other tools read.

mod collapsed;
mod pprof;
mod report;
mod slices;
mod trace;

use jetlag_profile::{Sample, Track};

pub use self::collapsed::{Collapsed, collapsed};
pub use self::pprof::{Pprof, pprof};
pub use self::report::report;
pub use self::trace::{Trace, trace};
use crate::base::{Analyzer, Selected, Weights};
use crate::request::{ExportOptions, RequestError, Selection};
use crate::views::Scope;

/// Visits the selected rows that the focus keeps.
fn focused_rows(
    analyzer: &Analyzer,
    selection: &Selection,
    focus: Option<&str>,
    mut visit: impl FnMut(&Sample),
) -> Result<Scope, RequestError> {
    let selected = Selected::new(analyzer, Track::Kind(selection.kind), selection)?;
    let (weights, scope) = Weights::new(analyzer, selection, &selected, selection.kind, focus);
    selected.for_each(|row| {
        if focus.is_none() || weights.own(weights.tree.node_of(row.stack)) > 0 {
            visit(row);
        }
    });
    Ok(scope)
}

impl ExportOptions {
    fn weigh(&self, selection: &Selection) -> Selection {
        Selection { counts: self.count, ..selection.clone() }
    }
}
