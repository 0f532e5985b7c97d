//! The mass of a method with its callees.

use hashbrown::HashMap;
use jetlag_profile::Id;

use super::estimate::Mass;
use super::measured::Measured;
use super::noise::Noise;
use crate::base::Node;

/// The nodes at which one side's stacks end, in order, and the mass before each.
struct Leaves {
    nodes: Vec<Node>,
    sums: Vec<Mass>,
}

pub struct Subtrees<'a> {
    sides: &'a [Measured<'a>; 2],
    leaves: [Leaves; 2],
}

impl<'a> Subtrees<'a> {
    /// Divides each method's mass among its stacks.
    pub fn of(noise: &Noise<'a>) -> Self {
        let scales = [1.0, noise.scale()];
        let leaves = [0, 1].map(|index| {
            let side = &noise.sides[index];
            let (owner, mut parts) = (noise.owner.by_node(side), HashMap::new());
            let (mut nodes, mut sum, mut sums) = (Vec::new(), Mass::default(), vec![Mass::default()]);
            for (node, weight) in side.weights.leaves() {
                let method = owner(node);
                let whole: &Mass = parts
                    .entry(method.index())
                    .or_insert_with(|| noise.own(side.analyzer.method_name(method)));
                let (share, size) = (side.share(weight), whole.shares[0] + whole.shares[1] * scales[1]);
                let mut mass = *whole * (share * scales[index] / size);
                (mass.shares, mass.yardstick) = Default::default();
                mass.shares[index] = share;
                mass.yardstick[index] = whole.yardstick[index] * share / whole.shares[index];
                sum = sum + mass;
                nodes.push(node);
                sums.push(sum);
            }
            Leaves { nodes, sums }
        });
        Self { sides: noise.sides, leaves }
    }

    /// A node of one side, with its callees.
    pub fn mass(&self, side: usize, node: Node) -> Mass {
        let (Leaves { nodes, sums }, subtree) =
            (&self.leaves[side], self.sides[side].weights.tree.subtree(node));
        let before = |end: Node| sums[nodes.partition_point(|leaf| *leaf < end)];
        before(subtree.end) - before(subtree.start)
    }

    /// Each method with its callees.
    pub fn totals(&self) -> HashMap<&'a str, Mass> {
        let mut totals: HashMap<&str, Mass> = HashMap::new();
        for (side, Measured { analyzer, weights, .. }) in self.sides.iter().enumerate() {
            // For each method, where its last counted subtree ends. A node before that is recursion.
            let mut methods = vec![(Node::ROOT, Mass::default()); analyzer.methods().len()];
            weights.walk(Node::ROOT, |node| {
                let (counted_until, total) = &mut methods[weights.tree.method(node).index()];
                if node >= *counted_until {
                    (*counted_until, *total) =
                        (weights.tree.subtree(node).end, *total + self.mass(side, node));
                }
                true
            });
            for ((_, name), (_, mass)) in
                analyzer.methods().zip(methods).filter(|(_, (end, _))| *end > Node::ROOT)
            {
                let total = totals.entry(name).or_default();
                *total = *total + mass;
            }
        }
        totals
    }
}
