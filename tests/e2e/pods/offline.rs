//! Mistakes that show before any cluster is reached.

use std::fs;
use std::net::TcpListener;

use super::fixture::assert_says;
use crate::support::{failure, jetlag};

#[test]
fn a_bad_kubeconfig_server_name_or_output_is_explained() {
    let folder = tempfile::tempdir().unwrap();
    let capture = |flags: &str| {
        let mut command = jetlag();
        command.current_dir(&folder).env("KUBECONFIG", "kubeconfig").arg("capture").args(flags.split(' '));
        command
    };
    assert_says(&failure(&mut capture("shop -o out.jfr")), &["kubeconfig cannot be used", "--kubeconfig"]);

    // It hangs up on everyone.
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap().to_string();
    std::thread::spawn(move || server.incoming().for_each(drop));
    let kubeconfig = format!(
        "{{current-context: a, contexts: [{{name: a, context: {{cluster: a}}}}], \
         clusters: [{{name: a, cluster: {{server: 'http://{address}'}}}}]}}"
    );
    fs::write(folder.path().join("kubeconfig"), kubeconfig).unwrap();
    assert_says(&failure(&mut capture("shop -o out.jfr")), &[&address, "Check your network"]);
    assert_says(
        &failure(&mut capture("shop -o out.jfr --context other")),
        &["kubeconfig cannot be used", "other"],
    );
    assert_says(
        &failure(&mut capture("shop -o absent/out.jfr")),
        &["cannot write the recording to absent/out.jfr"],
    );
    assert_says(&failure(&mut capture("shop -o .")), &["not a file"]);
    for usage in ["service/shop -o out.jfr", "shop?x -o out.jfr", "shop -o out.jfr --fetch /a --duration 5s"]
    {
        assert_eq!(capture(usage).output().unwrap().status.code(), Some(2), "{usage}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1, "nothing is left beside the kubeconfig");
}
