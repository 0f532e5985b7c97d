//! A cache of a few large values, which drops the least recently used.

use std::hash::Hash;
use std::sync::Arc;
use std::time::Duration;

use moka::policy::EvictionPolicy;
use moka::sync::Cache;

use crate::error::ApiError;

pub struct Lru<Key, Value>(Cache<Key, Value>);

impl<Key, Value> Lru<Key, Value>
where
    Key: Clone + Eq + Hash + Send + Sync + 'static,
    Value: Clone + Send + Sync + 'static,
{
    /// A value that weighs more than `capacity` is kept too, alone.
    pub fn new(
        capacity: u32,
        longest_unused: Duration,
        weigh: impl Fn(&Value) -> u32 + Send + Sync + 'static,
    ) -> Self {
        let builder = Cache::builder().eviction_policy(EvictionPolicy::lru()).time_to_idle(longest_unused);
        Self(
            builder.max_capacity(capacity.into()).weigher(move |_, value| weigh(value).min(capacity)).build(),
        )
    }

    /// Requests for the same key wait for one `load`. A failure is not kept.
    pub fn get_or_load(
        &self,
        key: &Key,
        load: impl FnOnce() -> Result<Value, ApiError>,
    ) -> Result<Value, ApiError> {
        let entry = self.0.entry_by_ref(key).or_try_insert_with(load).map_err(Arc::unwrap_or_clone)?;
        if entry.is_fresh() {
            self.forget_unused();
        }
        Ok(entry.into_value())
    }

    pub fn forget_unused(&self) {
        // The first round evicts. Moka frees what it evicted only two epochs later, and each round is one.
        (0..3).for_each(|_| self.0.run_pending_tasks());
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicU32, Ordering};

    use super::*;

    /// Each value is its own weight.
    fn cache() -> Lru<&'static str, Arc<u32>> {
        Lru::new(10, Duration::from_secs(600), |weight: &Arc<u32>| **weight)
    }

    #[test]
    fn the_least_recently_used_goes_and_the_latest_always_stays() {
        let cache = cache();
        let kept_after = |key, weight: u32| {
            cache.get_or_load(&key, || Ok(weight.into())).unwrap();
            ["a", "b", "c", "d"].into_iter().filter(|key| cache.0.contains_key(key)).collect::<String>()
        };
        let uses = [("a", 4), ("b", 4), ("a", 4), ("c", 4), ("d", 99), ("a", 1)];
        assert_eq!(uses.map(|(key, weight)| kept_after(key, weight)), ["a", "ab", "ab", "ac", "d", "a"]);
    }

    #[test]
    fn equal_requests_load_once_and_a_failure_is_not_kept() {
        let (cache, loads) = (cache(), AtomicU32::new(0));
        assert!(cache.get_or_load(&"a", || Err(ApiError::internal("the store is down"))).is_err());
        let load = || {
            std::thread::sleep(Duration::from_millis(20));
            Ok(loads.fetch_add(1, Ordering::Relaxed).into())
        };
        std::thread::scope(|scope| {
            (0..4).for_each(|_| drop(scope.spawn(|| cache.get_or_load(&"a", load).unwrap())))
        });
        assert_eq!(loads.into_inner(), 1);
    }
}
