//! A random part of a `ConcurrentHashMap`, in which the JDK keeps its virtual threads.
//!
//! Every so many of its buckets are read, from a random one on. So each entry has the same chance, and the work does
//! not grow with their number.

use crate::jvm::fields::{Array, Field};
use crate::jvm::jni::{Jni, Object};

/// A table never shrinks, so after a burst it is mostly empty.
const MOST_BUCKETS: usize = 4096;
/// A map that changes meanwhile could otherwise keep us in one bucket.
const LONGEST_BUCKET: usize = 60;

#[derive(Clone, Copy)]
pub enum Part {
    About(usize),
    All,
}

pub struct Entry<'a> {
    pub key: Object<'a>,
    pub node: Object<'a>,
    /// How many entries it stands for.
    pub weight: u64,
}

pub type Visit<'a> = &'a mut dyn FnMut(Jni, Entry);

pub struct Maps<'a> {
    map_of_set: Field<'a>,
    table: Field<'a>,
    base_count: Field<'a>,
    count_cells: Field<'a>,
    cell_count: Field<'a>,
    key: Field<'a>,
    pub value: Field<'a>,
    next: Field<'a>,
    /// Of a bucket that has become a tree.
    first: Field<'a>,
    /// Of a bucket that has moved, while the map grows.
    next_table: Field<'a>,
}

impl<'a> Maps<'a> {
    pub fn new(jni: Jni<'a>) -> Self {
        const NODES: &std::ffi::CStr = c"[Ljava/util/concurrent/ConcurrentHashMap$Node;";
        let [map, view, cell, node, tree, moved] = [
            c"java.util.concurrent.ConcurrentHashMap",
            c"java.util.concurrent.ConcurrentHashMap$CollectionView",
            c"java.util.concurrent.ConcurrentHashMap$CounterCell",
            c"java.util.concurrent.ConcurrentHashMap$Node",
            c"java.util.concurrent.ConcurrentHashMap$TreeBin",
            c"java.util.concurrent.ConcurrentHashMap$ForwardingNode",
        ]
        .map(|name| jni.loaded_class(name));
        Self {
            map_of_set: Field::new(view, c"map", c"Ljava/util/concurrent/ConcurrentHashMap;"),
            table: Field::new(map, c"table", NODES),
            base_count: Field::new(map, c"baseCount", c"J"),
            count_cells: Field::new(
                map,
                c"counterCells",
                c"[Ljava/util/concurrent/ConcurrentHashMap$CounterCell;",
            ),
            cell_count: Field::new(cell, c"value", c"J"),
            key: Field::new(node, c"key", c"Ljava/lang/Object;"),
            value: Field::new(node, c"val", c"Ljava/lang/Object;"),
            next: Field::new(node, c"next", c"Ljava/util/concurrent/ConcurrentHashMap$Node;"),
            first: Field::new(tree, c"first", c"Ljava/util/concurrent/ConcurrentHashMap$TreeNode;"),
            next_table: Field::new(moved, c"nextTable", NODES),
        }
    }

    /// None if it is another kind of set.
    pub fn sample_set(&self, jni: Jni, set: Object, part: Part, visit: Visit) -> Option<()> {
        self.sample(jni, self.map_of_set.object(jni, set)?, part, visit)
    }

    /// None if it is another kind of map.
    pub fn sample(&self, jni: Jni, map: Object, part: Part, visit: Visit) -> Option<()> {
        let size = self.size(jni, map)?;
        if let Some(table) = self.table.array(jni, map).filter(|_| size > 0) {
            let stride = match part {
                Part::About(count) => size.div_ceil(count).max(table.length / MOST_BUCKETS),
                Part::All => 1,
            };
            for index in (fastrand::usize(..stride)..table.length).step_by(stride) {
                self.bucket(jni, table, index, stride as u64, visit);
            }
        }
        Some(())
    }

    fn size(&self, jni: Jni, map: Object) -> Option<usize> {
        let mut size = self.base_count.number(jni, map)?;
        if let Some(cells) = self.count_cells.array(jni, map) {
            for index in 0..cells.length {
                cells.visit(jni, index, |jni, cell| size += self.cell_count.number(jni, cell).unwrap_or(0));
            }
        }
        Some(size.max(0) as usize)
    }

    fn bucket(&self, jni: Jni, table: Array, index: usize, weight: u64, visit: Visit) {
        table.visit(jni, index, |jni, head| {
            if let Some(larger) = self.next_table.array(jni, head) {
                return [index, index + table.length]
                    .into_iter()
                    .for_each(|index| self.bucket(jni, larger, index, weight, visit));
            }
            let first = self.first.object(jni, head).unwrap_or(head);
            for node in
                std::iter::successors(Some(first), |node| self.next.object(jni, *node)).take(LONGEST_BUCKET)
            {
                jni.scoped(|jni| {
                    self.key.object(jni, node).map(|key| visit(jni, Entry { key, node, weight }))
                });
            }
        });
    }
}
