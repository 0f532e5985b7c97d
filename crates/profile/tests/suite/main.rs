//! The importer, on recordings that are drawn as text. What it read is checked through the simplest views.

mod compression;
mod damage;
mod sources;
#[path = "../../../analysis/tests/suite/support.rs"]
mod support;
