//! As much of a HotSpot JVM as the walker reads, in one array of bytes.

use std::ops::Range;

use jetlag_walker::{Address, Exports, Memory, Method};

// The address space. Nothing outside it can be read.
const BASE: u64 = 0x7f00_0000_0000;
const SEGMENT_MAP: Address = Address(BASE + 0x8000);
const CODE_CACHE: Address = Address(BASE + 0x1_0000);
pub const LIBRARIES: Address = Address(BASE + 0x2_0000);
pub const STACK_BASE: Address = Address(BASE + 0x3_0000);

const SEGMENT_SHIFT: u64 = 6;
const BLOCK_BYTES: u64 = 1024;
/// From a blob's start to its code.
const CODE_OFFSET: u64 = 128;

/// From a compiled method's code to its own stubs, such as the one that deoptimises a frame.
pub const METHOD_STUBS: u64 = 256;

/// Each field's offset or address, and its type if the walker asks for that. A real JVM has others, and exports them.
#[rustfmt::skip]
const FIELDS: &[(&str, u64, &str)] = &[
    ("AbstractInterpreter::_code", BASE, ""), ("StubRoutines::_call_stub_return_address", BASE + 8, ""),
    ("CodeCache::_heap", BASE + 16, ""), ("CodeCache::_heaps", BASE + 24, ""),
    ("GrowableArrayBase::_len", 0, ""), ("GrowableArray<int>::_data", 8, ""),
    ("StubQueue::_stub_buffer", 0, ""), ("StubQueue::_buffer_limit", 8, ""),
    ("CodeHeap::_memory", 0, ""), ("CodeHeap::_segmap", 16, ""), ("CodeHeap::_log2_segment_size", 32, ""),
    ("VirtualSpace::_low_boundary", 0, ""), ("VirtualSpace::_high_boundary", 8, ""),
    ("HeapBlock::Header::_used", 8, ""),
    ("CodeBlob::_name", 0, ""), ("CodeBlob::_size", 8, ""), ("CodeBlob::_frame_size", 12, ""),
    ("CodeBlob::_frame_complete_offset", 16, "int16_t"), ("CodeBlob::_code_offset", 20, "int"),
    ("nmethod::_method", 24, ""), ("nmethod::_compile_id", 32, ""), ("nmethod::_verified_entry_offset", 36, "u2"),
    ("nmethod::_stub_offset", 40, "int"), ("nmethod::_orig_pc_offset", 44, ""),
    ("nmethod::_metadata_offset", 48, "int"), ("nmethod::_scopes_data_offset", 52, "int"),
    ("nmethod::_scopes_pcs_offset", 56, "int"), ("nmethod::_dependencies_offset", 60, "int"),
    ("nmethod::_immutable_data", 64, ""), ("CodeBlob::_mutable_data", 72, "address"), ("CodeBlob::_relocation_size", 80, "int"),
    ("PcDesc::_pc_offset", 0, ""), ("PcDesc::_scope_decode_offset", 4, ""),
    ("Method::_constMethod", 0, ""), ("Method::_access_flags", 8, ""),
    ("ConstMethod::_constants", 0, ""), ("ConstMethod::_flags", 8, ""), ("ConstMethod::_code_size", 10, ""),
    ("ConstMethod::_name_index", 12, ""), ("ConstMethod::_signature_index", 14, ""),
    ("ConstantPool::_pool_holder", 0, ""), ("Klass::_name", 0, ""), ("Symbol::_length", 0, ""), ("Symbol::_body", 2, ""),
    ("JavaThread::_anchor", 0, ""), ("JavaThread::_osthread", 24, ""), ("OSThread::_thread_id", 0, ""),
    ("JavaFrameAnchor::_last_Java_sp", 0, ""), ("JavaFrameAnchor::_last_Java_pc", 8, ""), ("JavaFrameAnchor::_last_Java_fp", 16, ""),
    ("JavaCallWrapper::_anchor", 8, ""),
];

const CONST_METHOD_BYTES: u64 = 16;
const BYTECODE_BYTES: u64 = 400;

pub struct Jvm {
    pub version: u32,
    pub unreadable: Range<Address>,
    pub interpreter: Range<Address>,
    pub call_stub_return: Address,
    bytes: Vec<u8>,
    next_data: Address,
    next_block: Address,
}

