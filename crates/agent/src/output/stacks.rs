//! One chunk's stacks: from a walk's frames to methods and lines.

use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::quality::FixedState;
use hashbrown::HashMap;
use jetlag_jfr::{ChunkWriter, Datum, Key};
use jetlag_walker::{Address, Bci, Class, Frame, Method};

use super::methods::{ACC_NATIVE, Methods};
use super::schema::{self, FrameType};
use super::stubs;
use super::symbols::Symbols;
use crate::control::Agent;

/// With the inlined ones.
const MAX_FRAMES: usize = 16_384;

/// The frames that call it are the carrier thread's, and say nothing of the virtual thread's work.
const CONTINUATION_ENTRY: [&[u8]; 2] = [b"jdk/internal/vm/Continuation", b"enterSpecial"];

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct NamedFrame {
    method: Key,
    line: u16,
    bci: Bci,
    frame_type: FrameType,
}

/// What naming needs beside the chunk's own tables.
pub struct Context<'a> {
    pub agent: &'a Agent,
    pub writer: &'a mut ChunkWriter,
    pub symbols: &'a mut Symbols,
}

#[derive(Default)]
pub struct Stacks {
    methods: Methods,
    /// By a hash of their frames, which are not kept.
    stacks: HashMap<u64, Key>,
    /// Where in `named` each place in the code has its frames.
    places: HashMap<Frame, Range<u32>>,
    named: Vec<NamedFrame>,
    continuation_entry: Option<Key>,
    current: Vec<NamedFrame>,
}

impl Stacks {
    /// Roughly.
    pub fn memory_bytes(&self) -> usize {
        self.methods.memory_bytes()
            + 32 * self.stacks.len()
            + 48 * self.places.len()
            + size_of_val(&self.named[..])
    }

    /// Other code may be at the same addresses now.
    pub fn forget_places(&mut self) {
        self.places.clear();
        self.named.clear();
    }

    pub fn stack(&mut self, context: &mut Context, frames: &[Frame]) -> Key {
        self.current.clear();
        let mut is_truncated = false;
        for (index, frame) in frames.iter().enumerate() {
            if *frame == Frame::NativeGap && is_native_method(context, &frames[..index]) {
                continue;
            }
            is_truncated = *frame == Frame::Truncated || self.current.len() >= MAX_FRAMES;
            if is_truncated {
                break;
            }
            let before = self.current.len();
            self.push(context, *frame);
            if before > 0 && self.current.last().map(|frame| frame.method) == self.continuation_entry {
                self.current.pop();
                break;
            }
        }
        // The last compiled frame may have brought several methods.
        is_truncated |= self.current.len() > MAX_FRAMES;
        self.current.truncate(MAX_FRAMES);
        self.intern(context.writer, is_truncated)
    }

    pub fn class(&mut self, context: &mut Context, class: Class) -> Option<Key> {
        self.methods.class(context.writer, context.agent.memory, context.agent.vm().class_name(class)?)
    }

    pub fn marker(&mut self, context: &mut Context, name: &str) -> Key {
        self.current.clear();
        self.push_native(context, "", name, FrameType::Native);
        self.intern(context.writer, false)
    }

    fn push(&mut self, context: &mut Context, frame: Frame) {
        if let Some(place) = self.places.get(&frame) {
            return self.current.extend(&self.named[place.start as usize..place.end as usize]);
        }
        let start = self.current.len();
        match frame {
            // Never remembered, since nothing tells a method from a later one at the same address.
            Frame::Interpreted { method, bci } => {
                return self.push_java(context, method, Some(bci), FrameType::Interpreted);
            }
            Frame::Compiled { pc, compile_id, is_in_body } => {
                self.push_compiled(context, pc, compile_id, is_in_body)
            }
            Frame::Stub(pc) => self.push_native(context, "", &stub_name(context.agent, pc), FrameType::Jvm),
            Frame::Native(pc) => match context.symbols.name(pc) {
                Some((library, name)) => self.push_native(context, &library, &name, FrameType::Native),
                None => self.push_native(context, "unknown", "[unknown native code]", FrameType::Native),
            },
            Frame::NativeGap => {
                self.push_native(context, "unknown", "[unknown native frames]", FrameType::Native)
            }
            Frame::Broken(failure) => {
                self.push_native(context, "", &format!("[broken: {}]", failure.reason()), FrameType::Native)
            }
            Frame::Truncated => {}
        }
        let first = self.named.len() as u32;
        self.named.extend(&self.current[start..]);
        self.places.insert(frame, first..self.named.len() as u32);
    }

