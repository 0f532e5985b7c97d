//! A thread that builds its stack as x86-64 code would, and the walk of that stack as text.

use jetlag_walker::{
    Address, Bci, Frame, JavaThread, Layout, Memory, Method, NativeRules, Registers, Symbol, Vm, Walk,
};

use crate::jvm::{Jvm, STACK_BASE};
use crate::libraries::{self, FUNCTION_BYTES, LOCALS, function_at, function_named};

/// Any value that is no address.
pub const JUNK: u64 = 0x0bad_0bad;

/// Where [`Thread::compiled`] stands in its method's code.
pub const CALL_SITE: u32 = 48;

pub struct Thread {
    pub jvm: Jvm,
    pub pc: Address,
    pub sp: Address,
    pub fp: Address,
    pub rax: Address,
    pub r13: Address,
    /// The `JavaThread`, which starts with its anchor.
    record: Address,
}

impl Thread {
    /// In `start_thread`.
    pub fn new(version: u32) -> Self {
        let (mut jvm, null) = (Jvm::new(version), Address::NULL);
        libraries::load(&mut jvm);
        let record = jvm.words(&[0; 4]);
        let mut thread = Self { jvm, pc: null, sp: STACK_BASE, fp: null, rax: null, r13: null, record };
        thread.native("start_thread");
        thread
    }

    /// In the interpreted method `main`, which the JVM has called.
    pub fn in_main(version: u32) -> Self {
        let mut thread = Self::new(version);
        thread.call_java().interpreted("main", 1);
        thread
    }

    pub fn push(&mut self, word: u64) -> &mut Self {
        self.sp = self.sp - 8;
        self.jvm.write_words(self.sp, &[word]);
        self
    }

    pub fn pop(&mut self) -> Address {
        self.sp = self.sp + 8;
        self.jvm.pointer(self.sp - 8).unwrap()
    }

    pub fn push_junk(&mut self, words: u64) -> &mut Self {
        (0..words).fold(self, |thread, _| thread.push(JUNK))
    }

    /// Pushes the return address, and jumps.
    pub fn call(&mut self, target: Address) -> &mut Self {
        if let Some(function) = function_at(self.pc) {
            // The call is the function's last instruction, so the return address lies in the next one.
            self.pc = function_named(function.name).1 + FUNCTION_BYTES;
        } else if self.jvm.interpreter.contains(&self.pc) {
            // The interpreter notes its stack pointer in its frame.
            self.jvm.write_words(self.fp - 16, &[self.sp.0]);
        } else if !self.pc.is_null() {
            self.jvm
                .write(self.pc - 5, &[&[0xe8][..], &(target.after(self.pc) as u32).to_le_bytes()].concat());
        }
        self.push(self.pc.0);
        self.pc = target;
        self
    }

    /// `push rbp` and `mov rbp, rsp`.
    pub fn link(&mut self) -> &mut Self {
        self.push(self.fp.0);
        self.fp = self.sp;
        self
    }

    /// Calls a native function, and runs to its middle.
    pub fn native(&mut self, name: &str) -> &mut Self {
        let (function, start) = function_named(name);
        self.call(start).link().push_junk(LOCALS).pc = start + FUNCTION_BYTES / 2;
        if !function.keeps_frame_pointer {
            self.fp = Address(JUNK);
        }
        self
    }

    /// Notes the last Java frame, as generated code does before it calls the JVM or a library.
    pub fn set_anchor(&mut self, pc: Address) -> &mut Self {
        self.jvm.write_words(self.record, &[self.sp.0, pc.0, self.fp.0]);
        self
    }

    /// Goes through the JVM's `call_helper`, which moves the anchor into a `JavaCallWrapper`, into the call stub.
    pub fn call_java(&mut self) -> &mut Self {
        let wrapper = self.native("call_helper").sp;
        let anchor = [0, 8, 16].map(|field| self.jvm.pointer(self.record + field).unwrap().0);
        self.jvm.write_words(wrapper + 8, &anchor);
        self.jvm.write_words(self.record, &[0; 3]);
        self.call(self.jvm.call_stub_return).link().push_junk(5).push(wrapper.0).push_junk(6)
    }

