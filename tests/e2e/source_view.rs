//! Costs by line, and where source is and is not looked for.

use std::fs;
use std::io::Write;
use std::path::Path;

use serde_json::Value;
use tempfile::TempDir;

use crate::support::*;

/// A folder with a recording, and these files.
fn folder_with(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("recording.jfr"),
        Synthetic::sampled().sample(1, "main", "a.A.run:3").bytes(),
    )
    .unwrap();
    for (path, text) in files {
        let path = folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }
    folder
}

fn write_jar(path: &Path, files: &[(&str, &str)]) {
    let mut jar = zip::ZipWriter::new(fs::File::create(path).unwrap());
    for (name, text) in files {
        jar.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        jar.write_all(text.as_bytes()).unwrap();
    }
    jar.finish().unwrap();
}

fn open(folder: &TempDir, sources: &[&str]) -> std::process::Command {
    let mut command = jetlag();
    command.current_dir(folder).env_remove("JAVA_HOME").env("PATH", "").args(["open", "recording.jfr"]);
    command.args(sources.iter().flat_map(|source| ["--source", source]));
    command
}

fn lookup(server: &Server, method: &str) -> Value {
    server.get(&format!("/api/source?method={method}"))
}

#[test]
fn java_and_kotlin_are_found_in_any_layout_by_what_they_declare() {
    let folder = folder_with(&[
        (
            "src/app/src/main/java/a/b/Cart.java",
            "/* Licence. */ package a.b;\npublic class Cart {}\nfinal class Helper {}",
        ),
        (
            "src/app/src/main/java/a/b/About.java",
            "package a.b;\n/**\n * See the class Helper.\n */\nclass About {}",
        ),
        ("src/aaa/x/a/b/Cart.java", "package x.a.b;\nclass Cart {}"),
        ("src/flat/Flat.java", "package deep.down;\r\nclass Flat {}"),
        ("src/Main.java", "class Main {}"),
        ("src/kotlin/order-text.kt", "package a.`in`\nfun describe() = 1"),
        (
            "src/kotlin/Model.kt",
            "@file:JvmName(\"Models\")\npackage a.b\ndata class Order(val id: Int)\nenum class Size { S }\ninternal object Registry",
        ),
    ]);
    write_jar(
        &folder.path().join("lib.jar"),
        &[("c/Tax.java", "package c; class Tax {}"), ("a/b/Cart.java", "package a.b;")],
    );
    write_jar(
        &folder.path().join("src/json-sources.jar"),
        &[("commonMain/Json.kt", "package d\nclass Json")],
    );
    let server = Server::start(&mut open(&folder, &["src", "lib.jar"]));
    for (method, path) in [
        ("a.b.Cart.add", "app/src/main/java/a/b/Cart.java"),
        ("a.b.Cart$Line$1.lambda$run$0", "app/src/main/java/a/b/Cart.java"),
        ("a.b.Helper.help", "app/src/main/java/a/b/Cart.java"),
        ("deep.down.Flat.run", "flat/Flat.java"),
        ("Main.main", "Main.java"),
        ("a.in.Order_textKt.describe", "kotlin/order-text.kt"),
        ("a.b.Order$Companion.of", "kotlin/Model.kt"),
        ("a.b.Size.values", "kotlin/Model.kt"),
        ("a.b.Registry.get", "kotlin/Model.kt"),
        ("a.b.Models.all", "kotlin/Model.kt"),
        ("c.Tax.rate", "c/Tax.java"),
        ("d.Json.parse", "commonMain/Json.kt"),
    ] {
        assert_eq!(lookup(&server, method)["file"]["path"], path, "{method}");
    }
    assert_eq!(lookup(&server, "c.Tax.rate")["file"]["text"], "package c; class Tax {}");
    let missing = lookup(&server, "other.Cart.add");
    assert_eq!((&missing["file"], list(&missing["searched"]).len()), (&Value::Null, 2));
}

#[cfg(unix)]
#[test]
fn nothing_is_read_from_outside_the_named_places_or_past_the_limit() {
    use std::os::unix::fs::symlink;
    let huge = "class Huge {}".to_owned() + &" ".repeat(4 << 20);
    let outside =
        [("outside/Secret.java", "class Secret {}"), ("outside/Later.java", "class Later { int outside; }")];
    let folder = folder_with(&[
        outside[0],
        outside[1],
        ("src/Later.java", "class Later {}"),
        ("src/Huge.java", &huge),
    ]);
    let path = |name: &str| folder.path().join(name);
    symlink(path("outside/Secret.java"), path("src/Secret.java")).unwrap();
    symlink(path("outside"), path("src/linked")).unwrap();
    let server = Server::start(&mut open(&folder, &["src"]));
    let absolute = format!("{}.run", path("outside/Secret").display());
    for method in [
        "Secret.run",
        "linked.Secret.run",
        "../outside/Secret.run",
        "...outside.Secret.run",
        &absolute,
        "",
        "%00",
    ] {
        assert_eq!(lookup(&server, method)["file"], Value::Null, "{method}");
    }
    assert!(string(&lookup(&server, "Huge.run")["notes"][0]).contains("larger than 4 MiB"));

    assert_eq!(lookup(&server, "Later.run")["file"]["text"], "class Later {}");
    fs::remove_file(path("src/Later.java")).unwrap();
    symlink(path("outside/Later.java"), path("src/Later.java")).unwrap();
    assert_eq!(lookup(&server, "Later.run")["file"], Value::Null);
}

#[test]
fn a_place_without_source_is_refused_with_the_remedy() {
    let folder = folder_with(&[("notes.txt", "no archive")]);
    write_jar(&folder.path().join("classes.jar"), &[("a/A.class", "")]);
    for (source, cause) in [
        ("absent", "absent"),
        ("notes.txt", "cannot be read as an archive"),
        ("classes.jar", "no .java or .kt"),
    ] {
        let message = failure(&mut open(&folder, &[source]));
        assert!(message.contains(cause) && message.contains("a source jar"), "{message}");
    }
}

#[test]
fn the_installed_jdk_gives_its_source_and_another_version_is_pointed_out() {
    let has_source = |jdk: &&Jdk| ["lib/src.zip", "src.zip"].iter().any(|path| jdk.home.join(path).is_file());
    for jdk in jdks().filter(has_source) {
        let folder = folder_with(&[]);
        let other = Server::start(open(&folder, &[]).env("PATH", jdk.home.join("bin")));
        assert!(
            string(&lookup(&other, "java.lang.Thread.run")["notes"][0])
                .contains("may not be the one recorded")
        );

        let record = "-XX:StartFlightRecording=dumponexit=true,filename=recording.jfr";
        stdout(jdk.tool("java").current_dir(&folder).args([record, "-version"]));
        let own = Server::start(open(&folder, &[]).env("JAVA_HOME", &jdk.home));
        let found = lookup(&own, "java.util.HashMap$TreeNode.find");
        assert!(string(&found["file"]["text"]).contains("class TreeNode"));
        assert!(list(&found["notes"]).is_empty(), "{}", found["notes"]);
    }
}
