//! Walks a HotSpot thread's stack, through Java, stub and native frames, and tells what it waits for.
//!
//! It calls nothing in the JVM. All that it knows comes from the offsets that HotSpot exports ([`Layout`]) and
//! from reads that may fail ([`Memory`]), so a stack in any state gives a result or a [`Failure`], never a
//! fault. It runs in a signal handler, so it has no locks, no allocation and no indexing that could panic.

#![no_std]
#![forbid(unsafe_code)]
#![deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)]

mod call_frames;
mod code_cache;
mod continuation;
mod exports;
mod frame;
mod heap;
mod java;
mod layout;
mod locks;
mod memory;
mod method;
mod native;
mod scopes;
mod thread;
mod varint;
mod walk;
mod x86_64;

pub use call_frames::{Libraries, NativeRules};
pub use continuation::ContinuationLayout;
pub use exports::{Exports, Missing};
pub use frame::{Failure, Frame};
pub use heap::{Class, Object};
pub use layout::Layout;
pub use locks::{Awaited, Lock, LockFields, LockLayout, Owner};
pub use memory::{Address, Memory};
pub use method::{Bci, Method, MethodSymbols, Symbol};
pub use thread::{Anchor, JavaThread};
pub use walk::{Vm, Walk};
pub use x86_64::Registers;
