//! Bounds on an envelope. Those on a batch's size are the server's to set.

pub const ENVELOPE_BYTES: usize = 4 << 20;

/// An id, a collector's or a counter's name, and each part of a target. Kubernetes allows as much.
pub const NAME_BYTES: usize = 253;

pub const LABELS: usize = 32;

/// A label's name, and its value.
pub const LABEL_BYTES: usize = 253;

/// A cause, a remedy, or the reason for a loss.
pub const SENTENCE_BYTES: usize = 2_000;

pub const LOSSES: usize = 100;

pub const COUNTER_NAMES: usize = 32;
