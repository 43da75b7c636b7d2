//! The system calls that commands may not make, and those that the broker makes for them.

use std::io;
use std::os::fd::{FromRawFd, OwnedFd};

use libc::{BPF_ABS, BPF_ALU, BPF_AND, BPF_JEQ, BPF_JGE, BPF_JMP, BPF_LD, BPF_RET, BPF_W, c_long, sock_filter};
use rustix::process::{PidfdFlags, PidfdGetfdFlags, getpid, pidfd_getfd, pidfd_open};

use super::{broker, checked};
use crate::wire::Setup;
use crate::{Backend, Network};

#[cfg(target_arch = "x86_64")]
const ARCHITECTURE: u32 = 0xC000_003E;
#[cfg(target_arch = "aarch64")]
const ARCHITECTURE: u32 = 0xC000_00B7;
/// From here up, the numbers belong to the x32 calling convention.
const FOREIGN_CALLS: u32 = 0x4000_0000;
const SOCKET_KIND: u32 = 0xF;

const SETXATTRAT: c_long = 463;
const REMOVEXATTRAT: c_long = 466;

/// The low half of an argument, masked, has a value.
#[derive(Clone, Copy)]
struct Test {
    argument: u32,
    mask: u32,
    value: u32,
}

fn is(argument: u32, value: i32) -> Test {
    Test { argument, mask: u32::MAX, value: value as u32 }
}

fn has(argument: u32, flag: i32) -> Test {
    Test { argument, mask: flag as u32, value: flag as u32 }
}

fn kind_is(kind: i32) -> Test {
    Test { argument: 1, mask: SOCKET_KIND, value: kind as u32 }
}

fn fail(errno: i32) -> u32 {
    libc::SECCOMP_RET_ERRNO | errno as u32
}

fn step(code: u32, k: u32, jt: usize, jf: usize) -> sock_filter {
    sock_filter { code: code as u16, jt: jt as u8, jf: jf as u8, k }
}

fn load(offset: u32) -> sock_filter {
    step(BPF_LD | BPF_W | BPF_ABS, offset, 0, 0)
}

/// Rules in order: the first that matches decides.
struct Filter(Vec<sock_filter>);

impl Filter {
    fn new() -> Filter {
        let unknown = step(BPF_RET, fail(libc::ENOSYS), 0, 0);
        let native = step(BPF_JMP | BPF_JEQ, ARCHITECTURE, 1, 0);
        Filter(vec![load(4), native, unknown, load(0), step(BPF_JMP | BPF_JGE, FOREIGN_CALLS, 0, 1), unknown])
    }

    fn rule(&mut self, calls: &[c_long], tests: &[Test], action: u32) {
        for call in calls {
            self.0.extend([load(0), step(BPF_JMP | BPF_JEQ, *call as u32, 0, 3 * tests.len() + 1)]);
            for (index, test) in tests.iter().enumerate() {
                let to_next_rule = 3 * (tests.len() - index - 1) + 1;
                self.0.extend([load(16 + 8 * test.argument), step(BPF_ALU | BPF_AND, test.mask, 0, 0)]);
                self.0.push(step(BPF_JMP | BPF_JEQ, test.value, 0, to_next_rule));
            }
            self.0.push(step(BPF_RET, action, 0, 0));
        }
    }

    fn apply(mut self, flags: libc::c_ulong) -> io::Result<i64> {
        self.0.push(step(BPF_RET, libc::SECCOMP_RET_ALLOW, 0, 0));
        let program = libc::sock_fprog { len: self.0.len() as u16, filter: self.0.as_mut_ptr() };
        // SAFETY: the kernel copies the program, which outlives the call.
        checked(unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program) })
    }
}

/// Filters the calling thread and all that it starts. Returns what the broker listens to, if there can be one.
pub(super) fn install(setup: &Setup) -> io::Result<Option<OwnedFd>> {
    // Containers often forbid borrowing a descriptor, and a sandbox around this one may have the only listener.
    let borrows =
        pidfd_open(getpid(), PidfdFlags::empty()).and_then(|own| pidfd_getfd(own, 0, PidfdGetfdFlags::empty())).is_ok();
    let listener = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
    for flags in [listener | libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, listener] {
        if let Ok(descriptor) = filter(setup, if borrows { Broker::Whole } else { Broker::WithoutSockets }).apply(flags)
        {
            // SAFETY: with this flag the result is a new descriptor.
            return Ok(Some(unsafe { OwnedFd::from_raw_fd(descriptor as i32) }));
        }
    }
    filter(setup, Broker::None).apply(0).map(|_| None)
}

#[derive(Clone, Copy, PartialEq)]
enum Broker {
    Whole,
    WithoutSockets,
    None,
}

