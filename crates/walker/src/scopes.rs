//! The methods that were inlined at one place in compiled code.

use crate::code_cache::Blob;
use crate::layout::ScopesLayout;
use crate::memory::{Address, Memory};
use crate::method::{Bci, Method};
use crate::varint::Stream;
use crate::walk::Vm;

/// Far beyond what the compilers inline.
const MAX_INLINED: usize = 512;

impl<M: Memory> Vm<'_, M> {
    /// Visits a [`crate::Frame::Compiled`]'s methods, the innermost first. The last is the one that was
    /// compiled. None, and what was visited is void, when the code is gone.
    pub fn inlined_methods(
        &self,
        pc: Address,
        compile_id: u32,
        is_in_body: bool,
        mut visit: impl FnMut(Method, Option<Bci>),
    ) -> Option<()> {
        let find =
            || self.blob(pc).filter(|blob| blob.is_method && self.compile_id(*blob) == Some(compile_id));
        let blob = find()?;
        let layout = self.layout.scopes.as_ref().filter(|_| is_in_body);
        match layout.and_then(|layout| Some((layout, self.scope_at(layout, blob, pc)?))) {
            Some((layout, scope)) => self.visit_scopes(layout, blob, scope, visit)?,
            None => visit(Method(self.memory.pointer(blob.start + self.layout.blob.method)?), None),
        }
        find().map(drop)
    }

    fn tables_base(&self, layout: &ScopesLayout, blob: Blob) -> Option<Address> {
        layout.immutable_data.map_or(Some(blob.start), |field| self.memory.pointer(blob.start + field))
    }

    /// A descriptor covers the instructions that end at its address. So this finds a return address's call,
    /// and for an interrupted thread the instruction that it has just finished, which is what took the time.
    fn scope_at(&self, layout: &ScopesLayout, blob: Blob, pc: Address) -> Option<u32> {
        let (memory, base) = (self.memory, self.tables_base(layout, blob)?);
        let first = layout.descriptors.find(memory, blob.start, base)?;
        let count =
            layout.descriptors_end.find(memory, blob.start, base)?.after(first) / layout.descriptor_bytes;
        let field = |index: u64, field: u64| {
            Some(memory.read::<4>(first + index.wrapping_mul(layout.descriptor_bytes) + field)? as i32)
        };
        let offset = pc.after(self.code_start(blob)?) as i32;
        let (mut low, mut high) = (0, count);
        while low < high {
            let middle = low.midpoint(high);
            if field(middle, layout.descriptor_pc)? < offset { low = middle + 1 } else { high = middle }
        }
        field(low, layout.descriptor_scope)
            .filter(|scope| low < count && *scope > 0)
            .map(|scope| scope as u32)
    }

    fn visit_scopes(
        &self,
        layout: &ScopesLayout,
        blob: Blob,
        mut scope: u32,
        mut visit: impl FnMut(Method, Option<Bci>),
    ) -> Option<()> {
        let data = layout.data.find(self.memory, blob.start, self.tables_base(layout, blob)?)?;
        let mut steps = layout.metadata.iter().flatten();
        let metadata = steps.try_fold(blob.start, |base, step| step.find(self.memory, blob.start, base))?;
        for _ in 0..MAX_INLINED {
            let mut stream = Stream::new(self, data + u64::from(scope));
            // Both the index and the position count from 1. Position 0 is the method's entry.
            let (caller, index, position) = (stream.unsigned()?, stream.unsigned()?, stream.unsigned()?);
            let method = Method(self.memory.pointer(metadata.words(i64::from(index) - 1))?);
            visit(method, Some(Bci(position.saturating_sub(1) as u16)));
            if caller == 0 {
                return Some(());
            }
            scope = caller;
        }
        None
    }
}
