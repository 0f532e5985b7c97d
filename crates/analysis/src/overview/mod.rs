//! What a recording holds, and when its JVMs were busy.

pub(crate) mod charts;
pub(crate) mod heatmap;
pub(crate) mod summary;
