//! The chart on the test cluster, seen through the API and a browser. `scripts/test` runs these under `scripts/with-cluster`, one
//! at a time, since a node has one collector.

mod access;
mod chart;
mod faults;
mod installation;
mod memory;
mod reasons;
mod runtimes;
mod services;
mod storage;
mod views;

use self::installation::Installation;

/// The parts share one installation, and each lets time pass for the others.
#[test]
#[ignore = "needs the cluster"]
fn annotated_pods_are_profiled_from_install_to_uninstall() {
    let shop = services::shop();
    let steady = faults::steady_service();
    let leaks = memory::Leaks::start();
    let refused = reasons::Refused::start();
    let limited = storage::limited_service();
    let jetlag = Installation::with_defaults();

    views::check(&jetlag, &shop);
    reasons::check_disabling(&jetlag, &shop);
    drop(shop);
    leaks.check(&jetlag);
    refused.check(&jetlag);
    storage::check(&jetlag, &limited);
    faults::check(&jetlag, &steady);
    refused.check_window_was_not_renewed(&jetlag);
    access::check(&jetlag);

    jetlag.uninstall();
    services::assert_left_alone(&steady);
    faults::check_reinstall(&jetlag, &steady);
}