/// What the broker cannot judge is refused.
fn filter(setup: &Setup, broker: Broker) -> Filter {
    use libc::*;
    let (allow, ask, forbid) = (SECCOMP_RET_ALLOW, SECCOMP_RET_USER_NOTIF, fail(EPERM));
    let landlock = setup.backend == Backend::Landlock;
    let shares_network = landlock && setup.network != Network::Any;
    let brokers_sockets = broker == Broker::Whole;
    let mut filter = Filter::new();

    // A filter cannot see what these are asked to do. Programs fall back on the older calls.
    filter.rule(&[SYS_clone3, SYS_io_uring_setup], &[], fail(ENOSYS));
    filter.rule(&[SYS_clone, SYS_unshare], &[has(0, CLONE_NEWUSER)], forbid);
    filter.rule(&[SYS_setns, SYS_keyctl, SYS_add_key, SYS_request_key, SYS_bpf, SYS_open_by_handle_at], &[], forbid);
    filter.rule(&[SYS_ioctl], &[is(1, TIOCSTI as i32)], forbid);
    filter.rule(&[SYS_ioctl], &[is(1, TIOCLINUX as i32)], forbid);

    if brokers_sockets {
        filter.rule(&[SYS_connect, SYS_listen], &[], ask);
        filter.rule(&[SYS_socket], &[is(0, AF_UNIX), kind_is(SOCK_STREAM)], allow);
        filter.rule(&[SYS_socket], &[is(0, AF_UNIX), kind_is(SOCK_SEQPACKET)], allow);
    }
    // A datagram names its own address, where the broker does not see it.
    filter.rule(&[SYS_socketpair], &[kind_is(SOCK_STREAM)], allow);
    filter.rule(&[SYS_socketpair], &[kind_is(SOCK_SEQPACKET)], allow);
    for family in [AF_INET, AF_INET6] {
        if !shares_network {
            filter.rule(&[SYS_socket], &[is(0, family)], allow);
        } else if brokers_sockets {
            for protocol in [0, IPPROTO_TCP] {
                filter.rule(&[SYS_socket], &[is(0, family), kind_is(SOCK_STREAM), is(2, protocol)], allow);
            }
        }
        // The broker makes a datagram socket that cannot send, and says why there is no other.
        if shares_network && broker != Broker::None {
            filter.rule(&[SYS_socket], &[is(0, family), kind_is(SOCK_DGRAM)], ask);
        }
        if shares_network && broker == Broker::WithoutSockets {
            filter.rule(&[SYS_socket], &[is(0, family), kind_is(SOCK_STREAM)], ask);
        }
    }
    filter.rule(&[SYS_socket], &[is(0, AF_NETLINK), is(2, NETLINK_ROUTE)], allow);
    filter.rule(&[SYS_socket, SYS_socketpair], &[], fail(EACCES));
    if shares_network {
        filter.rule(&[SYS_sendto, SYS_sendmmsg], &[has(3, MSG_FASTOPEN)], forbid);
        filter.rule(&[SYS_sendmsg], &[has(2, MSG_FASTOPEN)], forbid);
    }

    if !setup.brokers_writes {
        return filter;
    }
    // An access list in an attribute would set a file's mode. Programs take this answer for a file system without any.
    filter.rule(&[SYS_setxattr, SYS_lsetxattr, SYS_fsetxattr, SETXATTRAT], &[], fail(EOPNOTSUPP));
    filter.rule(&[SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, REMOVEXATTRAT], &[], fail(EOPNOTSUPP));
    if broker != Broker::None {
        ask_about_files(&mut filter, setup, brokers_sockets);
    } else if landlock {
        // `touch` needs it, and a file's times are no part of its content.
        filter.rule(&[SYS_utimensat], &[], allow);
        broker::METADATA.iter().for_each(|calls| filter.rule(calls, &[], forbid));
    }
    filter
}

fn ask_about_files(filter: &mut Filter, setup: &Setup, brokers_sockets: bool) {
    let ask = libc::SECCOMP_RET_USER_NOTIF;
    for (call, flags) in broker::OPENS {
        filter.rule(
            &[*call],
            &[has(*flags, libc::O_DIRECTORY), Test { argument: *flags, mask: 3, value: 0 }],
            libc::SECCOMP_RET_ALLOW,
        );
        if setup.brokers_reads {
            filter.rule(&[*call], &[], ask);
        }
        for flag in [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT, libc::O_TRUNC] {
            filter.rule(&[*call], &[has(*flags, flag)], ask);
        }
    }
    broker::CHANGES.iter().chain(&broker::METADATA).for_each(|calls| filter.rule(calls, &[], ask));
    if setup.backend == Backend::Namespaces {
        broker::TESTS.iter().for_each(|(call, mode)| filter.rule(&[*call], &[has(*mode, libc::W_OK)], ask));
    }
    if brokers_sockets {
        filter.rule(&[libc::SYS_bind], &[], ask);
    }
}
