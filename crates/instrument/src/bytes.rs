//! Big-endian numbers, in and out.

use crate::{Obstacle, Result};

#[derive(Clone, Copy)]
pub struct Reader<'a>(pub &'a [u8]);

impl<'a> Reader<'a> {
    pub fn take(&mut self, count: usize) -> Result<&'a [u8]> {
        self.0.split_off(..count).ok_or(Obstacle::Malformed)
    }

    fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.take(N)?.try_into().map_err(|_| Obstacle::Malformed)
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_be_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_be_bytes)
    }

    pub fn i32(&mut self) -> Result<i32> {
        self.array().map(i32::from_be_bytes)
    }

    /// Bytes that follow their 32-bit length.
    pub fn block(&mut self) -> Result<&'a [u8]> {
        let length = self.i32()?.cast_unsigned();
        self.take(length as usize)
    }

    /// Items that follow their 16-bit count.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        (0..self.u16()?).map(|_| item(self)).collect()
    }

    /// What has been read since this stood at `earlier`.
    pub fn since(self, earlier: Self) -> &'a [u8] {
        &earlier.0[..earlier.0.len() - self.0.len()]
    }
}

pub trait Writer {
    fn u16s(&mut self, values: &[u16]);
    fn block(&mut self, bytes: &[u8]);
}

impl Writer for Vec<u8> {
    fn u16s(&mut self, values: &[u16]) {
        self.extend(values.iter().flat_map(|value| value.to_be_bytes()));
    }

    fn block(&mut self, bytes: &[u8]) {
        self.extend((bytes.len() as u32).to_be_bytes());
        self.extend(bytes);
    }
}

pub fn narrow(value: usize) -> Result<u16> {
    value.try_into().map_err(|_| Obstacle::TooLarge)
}

#[derive(Clone, Copy)]
pub struct Attribute<'a> {
    pub name: u16,
    pub body: &'a [u8],
}

impl<'a> Attribute<'a> {
    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        Ok(Self { name: reader.u16()?, body: reader.block()? })
    }

    pub fn write(self, output: &mut Vec<u8>) {
        output.u16s(&[self.name]);
        output.block(self.body);
    }
}
