//! One kind's stacks as a view mode shows them: by method, without hidden frames.
//!
//! Nodes lie in depth-first order, so a subtree is a range and every view is a scan. The tree holds no
//! weights, and serves every time range and choice of threads.

use std::ops::Range;

use jetlag_profile::{
    Id, Kind, Marker, MethodId, Origin, RankedBits, StackId, StackInterner, StackTree, Track,
};

use super::{Analyzer, FrameFacts, FrameRule};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Node(u32);

impl Id for Node {
    #[inline]
    fn from_index(index: usize) -> Self {
        Self(index as u32)
    }

    #[inline]
    fn index(self) -> usize {
        self.0 as usize
    }
}

impl Node {
    /// Has no method.
    pub const ROOT: Self = Self(0);

    #[inline]
    pub fn next(self) -> Self {
        Self(self.0 + 1)
    }
}

#[derive(Debug)]
pub(crate) struct CallTree {
    methods: Vec<MethodId>,
    parents: Vec<Node>,
    /// The node after each one's last descendant.
    ends: Vec<Node>,
    sampled_stacks: RankedBits,
    sampled_nodes: Vec<Node>,
}

impl CallTree {
    pub fn build(analyzer: &Analyzer, kind: Kind, rule: FrameRule) -> Self {
        let profile = analyzer.profile();
        let mut words = vec![0u64; profile.stacks.node_count().div_ceil(64)];
        for row in profile.track(Track::Kind(kind)).flat_map(|series| series.samples.iter()) {
            words[row.stack.index() / 64] |= 1 << (row.stack.index() % 64);
        }
        let sampled_stacks = RankedBits::from_words(words);
        let (shown, leaves) = project(analyzer, &sampled_stacks, rule);

        // Subtree sizes give each node its place. Once it is placed, `next` is where its next child goes.
        let count = shown.node_count();
        let mut next = vec![1u32; count];
        for index in (1..count).rev() {
            next[shown.parent(StackId::from_index(index)).index()] += next[index];
        }
        let (mut methods, mut parents) = (vec![MethodId::default(); count], vec![Node::ROOT; count]);
        let (mut ends, mut places) = (vec![Node::from_index(count); count], vec![Node::ROOT; count]);
        next[0] = 1;
        for (index, (parent, method)) in (1..).zip(shown.nodes()) {
            let (place, size) = (Node(next[parent.index()]), next[index]);
            next[parent.index()] += size;
            (next[index], places[index]) = (place.0 + 1, place);
            (methods[place.index()], parents[place.index()]) = (method, places[parent.index()]);
            ends[place.index()] = Node(place.0 + size);
        }
        let sampled_nodes = leaves.iter().map(|leaf| places[leaf.index()]).collect();
        Self { methods, parents, ends, sampled_stacks, sampled_nodes }
    }

    pub fn node_count(&self) -> usize {
        self.methods.len()
    }

    /// Where a sample of this tree's kind ends. That is never the root.
    #[inline]
    pub fn node_of(&self, stack: StackId) -> Node {
        self.sampled_nodes[self.sampled_stacks.rank(stack.index())]
    }

    #[inline]
    pub fn method(&self, node: Node) -> MethodId {
        self.methods[node.index()]
    }

    #[inline]
    pub fn parent(&self, node: Node) -> Node {
        self.parents[node.index()]
    }

    /// `node` and its descendants.
    #[inline]
    pub fn subtree(&self, node: Node) -> Range<Node> {
        node..self.ends[node.index()]
    }

    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> {
        let end = self.subtree(node).end;
        let within = move |child: Node| (child < end).then_some(child);
        std::iter::successors(within(node.next()), move |child| within(self.subtree(*child).end))
    }

    /// From `node` towards the root, without the root.
    pub fn ancestors(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |node| Some(self.parent(*node)))
            .take_while(|node| *node != Node::ROOT)
    }

    /// A value for each node, from its parent's value and its own method.
    pub fn inherit<T: Copy>(&self, root: T, step: impl Fn(T, MethodId) -> T) -> Vec<T> {
        let mut values = Vec::with_capacity(self.node_count());
        values.push(root);
        for (parent, method) in self.parents.iter().zip(&self.methods).skip(1) {
            values.push(step(values[parent.index()], *method));
        }
        values
    }
}

/// The shown frames of the sampled stacks, and each of those stacks' node.
fn project(
    analyzer: &Analyzer,
    sampled: &RankedBits,
    rule: FrameRule,
) -> (StackTree<MethodId>, Vec<StackId>) {
    let (stacks, frames) = (&analyzer.profile().stacks, FrameFacts::by_frame(analyzer));
    let mut words = vec![0u64; stacks.node_count().div_ceil(64)];
    words[0] = 1;
    for node in sampled.iter().map(StackId::from_index) {
        for index in stacks.ancestors(node).map(Id::index) {
            if words[index / 64] >> (index % 64) & 1 == 1 {
                break;
            }
            words[index / 64] |= 1 << (index % 64);
        }
    }
    let used = RankedBits::from_words(words);

    let mut shown = StackInterner::<MethodId>::default();
    let (mut nodes, mut has_java) = (vec![StackId::ROOT; used.count()], vec![false; used.count()]);
    for (rank, stack) in used.iter().map(StackId::from_index).enumerate().skip(1) {
        let (parent, frame) = (used.rank(stacks.parent(stack).index()), frames[stacks.item(stack).index()]);
        nodes[rank] = if rule.shows(frame, has_java[parent]) {
            shown.child(nodes[parent], frame.method)
        } else {
            nodes[parent]
        };
        has_java[rank] = has_java[parent] || frame.origin == Origin::Java;
    }

    let leaves = sampled.iter().map(|index| {
        let mut leaf = nodes[used.rank(index)];
        if !has_java[used.rank(index)] {
            let path: Vec<FrameFacts> =
                stacks.walk(StackId::from_index(index)).map(|frame| frames[frame.index()]).collect();
            let path = path.iter().rev().filter(|frame| rule.shows_without_java(**frame));
            leaf = path.fold(StackId::ROOT, |parent, frame| shown.child(parent, frame.method));
        }
        if leaf == StackId::ROOT { shown.child(leaf, Marker::NoJavaFrames.method()) } else { leaf }
    });
    let leaves = leaves.collect();
    (shown.finish(), leaves)
}