impl Memory for Jvm {
    fn read<const BYTES: usize>(&self, address: Address) -> Option<u64> {
        let bytes = self.bytes.get(address.after(Address(BASE)) as usize..)?.get(..BYTES)?;
        let value = bytes.iter().rev().fold(0, |value, byte| value << 8 | u64::from(*byte));
        (!self.unreadable.contains(&address)).then_some(value)
    }
}

impl Jvm {
    fn exported(&self, name: &str) -> Option<&'static (&'static str, u64, &'static str)> {
        let is_exported = match name {
            "CodeCache::_heap" => self.version == 8,
            "CodeCache::_heaps" => self.version > 8,
            "nmethod::_metadata_offset" | "nmethod::_dependencies_offset" => self.version < 25,
            "nmethod::_immutable_data" | "CodeBlob::_mutable_data" => self.version >= 25,
            _ => true,
        };
        FIELDS.iter().find(|field| is_exported && field.0 == name)
    }
}

impl Exports for Jvm {
    fn field(&self, name: &str) -> Option<u64> {
        self.exported(name).map(|field| field.1)
    }

    fn field_type(&self, name: &str) -> Option<&str> {
        self.exported(name).map(|field| field.2)
    }

    fn size(&self, class: &str) -> Option<u64> {
        match class {
            "ConstMethod" => Some(CONST_METHOD_BYTES),
            "HeapBlock" => Some(16),
            "ConstantPool" | "PcDesc" => Some(8),
            _ => None,
        }
    }

    fn is_on(&self, _: &str) -> Option<bool> {
        None
    }

    fn java_version(&self) -> u32 {
        self.version
    }
}

impl Jvm {
    pub fn new(version: u32) -> Self {
        let mut jvm = Self {
            version,
            unreadable: Range::default(),
            interpreter: Range::default(),
            call_stub_return: Address::NULL,
            bytes: vec![0; (STACK_BASE.0 - BASE) as usize],
            next_data: Address(BASE + 32),
            next_block: CODE_CACHE,
        };
        jvm.write(SEGMENT_MAP, &[0xff; 1024]);
        let interpreter = jvm.blob("Interpreter", 0);
        jvm.interpreter = interpreter..interpreter + 512;
        jvm.call_stub_return = jvm.blob("call_stub", 0) + 256;
        let queue = jvm.words(&[interpreter.0, 512]);
        let heap = jvm.words(&[CODE_CACHE.0, LIBRARIES.0, SEGMENT_MAP.0, 0, SEGMENT_SHIFT]);
        let heaps = jvm.words(&[heap.0]);
        let heaps = jvm.words(&[1, heaps.0]);
        jvm.write_words(Address(BASE), &[queue.0, jvm.call_stub_return.0, heap.0, heaps.0]);
        jvm
    }

    pub fn write(&mut self, address: Address, bytes: &[u8]) {
        self.bytes[(address.0 - BASE) as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    pub fn write_words(&mut self, address: Address, words: &[u64]) {
        self.write(address, &Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())));
    }

    /// Sets a field of the blob that has this code.
    pub fn set(&mut self, code: Address, field: &str, value: u32) {
        if let Some(offset) = self.field(field) {
            self.write(code - CODE_OFFSET + offset, &value.to_le_bytes());
        }
    }

    pub fn allocate(&mut self, bytes: &[u8]) -> Address {
        let address = self.next_data;
        self.write(address, bytes);
        self.next_data = address + (bytes.len() as u64).next_multiple_of(8);
        address
    }

