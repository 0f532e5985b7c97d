//! Makes a [`Layout`] from HotSpot's description of itself. Fields move and change names between versions.

use crate::heap::HeapLayout;
use crate::layout::{BlobLayout, CodeHeap, Layout, Locator, MethodLayout, ScopesLayout, ThreadLayout};
use crate::memory::{Address, Memory};

/// HotSpot's description of its own structures.
pub trait Exports {
    /// The offset of `Class::_field`, or the address of a static one.
    fn field(&self, name: &str) -> Option<u64>;
    /// The field's C++ type.
    fn field_type(&self, name: &str) -> Option<&str>;
    fn size(&self, class: &str) -> Option<u64>;
    /// The value of a boolean `-XX` option. None if this JVM does not have it.
    fn is_on(&self, option: &str) -> Option<bool>;
    /// 8, 11, 17 and so on.
    fn java_version(&self) -> u32;

    /// `names` are a field's names in different versions, joined by spaces.
    fn any_field(&self, names: &str) -> Option<u64> {
        names.split(' ').find_map(|name| self.field(name))
    }

    /// JDK 21 has both forms of ZGC, and later ones only this.
    fn uses_generational_zgc(&self) -> bool {
        self.is_on("UseZGC") == Some(true)
            && self.field("ZGlobalsForVMStructs::_ZPointerLoadBadMask").is_some()
            && self.is_on("ZGenerational") != Some(false)
    }
}

/// Something without which no stack can be walked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Missing(pub &'static str);

struct Finder<'a, E>(&'a E);

