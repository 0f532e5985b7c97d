//! Walks a call tree block by block.
//!
//! A block is a set of call tree nodes with one method. Stepping each to its children, or to its parent,
//! and grouping by method gives the next blocks. Narrow ones are not stepped, so the work follows the
//! size of the picture and not of the profile.

use hashbrown::HashMap;
use jetlag_profile::{Id, MethodId};

use crate::base::{Analyzer, Node, Weights};
use crate::request::Direction;
use crate::views::FlameBlocks;

/// A call tree node, and the weight that passes through it.
pub(super) type Member = (Node, u64);

pub(super) fn weight_of(members: &[Member]) -> u64 {
    members.iter().map(|(_, weight)| weight).sum()
}

pub(super) struct Block {
    pub method: MethodId,
    pub members: Vec<Member>,
}

enum Pending {
    Block(Block),
    Narrow { weight: u64, blocks: u32 },
}

pub(super) struct Graph<'a> {
    pub analyzer: &'a Analyzer,
    pub weights: &'a Weights,
    pub direction: Direction,
}

impl Graph<'_> {
    pub fn base(&self, method_name: Option<&str>) -> Vec<Member> {
        let Some(name) = method_name else {
            return match self.direction {
                Direction::Callees => self.step(&[(Node::ROOT, 0)]),
                Direction::Callers => self.weights.leaves(),
            };
        };
        let method = self.analyzer.methods().find(|(_, other)| *other == name).map(|(method, _)| method);
        let mut outermost: Vec<Member> = Vec::new();
        // Only a recursive method's outermost call, so that no sample counts twice.
        self.weights.walk(Node::ROOT, |node| {
            let is_call = Some(self.weights.tree.method(node)) == method;
            outermost.extend(is_call.then(|| (node, self.weights.total(node))));
            !is_call
        });
        outermost
    }

    pub fn step(&self, members: &[Member]) -> Vec<Member> {
        let tree = &self.weights.tree;
        match self.direction {
            Direction::Callees => {
                let children = members.iter().flat_map(|(node, _)| tree.children(*node));
                children
                    .map(|child| (child, self.weights.total(child)))
                    .filter(|(_, weight)| *weight > 0)
                    .collect()
            }
            Direction::Callers => {
                let parents = members.iter().map(|(node, weight)| (tree.parent(*node), *weight));
                parents.filter(|(parent, _)| *parent != Node::ROOT).collect()
            }
        }
    }

    /// Groups by method, in no order.
    pub fn blocks(&self, members: Vec<Member>) -> Vec<Block> {
        let method_of = |(node, _): &Member| self.weights.tree.method(*node);
        match members.first().map(method_of) {
            Some(method) if members.iter().all(|member| method_of(member) == method) => {
                vec![Block { method, members }]
            }
            _ => {
                let mut groups: HashMap<MethodId, Vec<Member>> = HashMap::new();
                members.iter().for_each(|member| groups.entry(method_of(member)).or_default().push(*member));
                groups.into_iter().map(|(method, members)| Block { method, members }).collect()
            }
        }
    }

    /// `members` are the last block of `path`, or the base when there is none. None past `max_blocks`.
    pub fn draw(
        &self,
        path: &[MethodId],
        members: &[Member],
        narrowest: u64,
        max_blocks: usize,
    ) -> Option<Drawing> {
        let mut drawing = Drawing::default();
        let mut pending: Vec<(Pending, u32)> = Vec::new();
        match path.split_last() {
            None => self.queue(&mut pending, members.to_vec(), 0, narrowest),
            Some((last, outer)) => {
                for (depth, method) in (0..).zip(outer) {
                    drawing.add(
                        Some(*method),
                        depth,
                        Sizes { total: weight_of(members), ..Sizes::default() },
                    );
                }
                pending.push((
                    Pending::Block(Block { method: *last, members: members.to_vec() }),
                    outer.len() as u32,
                ));
            }
        }
        while let Some((next, depth)) = pending.pop() {
            match next {
                Pending::Narrow { weight: total, blocks: merged } => {
                    drawing.add(None, depth, Sizes { total, merged, ..Sizes::default() })
                }
                Pending::Block(block) => {
                    let (total, beyond) = (weight_of(&block.members), self.step(&block.members));
                    let own = total - weight_of(&beyond);
                    let has_leaves = if self.direction == Direction::Callees { own > 0 } else { depth == 0 };
                    let leaves = block.members.iter().take_while(|_| has_leaves);
                    let inlined = leaves.filter_map(|(node, _)| self.weights.inlined.get(node)).sum();
                    drawing.add(Some(block.method), depth, Sizes { total, own, inlined, merged: 0 });
                    self.queue(&mut pending, beyond, depth + 1, narrowest);
                }
            }
            if drawing.blocks.depth.len() > path.len() + max_blocks {
                return None;
            }
        }
        Some(drawing)
    }

    /// Pushes siblings so that they pop by name, with the narrow ones last.
    fn queue(&self, pending: &mut Vec<(Pending, u32)>, members: Vec<Member>, depth: u32, narrowest: u64) {
        let (mut wide, narrow): (Vec<Block>, Vec<Block>) =
            self.blocks(members).into_iter().partition(|block| weight_of(&block.members) >= narrowest);
        if !narrow.is_empty() {
            let weight = narrow.iter().map(|block| weight_of(&block.members)).sum();
            pending.push((Pending::Narrow { weight, blocks: narrow.len() as u32 }, depth));
        }
        wide.sort_unstable_by_key(|block| std::cmp::Reverse(self.analyzer.method_name(block.method)));
        pending.extend(wide.into_iter().map(|block| (Pending::Block(block), depth)));
    }

    /// The weight of the stacks with a matching method at `members` or beyond.
    pub fn matched(&self, members: &[Member], matches: &[bool]) -> u64 {
        let tree = &self.weights.tree;
        if self.direction == Direction::Callers {
            let has_match = tree.inherit(false, |outer, method| outer || matches[method.index()]);
            return members
                .iter()
                .filter(|(node, _)| has_match[node.index()])
                .map(|(_, weight)| weight)
                .sum();
        }
        let mut matched = 0;
        let mut visit = |node: Node| {
            let is_match = matches[tree.method(node).index()];
            matched += if is_match { self.weights.total(node) } else { 0 };
            !is_match
        };
        for (node, _) in members {
            if visit(*node) {
                self.weights.walk(*node, &mut visit);
            }
        }
        matched
    }
}

#[derive(Default)]
pub(super) struct Drawing {
    /// None stands for the narrow frames.
    pub methods: Vec<Option<MethodId>>,
    positions: HashMap<Option<MethodId>, u32>,
    pub blocks: FlameBlocks,
}

impl Drawing {
    fn add(&mut self, method: Option<MethodId>, depth: u32, sizes: Sizes) {
        let position = *self.positions.entry(method).or_insert_with(|| {
            self.methods.push(method);
            self.methods.len() as u32 - 1
        });
        self.blocks.push(position, depth, sizes);
    }
}

#[derive(Default)]
pub(crate) struct Sizes {
    pub total: u64,
    pub own: u64,
    pub inlined: u64,
    pub merged: u32,
}

impl FlameBlocks {
    pub(crate) fn push(&mut self, method: u32, depth: u32, sizes: Sizes) {
        self.method.push(method);
        self.depth.push(depth);
        self.total.push(sizes.total);
        self.self_weight.push(sizes.own);
        self.inlined_self.push(sizes.inlined);
        self.merged.push(sizes.merged);
    }
}