    fn push_compiled(&mut self, context: &mut Context, pc: Address, compile_id: u32, is_in_body: bool) {
        let mut methods: Vec<(Method, Option<Bci>)> = Vec::new();
        if context
            .agent
            .vm()
            .inlined_methods(pc, compile_id, is_in_body, |method, bci| methods.push((method, bci)))
            .is_none()
        {
            return self.push_native(context, "", "[unloaded code]", FrameType::Native);
        }
        for (callers, (method, bci)) in (0..methods.len()).rev().zip(methods) {
            self.push_java(
                context,
                method,
                bci,
                if callers == 0 { FrameType::Compiled } else { FrameType::Inlined },
            );
        }
    }

    fn push_java(&mut self, context: &mut Context, method: Method, bci: Option<Bci>, frame_type: FrameType) {
        let (vm, memory) = (context.agent.vm(), context.agent.memory);
        let named = vm
            .method_symbols(method)
            .and_then(|symbols| Some((symbols, self.methods.java(context.writer, memory, symbols)?)));
        let Some((symbols, key)) = named else {
            return self.push_native(context, "", "[unloaded code]", FrameType::Native);
        };
        let is_native = symbols.modifiers & ACC_NATIVE != 0;
        if is_native
            && [symbols.class, symbols.name]
                .iter()
                .zip(CONTINUATION_ENTRY)
                .all(|(symbol, text)| symbol.is(&memory, text))
        {
            self.continuation_entry = Some(key);
        }
        let line = vm.line(method, bci.unwrap_or_default()).unwrap_or(0);
        let frame_type = if is_native { FrameType::Native } else { frame_type };
        self.current.push(NamedFrame { method: key, line, bci: bci.unwrap_or_default(), frame_type });
    }

    fn push_native(&mut self, context: &mut Context, library: &str, name: &str, frame_type: FrameType) {
        let method = self.methods.native(context.writer, library, name);
        self.current.push(NamedFrame { method, line: 0, bci: Bci(0), frame_type });
    }

    fn intern(&mut self, writer: &mut ChunkWriter, is_truncated: bool) -> Key {
        let next = Key(self.stacks.len() as u64 + 1);
        *self.stacks.entry(FixedState::default().hash_one((&self.current, is_truncated))).or_insert_with(
            || {
                let frames = self.current.iter().map(|frame| {
                    [frame.method.0, frame.line.into(), frame.bci.0.into(), frame.frame_type as u64]
                });
                writer.constant(
                    schema::STACK_TRACE,
                    next,
                    &[Datum::Boolean(is_truncated), Datum::Rows(frames.collect())],
                );
                next
            },
        )
    }
}

/// Whether the last frame is a JNI function. Java calls that directly, so a walk that ends there has missed nothing.
fn is_native_method(context: &mut Context, frames: &[Frame]) -> bool {
    let Some(Frame::Native(pc)) = frames.last() else { return false };
    context.symbols.name(*pc).is_some_and(|(_, name)| name.starts_with("Java_"))
}

/// Without what differs from one JVM to the next.
fn stub_name(agent: &Agent, pc: Address) -> String {
    let blob_name = || agent.vm().stubs_name(pc).map(|name| agent.memory.c_string(name, 128));
    let name = stubs::name(pc).or_else(blob_name).unwrap_or_else(|| "unloaded stub".to_owned());
    name.split("(0x").next().unwrap_or_default().trim().to_owned()
}
