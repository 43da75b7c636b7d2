use std::io::{Read, Write};
use std::net::{TcpListener, TcpStream};
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener};

use hwcode_sandbox::*;

use crate::project::*;

/// On the test's own loopback device, but not a loopback address.
const ELSEWHERE: &str = "ip address add 192.0.2.1/32 dev lo";

fn greet_at(address: &str) {
    let listener = TcpListener::bind(address).unwrap();
    std::thread::spawn(move || listener.incoming().for_each(|visitor| drop(visitor.unwrap().write_all(b"host"))));
}

fn fetch(project: &Project, network: Network, address: &str) -> String {
    let policy = Policy { network, ..project.policy(&Scope::everything()) };
    project.under(&policy, &format!("exec 2>/dev/null; cat < /dev/tcp/{}", address.replace(':', "/"))).text
}

fn visit(address: &str) -> Option<String> {
    let mut text = String::new();
    TcpStream::connect(address).ok()?.read_to_string(&mut text).ok().map(|_| text)
}

fn serve(project: &Project, ip: &str, port: u16) {
    project.write("server.py", "import socket, sys\ns = socket.create_server((sys.argv[1], int(sys.argv[2])))\nopen('up', 'w')\nwhile True: s.accept()[0].sendall(b'inside')\n");
    project.sh(&format!("rm -f up; python3 server.py {ip} {port} & echo $! > id; until [ -e up ]; do kill -0 $! || exit; sleep 0.01; done")).succeeds();
}

#[test]
fn each_level_of_network_reaches_no_further_than_it_says() {
    on_a_machine_apart(ELSEWHERE, || {
        greet_at("0.0.0.0:5432");
        for (mode, network, expected) in [
            (Mode::Namespaces, Network::None, ["", ""]),
            (Mode::Namespaces, Network::Local, ["host", ""]),
            (Mode::Namespaces, Network::Any, ["host", "host"]),
            (Mode::Landlock, Network::None, ["", ""]),
            (Mode::Landlock, Network::Local, ["host", ""]),
            (Mode::Landlock, Network::Any, ["host", "host"]),
        ] {
            let project = Project::new(mode);
            let reached = ["127.0.0.1:5432", "192.0.2.1:5432"].map(|address| fetch(&project, network, address));
            assert_eq!(reached, expected, "{mode:?} {network:?}");
        }
    });
}

#[test]
fn datagrams_leave_only_with_the_network() {
    on_a_machine_apart("", || {
        let socket = std::net::UdpSocket::bind("127.0.0.1:5353").unwrap();
        for mode in CONFINING {
            let project = Project::new(mode);
            for (network, word) in [(Network::Local, "closed"), (Network::Any, "open")] {
                let script = format!(
                    "python3 -c \"from socket import *; socket(type=SOCK_DGRAM).sendto(b'{word}', ('127.0.0.1', 5353))\""
                );
                project.under(&Policy { network, ..project.policy(&Scope::everything()) }, &script);
            }
            let mut first = [0; 4];
            socket.recv(&mut first).unwrap();
            assert_eq!(&first, b"open");
        }
    });
}

#[test]
fn a_dev_server_is_reached_from_the_browser_and_by_later_commands_until_it_ends() {
    on_a_machine_apart(ELSEWHERE, || {
        for mode in CONFINING {
            let project = Project::new(mode);
            serve(&project, "0.0.0.0", 3000);
            assert_eq!(visit("127.0.0.1:3000").unwrap(), "inside");
            assert_eq!(fetch(&project, Network::Any, "127.0.0.1:3000"), "inside");
            assert_eq!(fetch(&project, Network::Local, "localhost:3000"), "inside");
            assert!(mode == Mode::Landlock || visit("192.0.2.1:3000").is_none());
            project.sh("kill $(cat id)").succeeds();
            eventually("the port is free again", || TcpListener::bind("127.0.0.1:3000").is_ok());
        }
    });
}

#[test]
fn a_server_inside_may_take_a_port_that_the_host_uses() {
    on_a_machine_apart("", || {
        greet_at("127.0.0.1:5432");
        let project = Project::new(Mode::Namespaces);
        assert_eq!(fetch(&project, Network::Local, "127.0.0.1:5432"), "host");
        serve(&project, "127.0.0.1", 5432);
        assert_eq!(fetch(&project, Network::Local, "127.0.0.1:5432"), "inside");
        assert_eq!(visit("127.0.0.1:5432").unwrap(), "host");
    });
}

#[test]
fn host_sockets_are_out_of_reach_unless_a_setting_lists_them() {
    on_a_machine_apart("", || {
        let _hidden = UnixListener::bind_addr(&SocketAddr::from_abstract_name("host").unwrap()).unwrap();
        for mode in CONFINING {
            let project = Project::with(mode, |settings, _| settings.sockets = vec!["~/listed.sock".into()]);
            let _sockets = ["../home/listed.sock", "../home/other.sock", "host.sock"]
                .map(|path| UnixListener::bind(project.root.join(path)).unwrap());
            let program = "import os\nfrom socket import *
own = [os.environ['TMPDIR'] + '/own', 'own.sock', '\\0own']
servers = [socket(AF_UNIX) for _ in own]
for server, name in zip(servers, own): server.bind(name); server.listen()
os.symlink(os.path.expanduser('~/other.sock'), own[0] + '-link')
for name in own + ['../home/listed.sock', '../home/other.sock', 'host.sock', '\\0host', own[0] + '-link']:
    print(int(socket(AF_UNIX).connect_ex(name) == 0), end='')";
            project.write("try.py", program);
            let policy = Policy { network: Network::Any, ..project.policy(&Scope::everything()) };
            assert_eq!(project.under(&policy, "python3 try.py").text, "11110000", "{mode:?}");
        }
    });
}
