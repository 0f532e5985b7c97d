//! Blanks in place what may be secret in a chunk, and what no server reads, so that neither leaves the node.
//!
//! Our settings leave out the environment and the system properties, but another recording in the same JVM may ask
//! for them, and the command line is part of an event that the import needs.

use jetlag_jfr::{Chunk, FormatError};
use jetlag_profile::import::DEBUG_FLAG;
use jetlag_profile::secrets;

/// `visit` is shown the chunk first, which spares it a parsing of its own.
pub fn blank(bytes: &mut [u8], visit: impl FnOnce(&Chunk)) -> Result<(), FormatError> {
    let chunk = Chunk::parse(bytes)?;
    visit(&chunk);
    let mut blanks = secrets::blanks(&chunk);
    unread_texts(&chunk)?.into_iter().for_each(|text| blanks.add_text(text));
    blanks.apply(bytes);
    Ok(())
}

/// Labels, descriptions and the names of flags, which are a quarter of what an idle JVM would send. The metadata's
/// names and units have no spaces.
fn unread_texts<'a>(chunk: &'a Chunk) -> Result<Vec<&'a [u8]>, FormatError> {
    let prose = chunk.metadata_texts()?.into_iter().filter(|each| each.text.contains(' '));
    let flag_type = chunk.metadata().types().find(|(_, described)| described.name == "jdk.BooleanFlag");
    let flags =
        chunk.events().filter(|event| flag_type.is_some_and(|(index, _)| index == event.type_index()));
    let names =
        flags.map(|flag| flag.get("name")).filter(|name| name.text().is_some_and(|name| name != DEBUG_FLAG));
    Ok(prose.map(|each| each.encoded).chain(names.map(|name| name.encoded())).collect())
}

#[cfg(test)]
mod tests {
    use jetlag_jfr::{ChunkWriter, Clock, Datum, FieldDefinition};

    use super::*;

    #[test]
    fn a_chunk_keeps_only_what_cannot_be_secret() {
        let fields = [
            (
                "jdk.JVMInformation",
                "jvmArguments",
                "-Xmx1g -Dpin=1 -XX:+UseG1GC -XX:OnError=x -javaagent:a=k",
                "-Xmx1g -XX:+UseG1GC -XX:OnError= -javaagent:a=",
            ),
            ("jdk.InitialSystemProperty", "value", "-Xmx1g é", ""),
            ("jdk.JavaExceptionThrow", "message", "open sesame", ""),
            ("jdk.FileRead", "path", "/etc/hosts", "/etc/hosts"),
        ];
        let mut writer = ChunkWriter::new(Clock { start_nanos: 1, start_ticks: 0, ticks_per_second: 1_000 });
        for (event, field, text, _) in fields {
            writer.define_event(event, vec![FieldDefinition::inline(field, "java.lang.String")]);
            writer.event(event, &[Datum::Text(Some(text.to_owned()))]);
        }
        let mut bytes = writer.finish(1);
        blank(&mut bytes, |_| {}).unwrap();
        let chunk = Chunk::parse(&bytes).unwrap();
        let left = chunk
            .events()
            .map(|event| Vec::from_iter(event.at(0).text().unwrap().split_whitespace()).join(" "));
        assert_eq!(Vec::from_iter(left), fields.map(|(.., kept)| kept));
    }

    #[test]
    fn a_chunk_loses_the_texts_that_no_server_reads() {
        let mut writer = ChunkWriter::new(Clock { start_nanos: 1, start_ticks: 0, ticks_per_second: 1_000 });
        let name = FieldDefinition::inline("name", "java.lang.String");
        writer.type_id("jdk.jfr.Label");
        let labelled = FieldDefinition { annotation: Some(("jdk.jfr.Label", "Flag Name")), ..name };
        writer.define_event("jdk.BooleanFlag", vec![labelled, FieldDefinition::timespan("age", "SECONDS")]);
        for flag in ["UseG1GC", DEBUG_FLAG] {
            writer.event("jdk.BooleanFlag", &[Datum::Text(Some(flag.to_owned())), Datum::Integer(2)]);
        }
        let mut bytes = writer.finish(1);
        let has_label = |bytes: &[u8]| bytes.windows(9).any(|window| window == b"Flag Name");
        assert!(has_label(&bytes));
        blank(&mut bytes, |_| {}).unwrap();
        assert!(!has_label(&bytes));
        let chunk = Chunk::parse(&bytes).unwrap();
        let left = chunk
            .events()
            .map(|flag| (flag.get("name").text().unwrap().trim().to_owned(), flag.get("age").nanos()));
        assert_eq!(Vec::from_iter(left), ["", DEBUG_FLAG].map(|name| (name.to_owned(), Some(2_000_000_000))));
    }
}
