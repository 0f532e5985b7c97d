//! A relay to the test cluster's API server that breaks connections.

use std::fs;
use std::io::{self, Read};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::path::Path;
use std::sync::{Arc, Mutex};
use std::thread;

use super::fixture::kubeconfig;

#[derive(Default)]
struct Links {
    is_down: bool,
    open: Vec<TcpStream>,
}

pub struct Relay(Arc<Mutex<Links>>);

impl Relay {
    /// Writes a kubeconfig that leads through it. No connection brings more than `allowance` bytes back.
    pub fn start(kubeconfig_path: &Path, allowance: u64) -> Self {
        let original = fs::read_to_string(kubeconfig()).unwrap();
        let server = original.split("server: https://").nth(1).unwrap().lines().next().unwrap().to_owned();
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let detour = format!("{}\n    tls-server-name: kubernetes", listener.local_addr().unwrap());
        fs::write(kubeconfig_path, original.replace(&server, &detour)).unwrap();
        let links: Arc<Mutex<Links>> = Arc::default();
        let shared = Arc::clone(&links);
        thread::spawn(move || {
            for client in listener.incoming().map(Result::unwrap) {
                let mut links = shared.lock().unwrap();
                if !links.is_down {
                    let server = TcpStream::connect(&server).unwrap();
                    pump(&client, &server, u64::MAX);
                    pump(&server, &client, allowance);
                    links.open.push(client);
                }
            }
        });
        Self(links)
    }

    pub fn set_down(&self, is_down: bool) {
        let mut links = self.0.lock().unwrap();
        links.is_down = is_down;
        links.open.drain(..).for_each(|link| drop(link.shutdown(Shutdown::Both)));
    }
}

fn pump(from: &TcpStream, to: &TcpStream, allowance: u64) {
    let (from, mut to) = (from.try_clone().unwrap(), to.try_clone().unwrap());
    thread::spawn(move || {
        let _ = io::copy(&mut (&from).take(allowance), &mut to);
        let _ = (from.shutdown(Shutdown::Both), to.shutdown(Shutdown::Both));
    });
}