impl<E: Exports> Finder<'_, E> {
    fn field(&self, names: &'static str) -> Result<u64, Missing> {
        self.0.any_field(names).ok_or(Missing(names))
    }

    fn size(&self, class: &'static str) -> Result<u64, Missing> {
        self.0.size(class).ok_or(Missing(class))
    }

    fn locator(&self, names: &'static str) -> Result<Locator, Missing> {
        let field = self.field(names)?;
        match names.split(' ').find_map(|name| self.0.field_type(name)) {
            Some("address") => Ok(Locator::Pointer(field)),
            Some("u2" | "int16_t" | "uint16_t") => Ok(Locator::Offset16(field)),
            Some("int") => Ok(Locator::Offset32(field)),
            _ => Err(Missing(names)),
        }
    }

    fn pointer(&self, memory: &impl Memory, base: Address, names: &'static str) -> Result<Address, Missing> {
        memory.pointer(base + self.field(names)?).filter(|value| !value.is_null()).ok_or(Missing(names))
    }

    fn integer(&self, memory: &impl Memory, base: Address, names: &'static str) -> Result<u64, Missing> {
        memory.read::<4>(base + self.field(names)?).ok_or(Missing(names))
    }

    fn heaps(&self, memory: &impl Memory) -> Result<[CodeHeap; 4], Missing> {
        let (count, pointers) = match self.pointer(memory, Address::NULL, "CodeCache::_heaps") {
            Ok(array) => (
                self.integer(memory, array, "GrowableArrayBase::_len GenericGrowableArray::_len")?,
                self.pointer(memory, array, "GrowableArray<int>::_data")?,
            ),
            Err(_) => (1, Address(self.field("CodeCache::_heap")?)),
        };
        let mut heaps: [CodeHeap; 4] = Default::default();
        for (index, found) in (0..count as i64).zip(&mut heaps) {
            let heap = memory.pointer(pointers.words(index)).ok_or(Missing("CodeHeap"))?;
            let (code, map) =
                (heap + self.field("CodeHeap::_memory")?, heap + self.field("CodeHeap::_segmap")?);
            *found = CodeHeap {
                reserved: self.pointer(memory, code, "VirtualSpace::_low_boundary")?
                    ..self.pointer(memory, code, "VirtualSpace::_high_boundary")?,
                segment_map: self.pointer(memory, map, "VirtualSpace::_low_boundary")?,
                segment_shift: self.integer(memory, heap, "CodeHeap::_log2_segment_size")? as u32 % 32,
            };
        }
        Ok(heaps)
    }

    fn blob(&self) -> Result<BlobLayout, Missing> {
        Ok(BlobLayout {
            block_header_bytes: self.size("HeapBlock")?,
            block_used: self.field("HeapBlock::Header::_used")?,
            name: self.field("CodeBlob::_name")?,
            size: self.field("CodeBlob::_size")?,
            frame_words: self.field("CodeBlob::_frame_size")?,
            frame_complete: self.locator("CodeBlob::_frame_complete_offset")?,
            code: self.locator("CodeBlob::_code_begin CodeBlob::_code_offset")?,
            method: self.field("nmethod::_method CompiledMethod::_method")?,
            compile_id: self.field("nmethod::_compile_id")?,
            verified_entry: self.locator("nmethod::_verified_entry_point nmethod::_verified_entry_offset")?,
            stubs: self.locator("nmethod::_stub_offset")?,
            original_pc: self.field("nmethod::_orig_pc_offset")?,
        })
    }

    fn method(&self) -> Result<MethodLayout, Missing> {
        Ok(MethodLayout {
            const_method: self.field("Method::_constMethod")?,
            access_flags: self.field("Method::_access_flags")?,
            const_method_bytes: self.size("ConstMethod")?,
            const_flags: self.field("ConstMethod::_flags ConstMethod::_flags._flags")?,
            constants: self.field("ConstMethod::_constants")?,
            code_size: self.field("ConstMethod::_code_size")?,
            name_index: self.field("ConstMethod::_name_index")?,
            signature_index: self.field("ConstMethod::_signature_index")?,
            pool_bytes: self.size("ConstantPool")?,
            pool_holder: self.field("ConstantPool::_pool_holder")?,
            class_name: self.field("Klass::_name")?,
            symbol_length: self.field("Symbol::_length")?,
            symbol_body: self.field("Symbol::_body")?,
        })
    }

    fn thread(&self) -> Result<ThreadLayout, Missing> {
        Ok(ThreadLayout {
            anchor: self.field("JavaThread::_anchor")?,
            anchor_sp: self.field("JavaFrameAnchor::_last_Java_sp")?,
            anchor_pc: self.field("JavaFrameAnchor::_last_Java_pc")?,
            anchor_fp: self.field("JavaFrameAnchor::_last_Java_fp")?,
            wrapper_anchor: self.field("JavaCallWrapper::_anchor")?,
            os_thread: self.field("JavaThread::_osthread Thread::_osthread")?,
            os_thread_id: self.field("OSThread::_thread_id")?,
            pending_monitor: self
                .field("JavaThread::_current_pending_monitor Thread::_current_pending_monitor")
                .ok(),
        })
    }

    fn scopes(&self) -> Result<ScopesLayout, Missing> {
        let metadata =
            match (self.locator("CodeBlob::_mutable_data"), self.locator("nmethod::_metadata_offset")) {
                (Ok(data), _) => [Some(data), Some(self.locator("CodeBlob::_relocation_size")?)],
                (_, Ok(offset @ Locator::Offset16(_))) => {
                    [Some(self.locator("CodeBlob::_data_offset")?), Some(offset)]
                }
                (_, offset) => [Some(offset?), None],
            };
        Ok(ScopesLayout {
            immutable_data: self.field("nmethod::_immutable_data").ok(),
            data: self.locator("CompiledMethod::_scopes_data_begin nmethod::_scopes_data_offset")?,
            descriptors: self.locator("nmethod::_scopes_pcs_offset")?,
            descriptors_end: self.locator("nmethod::_dependencies_offset nmethod::_scopes_data_offset")?,
            descriptor_bytes: self.size("PcDesc")?.max(1),
            descriptor_pc: self.field("PcDesc::_pc_offset")?,
            descriptor_scope: self.field("PcDesc::_scope_decode_offset")?,
            metadata,
        })
    }
}

impl Layout {
    /// The JVM must have started, since this also finds its code cache and interpreter.
    pub fn new(exports: &impl Exports, memory: &impl Memory) -> Result<Self, Missing> {
        let finder = Finder(exports);
        let queue = finder.pointer(memory, Address::NULL, "AbstractInterpreter::_code")?;
        let interpreter = finder.pointer(memory, queue, "StubQueue::_stub_buffer")?;
        Ok(Self {
            java_version: exports.java_version(),
            heaps: finder.heaps(memory)?,
            interpreter: interpreter
                ..interpreter + finder.integer(memory, queue, "StubQueue::_buffer_limit")?,
            call_stub_return: finder.pointer(
                memory,
                Address::NULL,
                "StubRoutines::_call_stub_return_address",
            )?,
            blob: finder.blob()?,
            method: finder.method()?,
            thread: finder.thread()?,
            scopes: finder.scopes().ok(),
            heap: HeapLayout::new(exports, memory),
            continuations: None,
            locks: None,
        })
    }
}
