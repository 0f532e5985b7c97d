//! The same recording, however it is wrapped, named or handed over.

use std::io::{Cursor, Write};
use std::process::Stdio;

use jetlag_profile::Kind;
use zip::write::SimpleFileOptions;

use crate::support::{Synthetic, analyzer_of, jetlag, json, kind, stacks, stdout};

fn chunks() -> [Vec<u8>; 2] {
    [0, 1_000].map(|start| {
        let recording =
            Synthetic::new(start, 1_000).jvm(7, "a.Main").setting("jdk.ExecutionSample", "period", "10 ms");
        recording.sample(start, "main", "a.A.work").bytes()
    })
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn lz4(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = lz4_flex::frame::FrameEncoder::new(Vec::new());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

fn zip(members: &[(&str, &[u8])]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in members {
        archive.start_file(*name, SimpleFileOptions::default()).unwrap();
        archive.write_all(bytes).unwrap();
    }
    archive.finish().unwrap().into_inner()
}

#[test]
fn every_wrapping_gives_the_same_profile() {
    let ([first, second], plain) = (chunks(), chunks().concat());
    let mut files = vec![
        zip(&[("README", b"notes"), ("empty", b""), ("a", &first), ("b.gz", &gzip(&second))]),
        gzip(&zip(&[("a", &plain)])),
    ];
    for compress in [gzip, lz4, zstd] {
        files.extend([compress(&plain), [compress(&first), compress(&second)].concat()]);
    }
    for (position, file) in files.iter().enumerate() {
        let analyzer = analyzer_of(&[file]);
        assert_eq!(stacks(&analyzer, &kind(Kind::Cpu)), ["a.A.work 20ms"], "file {position}");
        assert_eq!(analyzer.profile().provenance.warnings, [""; 0], "file {position}");
    }
}

#[test]
fn a_cut_off_compressed_file_yields_its_whole_chunks() {
    let [first, second] = chunks();
    for compress in [gzip, lz4, zstd] {
        let file = [compress(&first), compress(&second)].concat();
        let analyzer = analyzer_of(&[&file[..file.len() - 100]]);
        assert_eq!(stacks(&analyzer, &kind(Kind::Cpu)), ["a.A.work 10ms"]);
        assert!(analyzer.profile().provenance.warnings.concat().contains("cut off"));
    }
    let archive = zip(&[("a", &first), ("b", &second)]);
    let analyzer = analyzer_of(&[&archive[..archive.len() - 300]]);
    assert_eq!(stacks(&analyzer, &kind(Kind::Cpu)), ["a.A.work 10ms"]);
    assert!(analyzer.profile().provenance.warnings.concat().contains("cut off"));
}

#[test]
fn names_do_not_matter_and_standard_input_is_a_file() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("café report.txt");
    std::fs::write(&file, zip(&[("a", &chunks().concat())])).unwrap();
    assert_eq!(json("top", &file)["total"], 20_000_000);
    let piped = stdout(
        jetlag()
            .args(["export", "--format", "collapsed", "--count", "-"])
            .stdin(Stdio::from(std::fs::File::open(&file).unwrap())),
    );
    assert_eq!(piped, "a.A.work 2\n");
}
