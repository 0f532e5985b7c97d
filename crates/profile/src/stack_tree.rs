//! Stacks as a prefix tree, so that a sample holds its stack as one integer.
//!
//! A new stack leaves the known ones once and then runs straight to its leaf. Its nodes are appended side
//! by side, so nine nodes in ten follow their parent directly. Only the others, the branches, store a
//! parent or enter a hash table. That halves the memory and avoids most cache misses.

use std::hash::Hash;

use hashbrown::HashMap;

use crate::ids::{Id, StackId};
use crate::ranked_bits::RankedBits;

/// A parent's id is always lower than its child's.
#[derive(Clone, Debug)]
pub struct StackTree<T> {
    items: Vec<T>,
    branches: RankedBits,
    branch_parents: Vec<StackId>,
}

impl<T: Copy + Default> Default for StackTree<T> {
    fn default() -> Self {
        Self { items: vec![T::default()], branches: RankedBits::default(), branch_parents: Vec::new() }
    }
}

impl<T: Copy> StackTree<T> {
    /// The root counts as a node.
    pub fn node_count(&self) -> usize {
        self.items.len()
    }

    /// The leaf of `stack`, which is not the root.
    #[inline]
    pub fn item(&self, stack: StackId) -> T {
        self.items[stack.index()]
    }

    /// `stack`, which is not the root, without its leaf.
    #[inline]
    pub fn parent(&self, stack: StackId) -> StackId {
        if self.branches.contains(stack.index()) {
            self.branch_parents[self.branches.rank(stack.index())]
        } else {
            StackId::from_index(stack.index() - 1)
        }
    }

    /// `stack` and its ancestors, without the root.
    #[inline]
    pub fn ancestors(&self, stack: StackId) -> impl Iterator<Item = StackId> {
        let unless_root = |stack: StackId| (stack != StackId::ROOT).then_some(stack);
        std::iter::successors(unless_root(stack), move |stack| unless_root(self.parent(*stack)))
    }

    /// From the leaf to the root.
    #[inline]
    pub fn walk(&self, stack: StackId) -> impl Iterator<Item = T> {
        self.ancestors(stack).map(|node| self.item(node))
    }

    /// Adds a child without looking for an equal one.
    #[inline]
    pub fn push(&mut self, parent: StackId, item: T) -> StackId {
        if parent.index() + 1 != self.items.len() {
            self.branches.push(self.items.len());
            self.branch_parents.push(parent);
        }
        self.items.push(item);
        StackId::from_index(self.items.len() - 1)
    }

    /// Adds a child, its child and so on, without looking for equal ones. Returns their ids.
    #[inline]
    pub fn extend<I: Iterator<Item = T>>(
        &mut self,
        parent: StackId,
        mut items: I,
    ) -> impl Iterator<Item = StackId> + use<T, I> {
        let first = self.items.len();
        if let Some(item) = items.next() {
            self.push(parent, item);
            self.items.extend(items);
        }
        (first..self.items.len()).map(StackId::from_index)
    }

    /// Every node but the root, in order, as its parent and its item.
    #[inline]
    pub fn nodes(&self) -> impl Iterator<Item = (StackId, T)> {
        let mut branch_parents = self.branch_parents.iter();
        self.items.iter().enumerate().skip(1).map(move |(index, item)| {
            let branch_parent = if self.branches.contains(index) { branch_parents.next() } else { None };
            (branch_parent.copied().unwrap_or(StackId::from_index(index - 1)), *item)
        })
    }
}

/// Builds a [`StackTree`] in which equal stacks are one node.
#[derive(Debug, Default)]
pub struct StackInterner<T: Copy + Default> {
    tree: StackTree<T>,
    branches: HashMap<(StackId, T), StackId>,
}

impl<T: Copy + Default + Eq + Hash> StackInterner<T> {
    #[inline]
    pub fn child(&mut self, parent: StackId, item: T) -> StackId {
        let next = parent.index() + 1;
        match self.tree.items.get(next) {
            None => self.tree.push(parent, item),
            Some(first) if *first == item && !self.tree.branches.contains(next) => StackId::from_index(next),
            Some(_) => *self.branches.entry((parent, item)).or_insert_with(|| self.tree.push(parent, item)),
        }
    }

    pub fn tree(&self) -> &StackTree<T> {
        &self.tree
    }

    pub fn finish(self) -> StackTree<T> {
        self.tree
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn stacks_read_back_and_equal_ones_share_an_id(
            stacks in prop::collection::vec(prop::collection::vec(0..3u8, 0..12), 0..80),
        ) {
            let mut interner = StackInterner::default();
            let mut intern = |stack: &Vec<u8>| stack.iter().fold(StackId::ROOT, |parent, item| interner.child(parent, *item));
            let ids: Vec<StackId> = stacks.iter().map(&mut intern).collect();
            prop_assert_eq!(&ids, &stacks.iter().map(&mut intern).collect::<Vec<StackId>>());
            let tree = interner.finish();
            for (stack, id) in stacks.iter().zip(&ids) {
                prop_assert!(tree.walk(*id).eq(stack.iter().rev().copied()));
            }
            for ((parent, item), node) in tree.nodes().zip((1..).map(StackId::from_index)) {
                prop_assert_eq!((parent, item), (tree.parent(node), tree.item(node)));
            }
        }
    }
}
