//! The agent beside other native code in the JVM.

use super::*;
use crate::record::target::newest_jdk;

#[test]
fn it_says_what_it_cannot_record_beside_an_agent_that_samples_allocations() {
    let jdk = jdks_from(11).last().unwrap();
    let workload = Workload::compile(jdk, "Spin");
    let other = format!("-agentpath:{}", native_library(jdk, &workload, "neighbour").display());
    let session = Session::new(Duration::from_millis(10));
    stdout(workload.java(&[&other, &session.launch_option()]).arg("3"));
    assert!(weight(&stacks("--kind cpu", session.folder.path()), "Spin.burn") > 0.0);
    let output = jetlag().args(["top", "--kind", "alloc"]).arg(session.folder.path()).output().unwrap();
    let said = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    let said = Vec::from_iter(said.split_whitespace()).join(" ");
    assert!(said.contains("another agent holds the JVM's sampling of allocations"), "{said}");
}

#[test]
fn native_code_that_polls_is_never_interrupted() {
    let workload = Workload::compile(newest_jdk(), "Polling");
    let library = native_library(newest_jdk(), &workload, "neighbour");
    let output =
        record(&workload, "--jdk-events off --interval 100us --wall 1ms", workload.java(&[]).arg(library));
    assert_eq!(output.trim(), "0 of 2000 calls failed");
}

#[test]
fn it_samples_a_jvm_that_was_started_with_its_usual_signal_blocked() {
    let jdk = jdks().next().unwrap();
    let (workload, session) = (Workload::compile(jdk, "Spin"), Session::new(Duration::from_millis(10)));
    let java = workload.java(&[&session.launch_option()]);
    let mut supervisor = Command::new("env");
    supervisor.current_dir(workload.path("")).arg("--block-signal=PROF");
    stdout(supervisor.arg(java.get_program()).args(java.get_args()).arg("3"));
    let stacks = stacks("--thread ^spinner", session.folder.path());
    assert!(weight(&stacks, "Spin.burn") > 0.8 * weight(&stacks, ""), "{stacks:?}");
}
