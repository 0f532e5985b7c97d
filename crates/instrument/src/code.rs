//! Rewrites one method's `Code` attribute.

use std::ops::Range;

use crate::bytes::{Attribute, Reader, Writer, narrow};
use crate::constructor::Delegation;
use crate::frames::Frame;
use crate::instructions::{ATHROW, INVOKESTATIC, Instruction, LDC_W, NOP, with_constant};
use crate::pool::Pool;
use crate::probe::{self, Signal};
use crate::{Obstacle, Result};

/// HotSpot's `HugeMethodLimit`.
const LARGEST_COMPILED: usize = 8_000;
const STACK_MAP_TABLE: &str = "StackMapTable";

/// The constants that the added code refers to, in one class.
pub struct Constants {
    signals: [u16; Signal::ALL.len()],
    throwable: u16,
    /// None in a class from before there were frames.
    stack_map_table: Option<u16>,
}

impl Constants {
    pub fn add(pool: &mut Pool, has_frames: bool) -> Result<Self> {
        let (class, mut signals) = (pool.add_class(probe::CLASS)?, [0; Signal::ALL.len()]);
        for signal in Signal::ALL {
            signals[signal as usize] = pool.add_method(class, signal.name(), probe::DESCRIPTOR)?;
        }
        let stack_map_table = has_frames.then(|| pool.add_text(STACK_MAP_TABLE)).transpose()?;
        Ok(Self { signals, throwable: pool.add_class("java/lang/Throwable")?, stack_map_table })
    }
}

pub struct Handler {
    pub start: usize,
    pub end: usize,
    pub target: usize,
    class: u16,
}

pub struct Code<'a> {
    max_stack: u16,
    max_locals: u16,
    length: usize,
    pub instructions: Vec<Instruction<'a>>,
    pub handlers: Vec<Handler>,
    pub frames: Vec<Frame>,
    attributes: Vec<Attribute<'a>>,
}

/// The new bytecode.
struct Draft {
    bytes: Vec<u8>,
    /// By an old offset: where a jump to it now goes.
    moved: Vec<Option<usize>>,
    /// The code whose exceptions end the call, and whether it comes before `super`.
    guarded: Vec<(Range<usize>, bool)>,
}

impl Draft {
    fn moved(&self, offset: usize) -> Result<u16> {
        narrow(self.moved.get(offset).copied().flatten().ok_or(Obstacle::Malformed)?)
    }
}

impl<'a> Code<'a> {
    pub fn read(body: &'a [u8], pool: &Pool) -> Result<Self> {
        let mut reader = Reader(body);
        let (max_stack, max_locals, code) = (reader.u16()?, reader.u16()?, reader.block()?);
        let handlers = reader.list(|reader| {
            let [start, end, target] = [reader.u16()?, reader.u16()?, reader.u16()?].map(usize::from);
            Ok(Handler { start, end, target, class: reader.u16()? })
        })?;
        let attributes = reader.list(Attribute::read)?;
        let table = attributes.iter().find(|each| pool.text(each.name) == Ok(STACK_MAP_TABLE.as_bytes()));
        let frames = table.map(|table| Frame::read_all(table.body)).transpose()?.unwrap_or_default();
        let instructions = Instruction::read_all(code)?;
        Ok(Self { max_stack, max_locals, length: code.len(), instructions, handlers, frames, attributes })
    }

