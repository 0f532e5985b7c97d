//! A selection's weights, laid on a call tree.

use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashMap;
use jetlag_profile::{Id, Kind, Marker};

use super::{Analyzer, CallTree, Node, Selected, focus, notes};
use crate::format;
use crate::request::Selection;
use crate::views::Scope;

pub(crate) struct Weights {
    pub tree: Arc<CallTree>,
    /// The weight that ends at the nodes before each one, so that a subtree's is a difference.
    before: Vec<u64>,
    /// The part of a node's own weight that was sampled in an inlined frame.
    pub inlined: HashMap<Node, u64>,
}

impl Weights {
    /// The scope describes all of `selected`, and the weights only the stacks that start with `focus`.
    pub fn new(
        analyzer: &Analyzer,
        selection: &Selection,
        selected: &Selected,
        kind: Kind,
        focus: Option<&str>,
    ) -> (Self, Scope) {
        let tree = analyzer.tree(kind, selection);
        let mut before = vec![0u64; tree.node_count() + 1];
        let mut inlined: HashMap<Node, u64> = HashMap::new();
        let mut scope = selected.scope(kind, |row| {
            let node = tree.node_of(row.stack);
            let weight = &mut before[node.next().index()];
            *weight = weight.saturating_add(row.weight);
            if selected.profile.attributes_of(row).is_inlined && !selection.fold_inlined {
                let weight = inlined.entry(node).or_default();
                *weight = weight.saturating_add(row.weight);
            }
        });
        let mut sum = 0u64;
        for weight in &mut before {
            sum = sum.saturating_add(*weight);
            *weight = sum;
        }
        let mut weights = Self { tree, before, inlined };

        for marker in [Marker::Truncated, Marker::FailedWalk, Marker::NoStack] {
            let node =
                weights.tree.children(Node::ROOT).find(|node| weights.tree.method(*node) == marker.method());
            if let weight @ 1.. = node.map_or(0, |node| weights.total(node)) {
                scope.notes.push(notes::for_marker(selected, marker, format::share(weight, scope.total)));
            }
        }
        match focus::find(analyzer, &weights.tree, focus) {
            Some(Node::ROOT) => {}
            found => weights.keep(found.map_or(Node::ROOT..Node::ROOT, |node| weights.tree.subtree(node))),
        }
        (weights, scope)
    }

    fn keep(&mut self, nodes: Range<Node>) {
        let (low, high) = (self.before[nodes.start.index()], self.before[nodes.end.index()]);
        self.before.iter_mut().for_each(|weight| *weight = (*weight).clamp(low, high));
        self.inlined.retain(|node, _| nodes.contains(node));
    }

    #[inline]
    pub fn total(&self, node: Node) -> u64 {
        self.before[self.tree.subtree(node).end.index()] - self.before[node.index()]
    }

    #[inline]
    pub fn own(&self, node: Node) -> u64 {
        self.before[node.next().index()] - self.before[node.index()]
    }

    /// Visits the descendants of `top` that have weight, depth first. `visit` says whether to go deeper.
    #[inline]
    pub fn walk(&self, top: Node, mut visit: impl FnMut(Node) -> bool) {
        let (mut node, end) = (top.next(), self.tree.subtree(top).end);
        while node < end {
            node =
                if self.total(node) > 0 && visit(node) { node.next() } else { self.tree.subtree(node).end };
        }
    }

    /// The nodes at which stacks end, with their weight.
    pub fn leaves(&self) -> Vec<(Node, u64)> {
        let nodes = (1..self.tree.node_count()).map(Node::from_index);
        nodes.map(|node| (node, self.own(node))).filter(|(_, weight)| *weight > 0).collect()
    }
}
