//! The constant pool. It is only added to, so every index in the class stays valid.

use crate::bytes::{Reader, Writer};
use crate::{Obstacle, Result};

const TEXT: u8 = 1;
const INTEGER: u8 = 3;
const CLASS: u8 = 7;
const METHOD: u8 = 10;
const NAME_AND_TYPE: u8 = 12;

pub struct Pool<'a> {
    /// Each entry from its tag on. Index 0 and the second halves of wide numbers are empty.
    entries: Vec<&'a [u8]>,
    original: &'a [u8],
    added: Vec<u8>,
    count: u16,
}

impl<'a> Pool<'a> {
    pub fn empty() -> Self {
        Self { entries: Vec::new(), original: &[], added: Vec::new(), count: 1 }
    }

    pub fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let count = reader.u16()?;
        let (start, mut entries) = (*reader, vec![&[][..]]);
        while entries.len() < count.into() {
            let (entry, tag) = (*reader, reader.u8()?);
            let length = match tag {
                TEXT => reader.u16()?.into(),
                CLASS | 8 | 16 | 19 | 20 => 2,
                15 => 3,
                INTEGER | 4 | 9..=NAME_AND_TYPE | 17 | 18 => 4,
                5 | 6 => 8,
                _ => return Err(Obstacle::Malformed),
            };
            reader.take(length)?;
            entries.push(reader.since(entry));
            entries.extend(matches!(tag, 5 | 6).then_some(&[][..]));
        }
        // Otherwise what is added would be out of step with its index.
        if entries.len() != usize::from(count) {
            return Err(Obstacle::Malformed);
        }
        Ok(Self { entries, original: reader.since(start), added: Vec::new(), count })
    }

    pub fn write(&self, output: &mut Vec<u8>) {
        output.u16s(&[self.count]);
        output.extend(self.original);
        output.extend(&self.added);
    }

    /// The two bytes at `position` after an entry's tag.
    fn link(&self, index: u16, position: usize) -> Result<u16> {
        let mut entry = Reader(self.entries.get(usize::from(index)).ok_or(Obstacle::Malformed)?);
        entry.take(1 + position)?;
        entry.u16()
    }

    /// In modified UTF-8.
    pub fn text(&self, index: u16) -> Result<&'a [u8]> {
        match self.entries.get(usize::from(index)) {
            Some([TEXT, _, _, text @ ..]) => Ok(text),
            _ => Err(Obstacle::Malformed),
        }
    }

    pub fn class_name(&self, index: u16) -> Result<&'a [u8]> {
        self.text(self.link(index, 0)?)
    }

    /// A method's class and name.
    pub fn method(&self, index: u16) -> Result<(&'a [u8], &'a [u8])> {
        Ok((self.class_name(self.link(index, 0)?)?, self.text(self.link(self.link(index, 2)?, 0)?)?))
    }

    fn add(&mut self, tag: u8, words: &[u16]) -> Result<u16> {
        self.count = self.count.checked_add(1).ok_or(Obstacle::PoolFull)?;
        self.added.push(tag);
        self.added.u16s(words);
        Ok(self.count - 1)
    }

    pub fn add_text(&mut self, text: &str) -> Result<u16> {
        let index = self.add(TEXT, &[text.len() as u16])?;
        self.added.extend(text.bytes());
        Ok(index)
    }

    pub fn add_integer(&mut self, value: u32) -> Result<u16> {
        self.add(INTEGER, &[(value >> 16) as u16, value as u16])
    }

    pub fn add_class(&mut self, name: &str) -> Result<u16> {
        let name = self.add_text(name)?;
        self.add(CLASS, &[name])
    }

    pub fn add_method(&mut self, class: u16, name: &str, descriptor: &str) -> Result<u16> {
        let texts = [self.add_text(name)?, self.add_text(descriptor)?];
        let name_and_type = self.add(NAME_AND_TYPE, &texts)?;
        self.add(METHOD, &[class, name_and_type])
    }
}