    pub fn words(&mut self, words: &[u64]) -> Address {
        self.allocate(&Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes())))
    }

    /// HotSpot's UNSIGNED5 encoding, which has no zero byte since JDK 20.
    fn compressed(&self, numbers: &[u32]) -> Vec<u8> {
        let (excluded, mut bytes) = (u32::from(self.version >= 20), Vec::new());
        for mut rest in numbers.iter().copied() {
            while let Some(high) = rest.checked_sub(192 - excluded) {
                bytes.push((192 + high % 64) as u8);
                rest = high / 64;
            }
            bytes.push((rest + excluded) as u8);
        }
        bytes
    }

    /// A method of the class `a/A`. Its lines 500, 502 and 499 start at the bytecode positions 0, 10 and 300.
    pub fn method(&mut self, name: &str) -> Method {
        let [class, name, descriptor] = ["a/A", name, "()V"]
            .map(|text| self.allocate(&[&(text.len() as u16).to_le_bytes()[..], text.as_bytes()].concat()).0);
        let class = self.words(&[class]);
        let pool = self.words(&[class.0, 0, name, descriptor]);
        let mut bytes = pool.0.to_le_bytes().to_vec();
        bytes.extend([1, BYTECODE_BYTES as u16, 1, 2].into_iter().flat_map(u16::to_le_bytes));
        bytes.extend([0; BYTECODE_BYTES as usize]);
        // Small steps fit a byte. Others follow 0xff, doubled and with the sign in the lowest bit.
        let [first, last] = [[0, 1_000], [580, 5]].map(|step| self.compressed(&step));
        bytes.extend([&[0xff][..], &first, &[10 << 3 | 2, 0xff], &last, &[0]].concat());
        let const_method = self.allocate(&bytes);
        Method(self.words(&[const_method.0, 0]))
    }

    pub fn bytecode_pointer(&self, method: Method, bci: u64) -> Address {
        self.pointer(method.0).unwrap() + CONST_METHOD_BYTES + bci
    }

    /// Takes a block of the code cache, and gives the start of its code. A frame's words include the return address.
    pub fn blob(&mut self, name: &str, frame_words: u32) -> Address {
        let (block, name) = (self.next_block, self.allocate(&[name.as_bytes(), &[0; 8]].concat()));
        self.next_block = block + BLOCK_BYTES;
        // Each segment has a distance back towards the block's first. As after a merge of two blocks, some take two hops.
        let hops = [0, 1, 2, 3, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12];
        self.write(SEGMENT_MAP + (block.after(CODE_CACHE) >> SEGMENT_SHIFT), &hops);
        self.write_words(block, &[0, 1, name.0]);
        let code = block + 16 + CODE_OFFSET;
        self.write(code, &[0x90; 384]);
        self.set(code, "CodeBlob::_size", BLOCK_BYTES as u32 - 16);
        self.set(code, "CodeBlob::_frame_size", frame_words);
        self.set(code, "CodeBlob::_code_offset", CODE_OFFSET as u32);
        code
    }

    /// Gives a blob's block back to the code cache.
    pub fn free(&mut self, code: Address) {
        self.write(code - CODE_OFFSET - 8, &[0]);
    }

    /// Compiles a method, whose frame is built after 16 bytes of code. Each of `places` is an offset in the code, with
    /// the methods and bytecode positions that the instructions up to there belong to, from the outermost on.
    pub fn compile(&mut self, frame_words: u32, places: &[(u32, &[(&str, u32)])]) -> Address {
        let code = self.blob("nmethod", frame_words);
        let start = code - CODE_OFFSET;
        // No scope starts at 0, which stands for none.
        let (mut descriptors, mut scopes, mut methods) = (Vec::new(), vec![0xff], Vec::new());
        for (offset, inlined) in places {
            let mut scope = 0;
            for (name, bci) in *inlined {
                methods.push(self.method(name).0.0);
                let caller = std::mem::replace(&mut scope, scopes.len() as u32);
                scopes.extend(self.compressed(&[caller, methods.len() as u32, bci + 1]));
            }
            descriptors.extend([*offset, scope].into_iter().flat_map(u32::to_le_bytes));
        }
        // JDK 25 keeps the tables outside the code cache, and there the methods follow the relocations.
        let (tables, first, metadata) = if self.version >= 25 {
            let [immutable, mutable] = [(); 2].map(|()| self.allocate(&[0; 256]));
            self.write_words(start + 64, &[immutable.0, mutable.0, 24]);
            (immutable, 8, mutable + 24)
        } else {
            (start, 512, start + 768)
        };
        self.write(tables + u64::from(first), &[&descriptors[..], &scopes].concat());
        self.write_words(metadata, &methods);
        self.write_words(start + 24, &methods[..1]);
        let end = first + descriptors.len() as u32;
        for (field, value) in [
            ("CodeBlob::_frame_complete_offset", 16),
            ("nmethod::_compile_id", code.0 as u32),
            ("nmethod::_stub_offset", (CODE_OFFSET + METHOD_STUBS) as u32),
            ("nmethod::_orig_pc_offset", 8),
            ("nmethod::_metadata_offset", 768),
            ("nmethod::_scopes_pcs_offset", first),
            ("nmethod::_dependencies_offset", end),
            ("nmethod::_scopes_data_offset", end),
        ] {
            self.set(code, field, value);
        }
        code
    }
}
