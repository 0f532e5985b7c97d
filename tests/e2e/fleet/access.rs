//! Tokens, namespaces and TLS.

use std::fs;
use std::io::Write;
use std::process::Command;

use super::fixture::*;
use crate::support::*;

pub const INGEST: &str = "ingest-for-all-namespaces";
pub const SHOP_INGEST: &str = "ingest-for-the-shop";
pub const READ: &str = "read+for/all=namespaces";
const SHOP_READ: &str = "read-for-the-shop";

pub fn guarded(options: &[&str]) -> FleetServer {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("tokens");
    fs::write(
        &file,
        format!("\u{feff}# Ours\r\ningest {SHOP_INGEST} shop\r\nread {SHOP_READ} shop\r\nread {READ}\r\n"),
    )
    .unwrap();
    let mut command = server_in(folder.path(), options);
    command.arg("--tokens").arg(file).env("JETLAG_INGEST_TOKEN", INGEST);
    FleetServer::run(command, folder)
}

fn with_token(server: &FleetServer, token: &str, method: &str, path: &str, body: &[u8]) -> Reply {
    let header = format!("Bearer {token}");
    server.request(
        method,
        path,
        &[("authorization", header.as_str())][..usize::from(!token.is_empty())],
        body,
    )
}

#[test]
fn every_route_heeds_the_role_and_the_namespaces() {
    let server = guarded(&[]);
    let batch = |namespace: &str| {
        let envelope = jetlag_batch::Envelope {
            collector: Some(format!("{namespace}-node")),
            ..envelope("a", namespace, namespace)
        };
        envelope.seal(&chunk(ago(60), &[&format!("com.{namespace}.Cart.add")]).bytes())
    };
    for (token, namespace, status) in [
        ("", "shop", 401),
        (READ, "shop", 403),
        (SHOP_INGEST, "bank", 403),
        (SHOP_INGEST, "shop", 200),
        (INGEST, "bank", 200),
    ] {
        assert_eq!(
            with_token(&server, token, "POST", "/api/batches", &batch(namespace)).status,
            status,
            "{token}, {namespace}"
        );
    }
    assert_eq!(
        with_token(&server, INGEST, "POST", "/api/batches", &envelope("b", "bank", "bank").seal(b"bad"))
            .status,
        422
    );
    assert_eq!(with_token(&server, INGEST, "POST", "/api/recordings", b"file").status, 403);

    let description = server.get("/api/openapi.json");
    let routes = description["paths"].as_object().unwrap().iter();
    let routes: Vec<&String> = routes
        .filter(|(_, methods)| methods["get"].is_object() && methods["get"]["security"].is_null())
        .map(|(path, _)| path)
        .collect();
    assert!(routes.len() > 25, "{routes:?}");
    for route in routes {
        let ask =
            |token: &str, scope: &str| with_token(&server, token, "GET", &format!("{route}?{scope}"), &[]);
        let statuses = ["", "unknown-to-the-server", INGEST, SHOP_READ, READ]
            .map(|token| ask(token, "namespace=bank").status);
        // A store has no raw events.
        let granted = if route.contains("/events") { 400 } else { 200 };
        assert_eq!(statuses, [401, 401, 403, 403, granted], "{route}");
        assert_eq!(ask(SHOP_READ, "namespace=shop").status, granted, "{route}");
        for scope in ["", "namespace=", "namespace=shop", "pod=bank-1", "namespace=shop&namespace=bank"] {
            let text = ask(SHOP_READ, scope).text.replace("bank-1", "");
            assert!(!text.contains("bank"), "{route}?{scope}: {text}");
        }
    }
    assert!(with_token(&server, READ, "GET", "/api/status", &[]).text.contains("bank-node"));

    assert_eq!(
        serde_json::from_str::<serde_json::Value>(&stdout(
            server.command("top --json", "shop").env("JETLAG_TOKEN", SHOP_READ)
        ))
        .unwrap()["samples"],
        1
    );
    let message = failure(server.command("top", "shop").env_remove("JETLAG_TOKEN"));
    assert!(message.contains("needs a token") && message.contains("JETLAG_TOKEN"), "{message}");
    assert!(!fs::read_to_string(server.folder.path().join("log")).unwrap().contains("-for-"));
}

