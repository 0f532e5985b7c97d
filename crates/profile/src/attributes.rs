//! What a row says besides its time, thread, stack and weight.
//!
//! Rows share few distinct sets of attributes, so each set is interned. A new attribute is one line of the table below.
//! It is stored under its id, so older data reads as lacking it, and no store's schema changes.

use serde::{Deserialize, Serialize};

use crate::dictionary::Renumbering;
use crate::ids::{AttributesId, Id, StringId, Table, ThreadId};
use crate::stable_enum;

stable_enum! {
    /// What a thread was doing.
    #[derive(Default)]
    pub enum State {
        #[default]
        Running = 0 as "running",
        Lock = 1 as "lock",
        Io = 2 as "io",
        Waiting = 3 as "waiting",
        Sleeping = 4 as "sleeping",
        /// Waiting for work, a connection or an event. It is judged for each view, and never stored.
        Idle = 5 as "idle",
        /// Ready to run, and waiting for a CPU. Most recorders cannot tell this from running.
        Runnable = 6 as "runnable",
    }
}

impl State {
    #[inline]
    pub fn is_waiting(self) -> bool {
        !matches!(self, Self::Running | Self::Runnable)
    }
}

/// The coarsest data that keeps an attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kept {
    /// For one with very many values, which would leave nothing to add up.
    InEvents,
    InRollups,
    InOutlines,
}

macro_rules! attributes {
    ($($(#[$doc:meta])* $name:ident: $type:ty = $id:literal, $kept:ident;)*) => {
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize, Serialize)]
        #[serde(from = "Pairs", into = "Pairs")]
        pub struct Attributes {
            $($(#[$doc])* pub $name: $type,)*
        }

        impl Attributes {
            /// Without those that such data does not keep.
            pub fn as_kept(self, kept: Kept) -> Self {
                Self { $($name: if Kept::$kept >= kept { self.$name } else { Default::default() },)* }
            }

            pub fn renumbered(self, ids: &Renumbering) -> Self {
                Self { $($name: self.$name.renumbered(ids),)* }
            }
        }

        impl From<Attributes> for Pairs {
            fn from(set: Attributes) -> Self {
                [$(($id, set.$name.bits())),*].into_iter().filter(|(_, bits)| *bits != 0).collect()
            }
        }

        impl From<Pairs> for Attributes {
            fn from(pairs: Pairs) -> Self {
                let bits = |id: u8| pairs.iter().find(|pair| pair.0 == id).map_or(0, |pair| pair.1);
                Self { $($name: Value::from_bits(bits($id)),)* }
            }
        }
    };
}

attributes! {
    state: State = 0, InOutlines;
    /// The allocated class, the lock's class, the address or the file. Empty when there is none.
    subject: StringId = 1, InRollups;
    /// The thread that held the lock.
    holder: Option<ThreadId> = 2, InRollups;
    /// A sampler caught the thread in an inlined frame, and may have meant one of that frame's neighbours.
    is_inlined: bool = 3, InRollups;
    /// The stack is that of the next safepoint, and not of the instant.
    is_biased: bool = 4, InRollups;
    /// That of the distributed trace, or 0.
    trace_id: u128 = 5, InEvents;
}

/// The one encoding of a set: the id and the bits of each attribute that it has.
type Pairs = Vec<(u8, u128)>;

/// The default has the bits 0.
trait Value: Copy {
    fn bits(self) -> u128;
    fn from_bits(bits: u128) -> Self;
    fn renumbered(self, _ids: &Renumbering) -> Self {
        self
    }
}

impl Value for u128 {
    fn bits(self) -> u128 {
        self
    }

    fn from_bits(bits: u128) -> Self {
        bits
    }
}

impl Value for bool {
    fn bits(self) -> u128 {
        self.into()
    }

    fn from_bits(bits: u128) -> Self {
        bits != 0
    }
}

impl Value for State {
    fn bits(self) -> u128 {
        self.id().into()
    }

    fn from_bits(bits: u128) -> Self {
        Self::with_id(bits as u8).unwrap_or_default()
    }
}

impl Value for StringId {
    fn bits(self) -> u128 {
        self.index() as u128
    }

    fn from_bits(bits: u128) -> Self {
        Self::from_index(bits as usize)
    }

    fn renumbered(self, ids: &Renumbering) -> Self {
        if self == Self::EMPTY { self } else { ids.strings[self.index()] }
    }
}

impl Value for Option<ThreadId> {
    fn bits(self) -> u128 {
        self.map_or(0, |thread| thread.index() as u128 + 1)
    }

    fn from_bits(bits: u128) -> Self {
        (bits as usize).checked_sub(1).map(ThreadId::from_index)
    }

    fn renumbered(self, ids: &Renumbering) -> Self {
        self.map(|thread| ids.threads[thread.index()])
    }
}

/// Distinct sets. The first is the empty one.
#[derive(Clone, Debug)]
pub struct AttributeSets(Table<AttributesId, Attributes>);

impl Default for AttributeSets {
    fn default() -> Self {
        let mut sets = Table::default();
        sets.intern(Attributes::default());
        Self(sets)
    }
}

impl AttributeSets {
    #[inline]
    pub fn intern(&mut self, set: Attributes) -> AttributesId {
        if set == Attributes::default() { AttributesId::default() } else { self.0.intern(set) }
    }

    /// Takes in each of `sets`, and gives their ids here.
    pub fn absorb(&mut self, sets: impl Iterator<Item = Attributes>) -> Vec<AttributesId> {
        sets.map(|set| self.intern(set)).collect()
    }

    /// In the order of their ids.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Attributes> {
        self.0.iter().map(|(_, set)| *set)
    }
}

impl std::ops::Index<AttributesId> for AttributeSets {
    type Output = Attributes;

    #[inline]
    fn index(&self, id: AttributesId) -> &Attributes {
        &self.0[id]
    }
}
