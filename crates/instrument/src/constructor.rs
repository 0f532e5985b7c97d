//! Finds where a constructor calls `super` or `this`.
//!
//! The verifier lets no handler cover that call, nor the code on both sides of it.

use crate::code::Code;
use crate::instructions::{INVOKESPECIAL, NEW};
use crate::pool::Pool;
use crate::{Obstacle, Result};

#[derive(Clone, Copy)]
pub struct Delegation {
    pub offset: usize,
    /// False for the constructor of `Object`, which does nothing.
    pub may_throw: bool,
}

/// Fails unless all code before the call runs before it, and all code after it afterwards.
pub fn delegation(code: &Code, pool: &Pool) -> Result<Delegation> {
    let (mut unconstructed, mut found) = (Vec::new(), Vec::new());
    for instruction in &code.instructions {
        if instruction.opcode() == NEW {
            unconstructed.push(pool.class_name(instruction.constant()?)?);
        } else if instruction.opcode() == INVOKESPECIAL
            && let (class, b"<init>") = pool.method(instruction.constant()?)?
            && unconstructed.pop_if(|newest| *newest == class).is_none()
        {
            found.push(Delegation { offset: instruction.offset, may_throw: class != b"java/lang/Object" });
        }
    }
    let ([delegation], []) = (&found[..], &unconstructed[..]) else {
        return Err(Obstacle::UnusualConstructor);
    };
    let is_before = |offset: usize| offset <= delegation.offset;
    let has_plain_flow = code.instructions.iter().all(|each| {
        each.jumps.iter().all(|jump| is_before(jump.target) == is_before(each.offset))
            && !(is_before(each.offset) && (each.writes_first_local() || each.returns()))
    });
    let has_plain_handlers = code.handlers.iter().all(|handler| {
        let is_early = is_before(handler.start);
        is_before(handler.end) == is_early && is_before(handler.target) == is_early
    });
    let keeps_this =
        !code.frames.iter().any(|frame| is_before(frame.offset) && frame.drops_uninitialized_this());
    (has_plain_flow && has_plain_handlers && keeps_this)
        .then_some(*delegation)
        .ok_or(Obstacle::UnusualConstructor)
}