#[test]
fn a_sign_in_reads_and_never_writes_and_no_other_site_sends_anything() {
    let server = guarded(&[]);
    let sign_in = |token: &str| {
        server.request(
            "POST",
            "/api/session",
            &[("content-type", "application/json")],
            format!(r#"{{"token": "{token}"}}"#).as_bytes(),
        )
    };
    assert_eq!([sign_in("wrong").status, sign_in(INGEST).status], [401, 403]);
    let reply = sign_in(READ);
    let (cookie, attributes) = reply.headers["set-cookie"].to_str().unwrap().split_once(';').unwrap();
    assert!(attributes.contains("HttpOnly") && attributes.contains("SameSite=Strict"), "{attributes}");
    assert_eq!(server.request("GET", "/api/fleet", &[("cookie", cookie)], &[]).status, 200);
    let body = batch("a", "cart", chunk(ago(60), &[]));
    assert_eq!(
        server
            .request("POST", "/api/batches", &[("cookie", &format!("jetlag_token={INGEST}"))], &body)
            .status,
        401
    );

    let open = FleetServer::start(&[]);
    for header in
        [("origin", "http://example.com"), ("sec-fetch-site", "cross-site"), ("host", "example.com")]
    {
        assert_eq!(open.request("POST", "/api/batches", &[header], &body).status, 403, "{header:?}");
    }
    open.accept(&body);
}

#[test]
fn off_loopback_it_starts_only_with_tokens_or_when_told_to() {
    let folder = tempfile::tempdir().unwrap();
    let everywhere = || {
        let mut command = jetlag();
        command.current_dir(&folder).args(["server", "--listen", "0.0.0.0:0"]);
        command
    };
    let refusal = everywhere().output().unwrap();
    assert!(
        refusal.status.code() == Some(2)
            && String::from_utf8_lossy(&refusal.stderr).contains("--allow-anonymous")
    );
    fs::write(folder.path().join("empty"), "# None yet\n").unwrap();
    assert!(failure(everywhere().args(["--tokens", "empty"])).contains("no token"));
    assert!(!folder.path().join("jetlag-data").exists());
    Running::start(everywhere().arg("--allow-anonymous")).line_with("http://");
    Running::start(everywhere().env("JETLAG_READ_TOKEN", READ)).line_with("http://");
}

#[test]
fn tls_is_served_and_checked() {
    let folder = tempfile::tempdir().unwrap();
    let [key, certificate] = make_certificate(folder.path());
    assert!(
        failure(&mut server_in(folder.path(), &["--tls-cert", &key, "--tls-key", &key]))
            .contains("cannot serve TLS")
    );

    let server = guarded(&["--tls-cert", &certificate, "--tls-key", &key]);
    assert!(server.url.starts_with("https://"));
    let status = || {
        let mut command = server.command("status", "cart");
        command.env("JETLAG_TOKEN", READ);
        command
    };
    assert!(stdout(status().args(["--ca-file", &certificate])).contains("no_matching_target"));
    assert!(failure(&mut status()).contains("--ca-file"));
}

#[test]
fn beside_tls_plain_http_is_taken_only_where_it_is_allowed() {
    let folder = tempfile::tempdir().unwrap();
    let [key, certificate] = make_certificate(folder.path());
    let tls = ["--tls-cert", &certificate, "--tls-key", &key];
    let plain = |server: &FleetServer, method: &str, path: &str, body: &[u8]| {
        let url = format!("{}{path}", server.url.replace("https:", "http:").trim_end_matches('/'));
        try_request(method, &url, &[("content-type", "application/json")], body).unwrap()
    };
    let sign_in = format!(r#"{{"token": "{READ}"}}"#).into_bytes();

    let strict = guarded(&tls);
    let refusal = plain(&strict, "GET", "/api/session", b"");
    assert!(refusal.status == 403 && refusal.text.contains("--allow-http"), "{}", refusal.text);
    assert_eq!(
        ["/healthz", "/readyz", "/metrics"].map(|path| plain(&strict, "GET", path, b"").status),
        [200; 3]
    );

    // Some browsers would not send a secure cookie back through a port-forward.
    let forwarded = guarded(&[&tls[..], &["--allow-http", "loopback"]].concat());
    let reply = plain(&forwarded, "POST", "/api/session", &sign_in);
    assert!(!reply.headers["set-cookie"].to_str().unwrap().contains("Secure"));

    let address = forwarded.url.trim_start_matches("https://").trim_end_matches('/');
    let mut tunnel =
        Running::start(Command::new("openssl").args(["s_client", "-quiet", "-connect", address]));
    let request = b"DELETE /api/session HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n";
    tunnel.0.stdin.as_mut().unwrap().write_all(request).unwrap();
    assert!(tunnel.line_with("set-cookie").contains("Secure"));
}
