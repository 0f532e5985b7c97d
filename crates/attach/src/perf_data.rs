//! HotSpot's `hsperfdata` file, in which a JVM describes itself without being asked.

const MAGIC: [u8; 4] = [0xca, 0xfe, 0xc0, 0xc0];
const BYTE_ORDER_AT: usize = 4;
const FIRST_ENTRY_AT: usize = 24;
const ENTRY_COUNT_AT: usize = 28;
/// Within an entry, which begins with its length.
const NAME_AT: usize = 4;
const VALUE_AT: usize = 16;

/// The value of a counter that holds text.
pub(crate) fn text(file: &[u8], name: &str) -> Option<String> {
    let is_big_endian = *file.strip_prefix(&MAGIC).and(file.get(BYTE_ORDER_AT))? == 0;
    let number = |bytes: &[u8], at: usize| {
        let word = *bytes.get(at..)?.first_chunk()?;
        Some(if is_big_endian { u32::from_be_bytes(word) } else { u32::from_le_bytes(word) } as usize)
    };
    let mut rest = file.get(number(file, FIRST_ENTRY_AT)?..)?;
    for _ in 0..number(file, ENTRY_COUNT_AT)? {
        let entry: &[u8];
        (entry, rest) = rest.split_at_checked(number(rest, 0)?)?;
        let string = |at: usize| entry.get(number(entry, at)?..)?.split(|byte| *byte == 0).next();
        if string(NAME_AT)? == name.as_bytes() {
            return Some(String::from_utf8_lossy(string(VALUE_AT)?).into_owned());
        }
    }
    None
}
