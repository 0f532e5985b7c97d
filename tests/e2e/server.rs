//! `jetlag open` over HTTP.

use crate::support::{Server, Synthetic, json};

#[test]
fn it_serves_what_the_terminal_prints_and_only_to_this_machine() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let recording = Synthetic::sampled()
        .sample(1, "web-1", "a.A.run:3;a.A.work:4")
        .sample(2, "web-2", "a.A.run:5")
        .sample(3, "main", "a.A.other");
    std::fs::write(&file, recording.bytes()).unwrap();
    let server = Server::open(file.path());

    assert_eq!(server.get("/api/top?thread=web"), json("top --thread web", file.path()));
    assert_eq!(server.get("/api/summary"), json("summary", file.path()));
    assert_eq!(server.get("/api/top?pool=web-*&thread_name=main&thread_name=none")["samples"], 3);

    let page = server.request("/", "localhost");
    assert!(
        page.starts_with("HTTP/1.0 200") && page.contains("default-src 'self'") && page.contains("<title>"),
        "{page}"
    );
    assert!(server.request("/api/export/collapsed?count=true", "localhost").contains("a.A.run;a.A.work 1\n"));
    assert!(server.request("/api/top?kind=heat", "localhost").starts_with("HTTP/1.0 400"));
    for path in ["/", "/api/summary"] {
        assert!(server.request(path, "example.com").starts_with("HTTP/1.0 403"), "{path}");
    }
}
