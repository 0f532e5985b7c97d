//! Cuts bytecode into instructions, and finds their jumps.

use crate::bytes::Reader;
use crate::{Obstacle, Result};

pub const NOP: u8 = 0x00;
pub const LCONST_0: u8 = 0x09;
pub const LDC_W: u8 = 0x13;
pub const ILOAD_0: u8 = 0x1a;
pub const DUP: u8 = 0x59;
const IINC: u8 = 0x84;
const TABLESWITCH: u8 = 0xaa;
const LOOKUPSWITCH: u8 = 0xab;
const IRETURN: u8 = 0xac;
pub const RETURN: u8 = 0xb1;
pub const INVOKEVIRTUAL: u8 = 0xb6;
pub const INVOKESPECIAL: u8 = 0xb7;
pub const INVOKESTATIC: u8 = 0xb8;
pub const NEW: u8 = 0xbb;
pub const ATHROW: u8 = 0xbf;
const WIDE: u8 = 0xc4;

pub struct Instruction<'a> {
    pub offset: usize,
    pub bytes: &'a [u8],
    pub jumps: Vec<Jump>,
}

pub struct Jump {
    /// Where in the instruction the distance stands.
    pub position: usize,
    /// It has four bytes, and not two.
    pub is_wide: bool,
    pub target: usize,
}

impl<'a> Instruction<'a> {
    pub fn read_all(code: &'a [u8]) -> Result<Vec<Self>> {
        let (mut reader, mut all) = (Reader(code), Vec::new());
        while !reader.0.is_empty() {
            all.push(Self::read(code.len() - reader.0.len(), &mut reader)?);
        }
        Ok(all)
    }

    fn read(offset: usize, reader: &mut Reader<'a>) -> Result<Self> {
        let (start, mut jumps) = (*reader, Vec::new());
        let mut jump = |reader: &mut Reader, is_wide: bool| {
            let position = start.0.len() - reader.0.len();
            let distance = if is_wide { reader.i32()? } else { reader.u16()?.cast_signed().into() };
            let target = offset.checked_add_signed(distance as isize).ok_or(Obstacle::Malformed)?;
            jumps.push(Jump { position, is_wide, target });
            Ok(0)
        };
        let operand_bytes = match reader.u8()? {
            0x10 | 0x12 | 0x15..=0x19 | 0x36..=0x3a | 0xa9 | 0xbc => 1,
            0x11 | LDC_W | 0x14 | IINC | 0xb2..=INVOKESTATIC | NEW | 0xbd | 0xc0 | 0xc1 => 2,
            0xc5 => 3,
            0xb9 | 0xba => 4,
            WIDE => 2 + 2 * usize::from(reader.u8()? == IINC),
            0x99..=0xa8 | 0xc6 | 0xc7 => jump(reader, false)?,
            0xc8 | 0xc9 => jump(reader, true)?,
            opcode @ (TABLESWITCH | LOOKUPSWITCH) => {
                reader.take(3 - offset % 4)?;
                jump(reader, true)?;
                let (cases, key_bytes) = match (opcode, i64::from(reader.i32()?)) {
                    (TABLESWITCH, lowest) => (i64::from(reader.i32()?) - lowest + 1, 0),
                    (_, count) => (count, 4),
                };
                for _ in 0..cases {
                    reader.take(key_bytes)?;
                    jump(reader, true)?;
                }
                0
            }
            0xca.. => return Err(Obstacle::Malformed),
            _ => 0,
        };
        reader.take(operand_bytes)?;
        Ok(Self { offset, bytes: reader.since(start), jumps })
    }

    pub fn opcode(&self) -> u8 {
        self.bytes[0]
    }

    pub fn constant(&self) -> Result<u16> {
        Reader(&self.bytes[1..]).u16()
    }

    pub fn returns(&self) -> bool {
        (IRETURN..=RETURN).contains(&self.opcode())
    }

    pub fn writes_first_local(&self) -> bool {
        matches!(
            self.bytes,
            [0x3b | 0x3f | 0x43 | 0x47 | 0x4b] | [0x36..=0x3a, 0] | [WIDE, 0x36..=0x3a, 0, 0]
        )
    }
}

pub fn with_constant(opcode: u8, constant: u16) -> [u8; 3] {
    let [high, low] = constant.to_be_bytes();
    [opcode, high, low]
}
