use jetlag_jfr::{ChunkWriter, Clock, Datum, FieldDefinition, Key};
use proptest::prelude::*;

use super::*;

const STRING: &str = "java.lang.String";
const THROW: &str = "jdk.JavaExceptionThrow";

#[derive(Clone, Copy, Debug)]
enum Encoding {
    Utf8,
    Characters,
    Latin1,
    /// The string says that it is pooled.
    Reference,
    /// The metadata says so.
    PooledField,
}

const ENCODINGS: [Encoding; 5] =
    [Encoding::Utf8, Encoding::Characters, Encoding::Latin1, Encoding::Reference, Encoding::PooledField];

fn new_writer() -> ChunkWriter {
    ChunkWriter::new(Clock { start_nanos: 1, start_ticks: 0, ticks_per_second: 1_000 })
}

fn utf8(text: &str) -> Datum {
    Datum::Text(Some(text.to_owned()))
}

fn units(encoding: i64, text: &str) -> Datum {
    let units = text.encode_utf16().map(|unit| Datum::Integer(unit.into()));
    Datum::Struct(vec![Datum::Integer(encoding), Datum::Array(units.collect())])
}

fn reference(key: u64) -> Datum {
    Datum::Struct(vec![Datum::Integer(2), Datum::Reference(Key(key))])
}