    /// `number` is the constant that holds the method's number.
    pub fn with_probes(
        mut self,
        pool: &Pool,
        constants: &Constants,
        number: u16,
        delegation: Option<Delegation>,
    ) -> Result<Vec<u8>> {
        // Eight bytes, so that the padding of every switch stays right.
        let probe = |signal: Signal| {
            let call = with_constant(INVOKESTATIC, constants.signals[signal as usize]);
            [&with_constant(LDC_W, number)[..], &call, &[NOP; 2]].concat()
        };
        let mut draft = self.draft(probe, delegation)?;
        let mut handlers = Vec::new();
        for Handler { start, end, target, class } in &self.handlers {
            handlers.push([draft.moved(*start)?, draft.moved(*end)?, draft.moved(*target)?, *class]);
        }
        self.frames.iter_mut().try_for_each(|frame| frame.relocate(|offset| draft.moved(offset)))?;
        // Ours come last, so that they get only what the method lets out.
        for (range, is_before_super) in draft.guarded.iter().filter(|(range, _)| !range.is_empty()) {
            handlers.push([narrow(range.start)?, narrow(range.end)?, narrow(draft.bytes.len())?, 0]);
            self.frames.push(Frame::of_handler(draft.bytes.len(), constants.throwable, *is_before_super));
            draft.bytes.extend(probe(Signal::Throw).into_iter().chain([ATHROW]));
        }
        if usize::from(narrow(draft.bytes.len())?) > LARGEST_COMPILED && self.length <= LARGEST_COMPILED {
            return Err(Obstacle::WouldNotCompile);
        }

        let mut attributes = self.debugging_tables(pool, &draft)?;
        if let Some(name) = constants.stack_map_table {
            attributes.push((name, Frame::write_all(&self.frames)?));
        }
        let mut body = Vec::new();
        body.u16s(&[narrow(usize::from(self.max_stack.max(1)) + 1)?, self.max_locals]);
        body.block(&draft.bytes);
        body.u16s(&[narrow(handlers.len())?]);
        body.u16s(handlers.as_flattened());
        body.u16s(&[narrow(attributes.len())?]);
        attributes.iter().for_each(|(name, table)| Attribute { name: *name, body: table }.write(&mut body));
        Ok(body)
    }

    fn draft(&self, probe: impl Fn(Signal) -> Vec<u8>, delegation: Option<Delegation>) -> Result<Draft> {
        let (mut bytes, mut moved) = (probe(Signal::Enter), vec![None; self.length + 1]);
        let (mut guarded, mut guarded_from, mut places) = (Vec::new(), bytes.len(), Vec::new());
        for instruction in &self.instructions {
            let delegation = delegation.filter(|delegation| delegation.offset == instruction.offset);
            let is_bracketed = delegation.is_some_and(|delegation| delegation.may_throw);
            moved[instruction.offset] = Some(bytes.len());
            if instruction.returns() {
                bytes.extend(probe(Signal::Return));
            } else if is_bracketed {
                bytes.extend(probe(Signal::Delegate));
            }
            let place = bytes.len();
            places.push(place);
            bytes.extend(instruction.bytes);
            if delegation.is_some() {
                guarded.push((guarded_from..place, true));
                guarded_from = bytes.len();
            }
            if is_bracketed {
                bytes.extend(probe(Signal::Resume));
            }
        }
        moved[self.length] = Some(bytes.len());
        guarded.push((guarded_from..bytes.len(), false));

        let mut draft = Draft { bytes, moved, guarded };
        for (instruction, place) in self.instructions.iter().zip(places) {
            for jump in &instruction.jumps {
                let distance = i32::from(draft.moved(jump.target)?) - place as i32;
                let field = &mut draft.bytes[place + jump.position..];
                if jump.is_wide {
                    field[..4].copy_from_slice(&distance.to_be_bytes());
                } else {
                    let distance = i16::try_from(distance).map_err(|_| Obstacle::TooLarge)?;
                    field[..2].copy_from_slice(&distance.to_be_bytes());
                }
            }
        }
        Ok(draft)
    }

    /// The JVM reads no other attribute of code, so the others are left out.
    fn debugging_tables(&self, pool: &Pool, draft: &Draft) -> Result<Vec<(u16, Vec<u8>)>> {
        // The first line and the parameters also cover the probe on entry.
        let start_of = |offset: u16| if offset == 0 { Ok(0) } else { draft.moved(offset.into()) };
        let line = |reader: &mut Reader| Ok(vec![start_of(reader.u16()?)?, reader.u16()?]);
        let variable = |reader: &mut Reader| {
            let (old_start, length) = (reader.u16()?, reader.u16()?);
            let (start, end) =
                (start_of(old_start)?, draft.moved(usize::from(old_start) + usize::from(length))?);
            Ok(vec![start, end - start, reader.u16()?, reader.u16()?, reader.u16()?])
        };
        let mut tables = Vec::new();
        for attribute in &self.attributes {
            let rows = match pool.text(attribute.name)? {
                b"LineNumberTable" => Reader(attribute.body).list(line)?,
                b"LocalVariableTable" | b"LocalVariableTypeTable" => Reader(attribute.body).list(variable)?,
                _ => continue,
            };
            let mut table = Vec::new();
            table.u16s(&[narrow(rows.len())?]);
            table.u16s(&rows.concat());
            tables.push((attribute.name, table));
        }
        Ok(tables)
    }
}
