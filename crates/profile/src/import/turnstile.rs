//! Lets parallel jobs change shared state in the order of their numbers.

use std::sync::{Condvar, Mutex, PoisonError};

pub(super) struct Turnstile<T> {
    /// The number whose turn it is, and the state.
    shared: Mutex<(usize, T)>,
    turn_changed: Condvar,
}

impl<T> Turnstile<T> {
    pub fn new(state: T) -> Self {
        Self { shared: Mutex::new((0, state)), turn_changed: Condvar::new() }
    }

    /// Each number, from 0 up, must be taken once.
    pub fn ticket(&self, number: usize) -> Ticket<'_, T> {
        Ticket { turnstile: self, number }
    }

    pub fn into_inner(self) -> T {
        self.shared.into_inner().unwrap_or_else(PoisonError::into_inner).1
    }
}

/// Dropping it gives up the turn, so that a job that fails holds up no other.
pub(super) struct Ticket<'a, T> {
    turnstile: &'a Turnstile<T>,
    number: usize,
}

impl<T> Ticket<'_, T> {
    pub fn pass<R>(self, change: impl FnOnce(&mut T) -> R) -> R {
        self.in_turn(|shared| change(&mut shared.1))
    }

    fn in_turn<R>(&self, change: impl FnOnce(&mut (usize, T)) -> R) -> R {
        let mut shared = self.turnstile.shared.lock().unwrap_or_else(PoisonError::into_inner);
        while shared.0 != self.number {
            shared = self.turnstile.turn_changed.wait(shared).unwrap_or_else(PoisonError::into_inner);
        }
        change(&mut shared)
    }
}

impl<T> Drop for Ticket<'_, T> {
    fn drop(&mut self) {
        self.in_turn(|shared| shared.0 += 1);
        self.turnstile.turn_changed.notify_all();
    }
}
