//! Weights by key.

use std::cmp::Reverse;
use std::hash::Hash;

use hashbrown::HashMap;

#[derive(Clone, Debug)]
pub(crate) struct Tally<K>(HashMap<K, u64>);

impl<K> Default for Tally<K> {
    fn default() -> Self {
        Self(HashMap::new())
    }
}

/// Ties go to the lower key, so that results never depend on hashing.
impl<K: Copy + Hash + Ord> Tally<K> {
    #[inline]
    pub fn add(&mut self, key: K, weight: u64) {
        let sum = self.0.entry(key).or_default();
        *sum = sum.saturating_add(weight);
    }

    pub fn get(&self, key: K) -> u64 {
        self.0.get(&key).copied().unwrap_or(0)
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn total(&self) -> u64 {
        self.0.values().copied().fold(0, u64::saturating_add)
    }

    pub fn heaviest(&self) -> Option<K> {
        self.0.iter().max_by_key(|(key, weight)| (**weight, Reverse(**key))).map(|(key, _)| *key)
    }

    pub fn ranked(&self) -> Vec<(K, u64)> {
        let mut entries: Vec<(K, u64)> = self.0.iter().map(|(key, weight)| (*key, *weight)).collect();
        entries.sort_unstable_by_key(|(key, weight)| (Reverse(*weight), *key));
        entries
    }
}
