//! Typed row numbers, and the table that hands them out.

use std::hash::Hash;
use std::marker::PhantomData;
use std::ops::Index;

use indexmap::{Equivalent, IndexSet};
use serde::{Deserialize, Serialize};

pub trait Id: Copy {
    fn from_index(index: usize) -> Self;
    fn index(self) -> usize;
}

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize, Serialize)]
        pub struct $name(u32);

        impl Id for $name {
            #[inline]
            fn from_index(index: usize) -> Self {
                Self(index as u32)
            }

            #[inline]
            fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

ids!(
    /// The default is the empty string.
    StringId,
    MethodId,
    FrameId,
    /// A node of a [`crate::StackTree`], which stands for the path from the root to it.
    StackId,
    /// The default is the empty set.
    AttributesId,
    ThreadId,
    JvmId
);

impl StringId {
    pub const EMPTY: Self = Self(0);
}

impl StackId {
    /// The stack without frames.
    pub const ROOT: Self = Self(0);
}

/// Distinct rows, numbered in the order that they were first seen.
#[derive(Clone, Debug)]
pub struct Table<I, Row> {
    rows: IndexSet<Row, foldhash::fast::RandomState>,
    id: PhantomData<I>,
}

impl<I, Row> Default for Table<I, Row> {
    fn default() -> Self {
        Self { rows: IndexSet::default(), id: PhantomData }
    }
}

impl<I: Id, Row: Hash + Eq> Table<I, Row> {
    #[inline]
    pub fn intern(&mut self, row: Row) -> I {
        I::from_index(self.rows.insert_full(row).0)
    }

    #[inline]
    pub fn find(&self, row: &(impl Hash + Equivalent<Row> + ?Sized)) -> Option<I> {
        self.rows.get_index_of(row).map(I::from_index)
    }

    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.rows.is_empty()
    }

    /// Those that were added once the table had `count`.
    pub fn rows_from(&self, count: usize) -> impl ExactSizeIterator<Item = &Row> {
        self.rows[count..].iter()
    }

    pub fn iter(&self) -> impl ExactSizeIterator<Item = (I, &Row)> {
        self.rows.iter().enumerate().map(|(index, row)| (I::from_index(index), row))
    }
}

impl<I: Id, Row> Index<I> for Table<I, Row> {
    type Output = Row;

    #[inline]
    fn index(&self, id: I) -> &Row {
        &self.rows[id.index()]
    }
}
