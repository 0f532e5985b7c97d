//! Collapsed stacks, the text that flame graph tools exchange.

use std::io::{self, Write};

use jetlag_profile::{Id, Track};

use crate::base::{Analyzer, Node, Selected, Weights};
use crate::format;
use crate::request::{ExportOptions, RequestError, Selection};
use crate::views::Scope;

/// Written piece by piece, since the text can be larger than the recording.
pub struct Collapsed {
    pub scope: Scope,
    weights: Weights,
    names: Vec<String>,
}

pub fn collapsed(
    analyzer: &Analyzer,
    selection: &Selection,
    options: &ExportOptions,
) -> Result<Collapsed, RequestError> {
    let selected = Selected::new(analyzer, Track::Kind(selection.kind), &options.weigh(selection))?;
    let (weights, scope) =
        Weights::new(analyzer, selection, &selected, selection.kind, options.focus.as_deref());
    let names = analyzer.methods().map(|(_, name)| format::inert(name).replace(';', ":")).collect();
    Ok(Collapsed { scope, weights, names })
}

impl Collapsed {
    /// A line a stack: its frames from root to leaf joined by `;`, a space, and its weight.
    pub fn write(&self, output: &mut dyn Write) -> io::Result<()> {
        let mut line = String::new();
        // For each frame of `line`: where its subtree ends, and the line's length before it.
        let mut open: Vec<(Node, usize)> = Vec::new();
        let mut outcome = Ok(());
        self.weights.walk(Node::ROOT, |node| {
            while let Some((_, length)) = open.pop_if(|(end, _)| node >= *end) {
                line.truncate(length);
            }
            open.push((self.weights.tree.subtree(node).end, line.len()));
            line.extend([
                if open.len() > 1 { ";" } else { "" },
                &self.names[self.weights.tree.method(node).index()],
            ]);
            if outcome.is_ok() && self.weights.own(node) > 0 {
                outcome = writeln!(output, "{line} {}", self.weights.own(node));
            }
            outcome.is_ok()
        });
        outcome
    }
}
