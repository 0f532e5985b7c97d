//! A class file, taken apart as far as its methods.

use crate::bytes::{Attribute, Reader, Writer};
use crate::code::{Code, Constants};
use crate::instructions::RETURN;
use crate::pool::Pool;
use crate::{MethodNumber, Obstacle, Result, constructor};

pub const MAGIC: [u8; 4] = [0xca, 0xfe, 0xba, 0xbe];
const FIRST_WITH_FRAMES: u16 = 50;
/// A later one may have frames or rules that we do not know.
const NEWEST_VERSION: u16 = 70;

const BRIDGE: u16 = 0x40;
const SYNTHETIC: u16 = 0x1000;

pub struct Class<'a> {
    /// With slashes. Names are in modified UTF-8.
    pub name: &'a [u8],
    version: u16,
    before_pool: &'a [u8],
    pool: Pool<'a>,
    before_methods: &'a [u8],
    methods: Vec<Member<'a>>,
    after_methods: &'a [u8],
}

struct Member<'a> {
    flags: u16,
    name: u16,
    descriptor: u16,
    attributes: Vec<Attribute<'a>>,
}

pub struct Rewritten<'a> {
    pub bytes: Vec<u8>,
    pub traced: Vec<&'a [u8]>,
    pub skipped: Vec<(&'a [u8], Obstacle)>,
}

impl<'a> Member<'a> {
    fn read(reader: &mut Reader<'a>) -> Result<Self> {
        let [flags, name, descriptor] = [reader.u16()?, reader.u16()?, reader.u16()?];
        Ok(Self { flags, name, descriptor, attributes: reader.list(Attribute::read)? })
    }

    fn attribute(&self, pool: &Pool, name: &[u8]) -> Option<Attribute<'a>> {
        self.attributes.iter().copied().find(|attribute| pool.text(attribute.name) == Ok(name))
    }

    /// None for a method without code, for one that a compiler made only to pass a call on, and for an empty finalizer.
    fn traceable(&self, pool: &Pool<'a>) -> Option<(&'a [u8], Attribute<'a>)> {
        let name = pool.text(self.name).ok()?;
        let is_accessor = self.flags & SYNTHETIC != 0 && (name.starts_with(b"access$") || name == b"<init>");
        let code = self.attribute(pool, b"Code")?;
        // With probes, every instance of the class would go through the finalizer's queue, for good.
        let is_empty_finalizer = name == b"finalize" && code.body.get(4..9) == Some(&[0, 0, 0, 1, RETURN]);
        (self.flags & BRIDGE == 0 && !is_accessor && !is_empty_finalizer).then_some((name, code))
    }

    /// The JDK's annotation has no values, so its type is at an even position among others like it.
    fn is_intrinsic(&self, pool: &Pool) -> bool {
        let annotations =
            self.attribute(pool, b"RuntimeVisibleAnnotations").map_or(&[][..], |each| each.body);
        let mut texts =
            annotations.as_chunks().0.iter().flat_map(|word| pool.text(u16::from_be_bytes(*word)));
        texts.any(|text| text.starts_with(b"Ljdk/internal/") && text.ends_with(b"IntrinsicCandidate;"))
    }
}

impl<'a> Class<'a> {
    pub fn parse(bytes: &'a [u8]) -> Result<Self> {
        let mut reader = Reader(bytes.strip_prefix(&MAGIC).ok_or(Obstacle::Malformed)?);
        let (_minor_version, version) = (reader.u16()?, reader.u16()?);
        let (before_pool, pool) = (reader.since(Reader(bytes)), Pool::read(&mut reader)?);
        let after_pool = reader;
        let (_flags, this, _parent) = (reader.u16()?, reader.u16()?, reader.u16()?);
        let (_interfaces, _fields) = (reader.list(Reader::u16)?, reader.list(Member::read)?);
        let (before_methods, methods) = (reader.since(after_pool), reader.list(Member::read)?);
        let name = pool.class_name(this)?;
        Ok(Self { name, version, before_pool, pool, before_methods, methods, after_methods: reader.0 })
    }