/// Each event has one field.
fn chunk_of(encoding: Encoding, events: &[(&str, &'static str, &str)]) -> Vec<u8> {
    let mut writer = new_writer();
    for (key, (event, field, text)) in (1_000..).zip(events) {
        let is_pooled = matches!(encoding, Encoding::PooledField);
        writer.define_event(
            event,
            vec![FieldDefinition { is_pooled, ..FieldDefinition::inline(field, STRING) }],
        );
        let datum = match encoding {
            Encoding::Utf8 => utf8(text),
            Encoding::Characters => units(4, text),
            Encoding::Latin1 => units(5, &text.replace(|each: char| !each.is_ascii(), "")),
            Encoding::Reference => reference(key),
            Encoding::PooledField => Datum::Reference(Key(key)),
        };
        if matches!(encoding, Encoding::Reference | Encoding::PooledField) {
            writer.constant(STRING, Key(key), &[units(4, text)]);
        }
        writer.event(event, &[datum]);
    }
    writer.finish(1)
}

fn has_secret(bytes: &[u8]) -> bool {
    memchr::memmem::find(bytes, b"hunter2").is_some()
}

/// Also checks what holds for every chunk.
fn blanked(original: &[u8]) -> Vec<u8> {
    assert!(has_secret(original));
    let mut bytes = original.to_vec();
    blank(&mut bytes).unwrap();
    assert!(!has_secret(&bytes), "{}", String::from_utf8_lossy(&bytes));
    let mut again = bytes.clone();
    blank(&mut again).unwrap();
    assert_eq!((&again, &bytes[..HEADER_BYTES]), (&bytes, &original[..HEADER_BYTES]));
    bytes
}

fn first_fields(bytes: &[u8]) -> Vec<String> {
    let words = |text: &str| Vec::from_iter(text.split_whitespace()).join(" ");
    Chunk::parse(bytes)
        .unwrap()
        .events()
        .map(|event| words(&event.at(0).text().unwrap_or_default()))
        .collect()
}

#[test]
fn each_secret_goes_in_each_encoding() {
    let options = "-Xmx1g -Dpin=hunter2é -XX:+UseG1GC -XX:OnError=mail hunter2 -javaagent:a.jar=hunter2";
    let fields = [
        ("jdk.JVMInformation", "jvmArguments", options, "-Xmx1g -XX:+UseG1GC -XX:OnError= -javaagent:a.jar="),
        ("com.oracle.jdk.JVMInformation", "javaArguments", "shop.jar --key=hunter2 🚀", "shop.jar"),
        ("jdk.InitialSystemProperty", "value", "-Xmx1g é hunter2", ""),
        ("jdk.InitialEnvironmentVariable", "key", "hunter2", ""),
        ("jdk.StringFlagChanged", "newValue", "hunter2", ""),
        ("jdk.SystemProcess", "commandLine", "psql hunter2", ""),
        ("jdk.ActiveRecording", "destination", "/hunter2.jfr", ""),
        ("jdk.ProcessStart", "command", "curl -u hunter2", ""),
        ("jdk.NativeAgent", "options", "hunter2", ""),
        (THROW, "message", "no user\nhunter2", ""),
        ("jdk.JavaErrorThrow", "message", "hunter2", ""),
        ("jdk.Deserialization", "exceptionMessage", "hunter2", ""),
        ("datadog.ExceptionSample", "message", "hunter2", ""),
        ("datadog.ProfilerSetting", "value", "hunter2", ""),
        ("profiler.Log", "message", "Unknown argument: hunter2", ""),
        ("shop.Login", "password", "hunter2", ""),
        ("shop.errors.Greeting", "message", "Good morning", "Good morning"),
        ("jdk.FileRead", "path", "/etc/hosts", "/etc/hosts"),
    ];
    for encoding in ENCODINGS {
        let bytes = blanked(&chunk_of(encoding, &fields.map(|(event, field, text, _)| (event, field, text))));
        assert_eq!(first_fields(&bytes), fields.map(|(.., kept)| kept), "{encoding:?}");
    }
}

#[test]
fn a_pooled_string_stays_only_for_a_field_that_stays() {
    let mut writer = new_writer();
    writer.define_event(THROW, vec![FieldDefinition::inline("message", STRING)]);
    writer.define_event("jdk.FileRead", vec![FieldDefinition::inline("path", STRING)]);
    writer.define_type("Tag", vec![FieldDefinition::inline("name", STRING)]);
    writer.define_event("shop.Order", vec![FieldDefinition::pooled("tag", "Tag")]);
    let pool = [(1, "/etc/hosts"), (2, "hunter2, whose event came too late"), (3, "hunter2"), (4, "urgent")];
    for (key, text) in pool.into_iter().chain([(3, "hunter2"), (1, "hunter2, under a key in use")]) {
        writer.constant(STRING, Key(key), &[utf8(text)]);
    }
    writer.constant("Tag", Key(1), &[reference(4)]);
    for (event, key) in [(THROW, 1), ("jdk.FileRead", 1), (THROW, 3)] {
        writer.event(event, &[reference(key)]);
    }
    writer.event("shop.Order", &[Datum::Reference(Key(1))]);
    assert_eq!(first_fields(&blanked(&writer.finish(1))), ["", "/etc/hosts", "", "urgent"]);
}

#[test]
fn a_secret_goes_from_arrays_wrappers_and_nested_values() {
    let mut writer = new_writer();
    writer.define_simple_type("Symbol", FieldDefinition::inline("string", STRING));
    writer
        .define_type("Login", ["user", "password"].map(|name| FieldDefinition::inline(name, STRING)).into());
    let fields = vec![
        FieldDefinition::array("tokens", STRING),
        FieldDefinition::pooled("secret", "Symbol"),
        FieldDefinition::array("logins", "Login"),
    ];
    writer.define_event("shop.Audit", fields);
    writer.constant("Symbol", Key(1), &[utf8("hunter2")]);
    let login = Datum::Struct(vec![utf8("ann"), utf8("hunter2")]);
    let tokens = Datum::Array(vec![utf8("hunter2"); 2]);
    writer.event("shop.Audit", &[tokens, Datum::Reference(Key(1)), Datum::Array(vec![login; 2])]);
    let bytes = blanked(&writer.finish(1));
    assert_eq!(memchr::memmem::find_iter(&bytes, b"\x03ann").count(), 2);
}

#[test]
fn what_cannot_be_decoded_goes() {
    let events =
        [("jdk.FileRead", "path", "/a"), (THROW, "message", "hunter2"), (THROW, "message", "hunter2")];
    let original = chunk_of(Encoding::Utf8, &events);
    // An event is four bytes of size, two of type, and then its text's encoding and length.
    let second = memchr::memmem::find(&original, b"hunter2").unwrap() - 8;
    let damages =
        [("size", 0, 0), ("size", 1, 0xff), ("type", 5, 0x7f), ("encoding", 6, 9), ("length", 7, 99)];
    for (what, at, byte) in damages.into_iter().chain([("length", 7, 0)]) {
        let mut damaged = original.clone();
        damaged[second + at] = byte;
        assert_eq!(first_fields(&blanked(&damaged))[0], "/a", "{what}");
    }

    let mut cut_short = original[..original.len() - 1].to_vec();
    assert_eq!(blank(&mut cut_short), Err(FormatError::Header));
    assert!(!has_secret(&cut_short));
}

proptest! {
    #[test]
    fn an_import_finds_the_same_command_line_afterwards(
        words in prop::collection::vec(
            "(-XX:|-Xmx|-D|-javaagent:|jdk.compiler/com.sun.tools.javac.launcher.)?[a1é=:+ \n]{0,6}",
            0..6,
        ),
        encoding in prop::sample::select(&ENCODINGS[..2]),
    ) {
        let text = words.join(" ");
        let left = |field| {
            let mut bytes = chunk_of(encoding, &[("jdk.JVMInformation", field, &text)]);
            blank(&mut bytes).unwrap();
            first_fields(&bytes).remove(0)
        };
        prop_assert_eq!(command_line::options(&left("jvmArguments")), command_line::options(&text));
        prop_assert_eq!(command_line::main(&left("javaArguments")), command_line::main(&text));
    }

    #[test]
    fn blanking_a_damaged_chunk_twice_changes_nothing_more(
        encoding in prop::sample::select(&ENCODINGS[..]),
        at in 0..60usize,
        byte: u8,
    ) {
        let events = [(THROW, "message", "hunter2é"), ("jdk.FileRead", "path", "/etc/hosts")];
        let mut bytes = chunk_of(encoding, &events);
        bytes[HEADER_BYTES + at] = byte;
        let outcome = blank(&mut bytes);
        let mut again = bytes.clone();
        prop_assert_eq!(blank(&mut again).is_ok(), outcome.is_ok());
        prop_assert_eq!(again, bytes);
    }
}
