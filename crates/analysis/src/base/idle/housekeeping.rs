//! The background threads of libraries and of the JDK, which wait for their next job outside any pool that we know.

use jetlag_profile::State;
use jetlag_profile::waits::{self, Role, SITE_FOREIGN_FRAMES, SITE_FRAMES};

use crate::base::categories::Rule;
use crate::base::stack_facts::is_entry;

/// Whether a wait's site is a whole, short stack with none of the application's code. Requests run deeper.
pub(super) fn is_housekeeping<'a>(
    site: impl Iterator<Item = ((&'a str, &'a str), Role)>,
    rule: &Rule,
) -> bool {
    let site = Vec::from_iter(site);
    let mut foreign = site.iter().filter(|(_, role)| *role == Role::OtherJava).map(|(frame, _)| *frame);
    let is_whole = site.len() < SITE_FRAMES
        && foreign.clone().count() < SITE_FOREIGN_FRAMES
        && site.last().is_some_and(|((_, method), _)| is_entry(method) && *method != "main");
    let waits = || match waits::classify(site.iter().map(|(_, role)| *role)) {
        Some(State::Waiting | State::Sleeping) => true,
        // Listening for datagrams is like `accept`.
        Some(State::Io) => site.iter().any(|((class, method), _)| receives_datagrams(class, method)),
        _ => false,
    };
    is_whole && waits() && foreign.all(|(class, method)| rule.is_library(class, method))
}

pub(crate) fn receives_datagrams(class: &str, method: &str) -> bool {
    method == "receive" && ["java.net.DatagramSocket", "sun.nio.ch.DatagramChannelImpl"].contains(&class)
}
