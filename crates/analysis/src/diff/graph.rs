//! The differential flame graph: both sides' call trees, laid over each other by name.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::estimate::Mass;
use super::measured::Measured;
use super::noise::Noise;
use super::subtrees::Subtrees;
use crate::base::Node;
use crate::base::focus::{self, MethodKey};
use crate::hotspots::flame::{Sizes, describe};
use crate::request::{DiffOptions, Normalisation};
use crate::views::{DiffGraph, Flame};

/// The width of the heavier side.
const WIDTH: f64 = 1e12;
/// Past this, blocks are drawn without their callees.
const MAX_BLOCKS: usize = 100_000;

/// One path, where each side has it.
type Nodes = [Option<Node>; 2];

struct Block<'a> {
    /// Empty for the narrow ones.
    name: &'a str,
    nodes: Nodes,
    weights: [u64; 2],
    mass: Mass,
    merged: u32,
}

fn callees<'a>(
    sides: &[Measured<'a>; 2],
    subtrees: &Subtrees,
    nodes: Nodes,
) -> impl Iterator<Item = Block<'a>> + use<'a> {
    let mut blocks: BTreeMap<&str, Block> = BTreeMap::new();
    for (side, Measured { analyzer, weights, .. }) in sides.iter().enumerate() {
        let children = nodes[side].into_iter().flat_map(|node| weights.tree.children(node));
        for child in children.filter(|child| weights.total(*child) > 0) {
            let name = analyzer.method_name(weights.tree.method(child));
            let block = blocks.entry(name).or_insert(Block {
                name,
                nodes: [None; 2],
                weights: [0; 2],
                mass: Mass::default(),
                merged: 0,
            });
            (block.nodes[side], block.weights[side]) = (Some(child), weights.total(child));
            block.mass = block.mass + subtrees.mass(side, child);
        }
    }
    blocks.into_values()
}

struct Drawing<'a, 'noise> {
    sides: &'a [Measured<'a>; 2],
    noise: &'noise Noise<'a>,
    by: Normalisation,
    positions: HashMap<&'a str, u32>,
    graph: DiffGraph,
}

impl<'a> Drawing<'a, '_> {
    fn width(&self, weights: [u64; 2]) -> u64 {
        let wholes = self.sides.each_ref().map(|side| side.whole(self.by));
        let part =
            |side: usize| self.sides[side].share(weights[side]) * wholes[side] / wholes[0].max(wholes[1]);
        (part(0) * WIDTH) as u64 + (part(1) * WIDTH) as u64
    }

    fn add(&mut self, block: &Block<'a>, depth: u32, total: u64) {
        let DiffGraph { flame, differences } = &mut self.graph;
        let position = *self.positions.entry(block.name).or_insert_with(|| {
            let (side, node) =
                if block.nodes[1].is_some() { (1, block.nodes[1]) } else { (0, block.nodes[0]) };
            let Measured { analyzer, categories, weights, .. } = &self.sides[side];
            flame.methods.push(describe(
                analyzer,
                categories,
                node.map(|node| weights.tree.method(node)),
                None,
            ));
            flame.methods.len() as u32 - 1
        });
        flame.blocks.push(position, depth, Sizes { total, merged: block.merged, ..Sizes::default() });
        differences.push(self.noise.difference(block.weights, self.noise.estimate(&block.mass)));
    }
}

pub fn draw(noise: &Noise, subtrees: &Subtrees, options: &DiffOptions) -> DiffGraph {
    let sides = noise.sides;
    let (methods, root, missing, focus, focus_missing, blocks, matched) = Default::default();
    let flame = Flame {
        scope: sides[1].side.scope.clone(),
        methods,
        root,
        missing,
        focus,
        focus_missing,
        blocks,
        matched,
    };
    let graph = DiffGraph { flame, differences: Vec::new() };
    let mut drawing = Drawing { sides, noise, by: options.normalise, positions: HashMap::new(), graph };
    let mut width = drawing.width(sides.each_ref().map(|measured| measured.side.scope.total));
    drawing.graph.flame.root = width;

    let (mut path, mut nodes): (Vec<Block>, Nodes) = (Vec::new(), [Some(Node::ROOT); 2]);
    for key in focus::parse(options.focus.as_deref()) {
        let Some(block) =
            callees(sides, subtrees, nodes).find(|block| Some(MethodKey::named(block.name)) == key)
        else {
            drawing.graph.flame.focus_missing = true;
            return drawing.graph;
        };
        (nodes, width) = (block.nodes, drawing.width(block.weights));
        path.push(block);
    }
    (0..).zip(&path).for_each(|(depth, block)| drawing.add(block, depth, width));
    drawing.graph.flame.focus = drawing.graph.flame.blocks.method.clone();

    let narrowest = width / u64::from(options.resolution.unwrap_or(2_000).max(1));
    let (mut pending, mut depth): (Vec<(Block, u32)>, u32) = (Vec::new(), path.len() as u32);
    loop {
        let (wide, narrow): (Vec<Block>, Vec<Block>) =
            callees(sides, subtrees, nodes).partition(|block| drawing.width(block.weights) >= narrowest);
        if let merged @ 1.. = narrow.len() as u32 {
            let weights = [0, 1].map(|side| narrow.iter().map(|block| block.weights[side]).sum());
            let mass = narrow.iter().map(|block| block.mass).sum();
            pending.push((Block { name: "", nodes: [None; 2], weights, mass, merged }, depth));
        }
        pending.extend(wide.into_iter().rev().map(|block| (block, depth)));
        let Some((block, own_depth)) = pending.pop() else { return drawing.graph };
        drawing.add(&block, own_depth, drawing.width(block.weights));
        let has_room = drawing.graph.differences.len() < MAX_BLOCKS;
        (nodes, depth) = (if has_room { block.nodes } else { [None; 2] }, own_depth + 1);
    }
}
