//! A value that one thread at a time may use, and that nobody ever waits for.

use std::cell::UnsafeCell;
use std::sync::atomic::{AtomicBool, Ordering};

#[derive(Default)]
pub struct Claimable<T> {
    is_claimed: AtomicBool,
    value: UnsafeCell<T>,
}

// SAFETY: the flag lets only one thread at a time reach the value.
unsafe impl<T: Send> Sync for Claimable<T> {}

struct Release<'a>(&'a AtomicBool);

impl Drop for Release<'_> {
    fn drop(&mut self) {
        self.0.store(false, Ordering::Release);
    }
}

impl<T> Claimable<T> {
    pub fn new(value: T) -> Self {
        Self { is_claimed: AtomicBool::new(false), value: UnsafeCell::new(value) }
    }

    /// None if it is in use, be it by the very code that a signal has interrupted.
    pub fn try_with<R>(&self, work: impl FnOnce(&mut T) -> R) -> Option<R> {
        self.is_claimed.compare_exchange(false, true, Ordering::Acquire, Ordering::Relaxed).ok()?;
        let _release = Release(&self.is_claimed);
        // SAFETY: we set the flag, and it stays set for as long as the reference lives.
        Some(work(unsafe { &mut *self.value.get() }))
    }
}
