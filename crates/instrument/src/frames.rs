//! The stack map frames, which tell the verifier the types at each jump's target.

use crate::bytes::{Reader, Writer, narrow};
use crate::{Obstacle, Result};

// The kinds that spell out their distance from the frame before.
const ONE_STACK_ITEM: u8 = 247;
const SAME: u8 = 251;
const FULL: u8 = 255;

const UNINITIALIZED_THIS: u8 = 6;
const OBJECT: u8 = 7;
/// Its operand is the offset of a `new`.
const UNINITIALIZED: u8 = 8;

#[derive(Clone, Copy)]
struct Type {
    tag: u8,
    operand: Option<u16>,
}

pub struct Frame {
    pub offset: usize,
    kind: u8,
    locals: Vec<Type>,
    stack: Vec<Type>,
}

impl Type {
    fn read(reader: &mut Reader) -> Result<Self> {
        let tag = reader.u8()?;
        Ok(Self { tag, operand: matches!(tag, OBJECT | UNINITIALIZED).then(|| reader.u16()).transpose()? })
    }
}

impl Frame {
    pub fn read_all(table: &[u8]) -> Result<Vec<Self>> {
        let mut next = 0;
        Reader(table).list(|reader| {
            let (kind, distance) = match reader.u8()? {
                short @ 0..64 => (SAME, short.into()),
                short @ 64..128 => (ONE_STACK_ITEM, u16::from(short) - 64),
                128..ONE_STACK_ITEM => return Err(Obstacle::Malformed),
                kind => (kind, reader.u16()?),
            };
            let (locals, stack) = match kind {
                ONE_STACK_ITEM => (Vec::new(), vec![Type::read(reader)?]),
                FULL => (reader.list(Type::read)?, reader.list(Type::read)?),
                _ => ((SAME..kind).map(|_| Type::read(reader)).collect::<Result<_>>()?, Vec::new()),
            };
            next += usize::from(distance) + 1;
            Ok(Self { offset: next - 1, kind, locals, stack })
        })
    }

    /// For a handler that uses no local, and so fits whatever they hold.
    pub fn of_handler(offset: usize, throwable: u16, is_before_super: bool) -> Self {
        let this = is_before_super.then_some(Type { tag: UNINITIALIZED_THIS, operand: None });
        let stack = vec![Type { tag: OBJECT, operand: Some(throwable) }];
        Self { offset, kind: FULL, locals: this.into_iter().collect(), stack }
    }

    pub fn drops_uninitialized_this(&self) -> bool {
        self.kind == FULL && self.locals.first().is_none_or(|first| first.tag != UNINITIALIZED_THIS)
    }

    pub fn relocate(&mut self, moved: impl Fn(usize) -> Result<u16>) -> Result<()> {
        self.offset = moved(self.offset)?.into();
        for each in self.locals.iter_mut().chain(&mut self.stack).filter(|each| each.tag == UNINITIALIZED) {
            each.operand = each.operand.map(|offset| moved(offset.into())).transpose()?;
        }
        Ok(())
    }

    pub fn write_all(frames: &[Self]) -> Result<Vec<u8>> {
        let (mut table, mut next) = (Vec::new(), 0);
        table.u16s(&[narrow(frames.len())?]);
        for frame in frames {
            table.push(frame.kind);
            table.u16s(&[narrow(frame.offset.checked_sub(next).ok_or(Obstacle::Malformed)?)?]);
            next = frame.offset + 1;
            for types in [&frame.locals, &frame.stack] {
                if frame.kind == FULL {
                    table.u16s(&[narrow(types.len())?]);
                }
                for each in types {
                    table.push(each.tag);
                    table.u16s(each.operand.as_slice());
                }
            }
        }
        Ok(table)
    }
}
