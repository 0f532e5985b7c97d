//! Where the time or the memory goes: by stack, method, line and subject.

pub(crate) mod flame;
pub(crate) mod lines;
pub(crate) mod subjects;
pub(crate) mod top;
