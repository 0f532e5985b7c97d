//! Adds calls to a probe to the methods of a class file.
//!
//! The added code uses no local variable and no branch. So the stack map frames only move, and rewriting never
//! needs to know another class.

mod bytes;
mod class;
mod code;
mod constructor;
mod frames;
mod instructions;
mod pool;
pub mod probe;

pub use class::{Class, Rewritten};

/// What the probe is told of the method that calls it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MethodNumber(pub u32);

/// Why a class or a method is left as it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Obstacle {
    Malformed,
    UnknownVersion,
    PoolFull,
    TooLarge,
    WouldNotCompile,
    UnusualConstructor,
    Intrinsic,
}

impl Obstacle {
    pub fn reason(self) -> &'static str {
        match self {
            Self::Malformed => "its class file is not well-formed",
            Self::UnknownVersion => "its class file is newer than Java 26",
            Self::PoolFull => "its constant pool is full",
            Self::TooLarge => "it would pass the JVM's limits on a method's size or its jumps",
            Self::WouldNotCompile => "it would pass the 8,000 bytes beyond which the JVM compiles no method",
            Self::UnusualConstructor => "it has no single call to `super` or `this`",
            Self::Intrinsic => "the JVM replaces it with code of its own, so calls would be missed",
        }
    }
}

type Result<T> = std::result::Result<T, Obstacle>;
