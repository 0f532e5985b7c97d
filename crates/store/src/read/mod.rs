//! Answers a request: `index` finds the segments, `plan` chooses their pieces, and `load` makes those a profile.

pub mod index;
mod load;
mod plan;

use jetlag_profile::TimeRange;

use self::index::Index;
use crate::Store;
use crate::error::Result;
use crate::lanes::Lanes;
use crate::request::{Answer, Request};

impl Store {
    pub fn profile(&self, request: &Request) -> Result<Answer> {
        let reader = self.backend.reader()?;
        let index = Index::of(&*reader, &Lanes::ids(&request.targets), request.range)?;
        load::load(&*reader, request, plan::plan(index, request)?)
    }

    /// It changes when the targets' data in `range` does. Data within ten minutes of it may change it too.
    pub fn revision(&self, targets: &[Lanes], range: TimeRange) -> Result<u64> {
        Ok(Index::of(&*self.backend.reader()?, &Lanes::ids(targets), range)?.signature().cast_unsigned())
    }
}