    pub fn traceable_methods(&self) -> impl Iterator<Item = &'a [u8]> {
        self.methods.iter().filter_map(|method| Some(method.traceable(&self.pool)?.0))
    }

    /// Traces each method that `number_of` gives a number for its name.
    pub fn rewrite(
        mut self,
        mut number_of: impl FnMut(&[u8]) -> Option<MethodNumber>,
    ) -> Result<Rewritten<'a>> {
        if self.version > NEWEST_VERSION {
            return Err(Obstacle::UnknownVersion);
        }
        let pool = &mut self.pool;
        let constants = Constants::add(pool, self.version >= FIRST_WITH_FRAMES)?;
        let (mut traced, mut skipped, mut methods) = (Vec::new(), Vec::new(), Vec::new());
        for method in &self.methods {
            let mut new_code = None;
            if let Some((name, code)) = method.traceable(pool)
                && let Some(number) = number_of(name)
            {
                let number = pool.add_integer(number.0)?;
                let rewrite = || {
                    if method.is_intrinsic(pool) {
                        return Err(Obstacle::Intrinsic);
                    }
                    let code = Code::read(code.body, pool)?;
                    let delegation = (name == b"<init>").then(|| constructor::delegation(&code, pool));
                    code.with_probes(pool, &constants, number, delegation.transpose()?)
                };
                match rewrite() {
                    Ok(body) => {
                        new_code = Some((code.name, body));
                        traced.push(name);
                    }
                    Err(obstacle) => skipped.push((name, obstacle)),
                }
            }
            methods.u16s(&[method.flags, method.name, method.descriptor, method.attributes.len() as u16]);
            for attribute in &method.attributes {
                match &new_code {
                    Some((name, body)) if *name == attribute.name => Attribute { name: *name, body },
                    _ => *attribute,
                }
                .write(&mut methods);
            }
        }
        let mut bytes = self.before_pool.to_vec();
        pool.write(&mut bytes);
        bytes.extend(self.before_methods);
        bytes.u16s(&[self.methods.len() as u16]);
        bytes.extend(methods);
        bytes.extend(self.after_methods);
        Ok(Rewritten { bytes, traced, skipped })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::instructions::{INVOKESPECIAL, NOP, with_constant};
    use crate::probe::Builder;

    const GOTO: u8 = 0xa7;

    /// What keeps a method from being traced. Its code is made from a call to `Object`'s constructor.
    fn obstacle(name: &str, code: impl Fn([u8; 3]) -> Vec<u8>) -> Option<Obstacle> {
        let mut builder = Builder::new("Sample").unwrap();
        let parent = builder.pool.add_class("java/lang/Object").unwrap();
        let call = with_constant(INVOKESPECIAL, builder.pool.add_method(parent, "<init>", "()V").unwrap());
        builder.method(0, name, "()V", Some(&code(call))).unwrap();
        let bytes = builder.finish().unwrap();
        let rewritten = Class::parse(&bytes).unwrap().rewrite(|_| Some(MethodNumber(7))).unwrap();
        assert_eq!(rewritten.traced.len() + rewritten.skipped.len(), 1);
        rewritten.skipped.first().map(|(_, obstacle)| *obstacle)
    }

    #[test]
    fn a_method_near_a_limit_is_left_alone() {
        let of_length = |length: usize| obstacle("run", |_| [vec![NOP; length - 1], vec![RETURN]].concat());
        assert_eq!([7_975, 8_001, 65_510].map(of_length), [None; 3]);
        assert_eq!(
            [7_976, 65_511].map(of_length),
            [Some(Obstacle::WouldNotCompile), Some(Obstacle::TooLarge)]
        );
        let over_a_return = [&with_constant(GOTO, 32_764)[..], &[NOP; 32_760], &[RETURN; 2]].concat();
        assert_eq!(obstacle("run", |_| over_a_return.clone()), Some(Obstacle::TooLarge));
    }

    #[test]
    fn a_constructor_needs_one_call_to_super_that_no_jump_passes() {
        assert_eq!(obstacle("<init>", |call| [&call[..], &[RETURN]].concat()), None);
        let twice = obstacle("<init>", |call| [&call[..], &[RETURN], &call, &[RETURN]].concat());
        let passed = obstacle("<init>", |call| [&with_constant(GOTO, 6)[..], &call, &[RETURN]].concat());
        assert_eq!([twice, passed], [Some(Obstacle::UnusualConstructor); 2]);
    }

    #[test]
    fn an_empty_finalizer_stays_empty() {
        for (code, traceable) in [(&[RETURN][..], 0), (&[NOP, RETURN], 1)] {
            let mut builder = Builder::new("Sample").unwrap();
            builder.method(0, "finalize", "()V", Some(code)).unwrap();
            let bytes = builder.finish().unwrap();
            assert_eq!(Class::parse(&bytes).unwrap().traceable_methods().count(), traceable);
        }
    }

    proptest! {
        #[test]
        fn a_damaged_class_is_refused_or_stays_readable(damage: Vec<(prop::sample::Index, u8)>) {
            let mut bytes = crate::probe::class_file(true).unwrap();
            damage.iter().take(3).for_each(|(index, byte)| *index.get_mut(&mut bytes) = *byte);
            if let Ok(rewritten) = Class::parse(&bytes).and_then(|class| class.rewrite(|_| Some(MethodNumber(1)))) {
                prop_assert!(Class::parse(&rewritten.bytes).is_ok());
            }
        }
    }
}