    /// Calls a method in the interpreter, and runs to this bytecode position.
    pub fn interpreted(&mut self, name: &str, bci: u64) -> &mut Self {
        let (method, callers_sp) = (self.jvm.method(name), self.sp);
        let return_address = self.call(self.jvm.interpreter.start + 64).pop();
        // Its local variables lie between the caller's frame and the return address.
        self.push_junk(2).push(return_address.0).link().push(callers_sp.0).push(0).push(method.0.0);
        self.r13 = self.jvm.bytecode_pointer(method, bci);
        // The class's mirror since JDK 9, the method's profile, the constant pool's cache and the local variables' address.
        self.push_junk(if self.jvm.version == 8 { 3 } else { 4 });
        self.push(self.r13.0).push_junk(1)
    }

    /// Calls compiled code with a frame of four words, and runs to a place with these methods, from the outermost on.
    pub fn compiled(&mut self, inlined: &[(&str, u32)]) -> &mut Self {
        let code = self.jvm.compile(4, &[(CALL_SITE, inlined)]);
        self.call(code).link().push_junk(2).pc = code + u64::from(CALL_SITE);
        // Compiled code uses both as ordinary registers.
        (self.fp, self.r13) = (Address(JUNK), Address(JUNK));
        self
    }

    pub fn registers(&self) -> Registers {
        let mut context = [JUNK as i64; 23];
        for (index, value) in [(5, self.r13), (10, self.fp), (13, self.rax), (15, self.sp), (16, self.pc)] {
            context[index] = value.0 as i64;
        }
        Registers::interrupted(&context)
    }

    pub fn frames(&self, registers: Option<Registers>, room: usize) -> Vec<Frame> {
        let (mut frames, mut rules) = (vec![Frame::NativeGap; room], Box::<NativeRules>::default());
        let thread = Some(JavaThread(self.record));
        let depth = self.read(|vm| Walk::new(vm, &self.jvm, &mut rules, thread, &mut frames).run(registers));
        frames[..depth].to_vec()
    }

    pub fn read<T>(&self, read: impl FnOnce(Vm<Jvm>) -> T) -> T {
        read(Vm { memory: &self.jvm, layout: &Layout::new(&self.jvm, &self.jvm).unwrap() })
    }

    /// The stack that a signal would find now.
    pub fn sample(&self) -> String {
        self.describe(&self.frames(Some(self.registers()), 64))
    }

    /// From the leaf on. A Java method has its bytecode position after `@`, and a compiled frame's methods stand in brackets.
    pub fn describe(&self, frames: &[Frame]) -> String {
        let describe = |frame: &Frame| match *frame {
            Frame::Interpreted { method, bci } => self.name(method, Some(bci)),
            Frame::Compiled { pc, compile_id, is_in_body } => {
                let mut names = Vec::new();
                let visit = |method, bci| names.push(self.name(method, bci));
                let found = self.read(|vm| vm.inlined_methods(pc, compile_id, is_in_body, visit));
                found.map_or("(gone)".to_owned(), |()| format!("({})", names.join(" ")))
            }
            Frame::Stub(pc) => {
                let text = self.read(|vm| vm.stubs_name(pc)).unwrap();
                let length = (0..).find(|length| self.jvm.holds(text + u64::from(*length), &[0])).unwrap();
                format!("<{}>", self.text(Symbol { text, length }))
            }
            Frame::Native(pc) => function_at(pc).map_or("?", |function| function.name).to_owned(),
            marker => format!("{marker:?}"),
        };
        Vec::from_iter(frames.iter().map(describe)).join(" ")
    }

    fn name(&self, method: Method, bci: Option<Bci>) -> String {
        let name = self.text(self.read(|vm| vm.method_symbols(method)).unwrap().name);
        bci.map_or(name.clone(), |bci| format!("{name}@{}", bci.0))
    }

    pub fn text(&self, symbol: Symbol) -> String {
        let mut bytes = vec![0; symbol.length.into()];
        self.jvm.bytes(symbol.text, &mut bytes).unwrap();
        String::from_utf8(bytes).unwrap()
    }
}
