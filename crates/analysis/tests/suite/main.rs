//! The views, on recordings that are drawn as text and small enough to add up by hand.

mod damage;
mod explain;
mod fidelity;
mod flame;
mod flow;
mod heatmap;
mod support;
mod tables;
mod timeline;
mod totals;
mod trace;
