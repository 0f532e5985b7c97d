//! Files that are no recordings.

use crate::support::{failure, jetlag};

#[test]
fn what_is_no_recording_is_named_for_what_it_is() {
    let folder = tempfile::tempdir().unwrap();
    for (content, cause) in [
        (&b""[..], "empty"),
        (b"JAVA PROFILE 1.0.2\0\0\0\0\x08", "heap dump"),
        ("Full thread dump: größer\n".as_bytes(), "text"),
        (b"\x7fELF\x02\x01\x01\0\0", "binary data"),
        (b"\xfd7zXZ\0\0", "xz"),
        (&[&b"FLR\0\0\0\0\x09"[..], &[0; 100]].concat(), "format 0.9"),
        (&[&b"FLR\0\0\x03\0\0"[..], &[0; 100]].concat(), "format 3.0"),
    ] {
        let file = folder.path().join("incident.jfr");
        std::fs::write(&file, content).unwrap();
        let message = failure(jetlag().arg("top").arg(&file));
        assert!(message.contains("incident.jfr") && message.contains(cause), "{cause}: {message}");
    }
    assert!(failure(jetlag().args(["top", "absent.jfr"])).contains("absent.jfr: it cannot be opened"));
}
