//! What each thread does, and which are stuck or deadlocked.

pub(crate) mod dumps;
pub(crate) mod table;
