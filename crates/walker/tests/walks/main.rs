//! The walker, on stacks that are laid out by hand and on garbage.

mod garbage;
mod jvm;
mod known_stacks;
mod libraries;
mod thread;
