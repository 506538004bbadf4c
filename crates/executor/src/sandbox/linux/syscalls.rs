//! The seccomp filter: refuses the system calls that reach past namespaces and Landlock.

use std::collections::BTreeMap;
use std::io;

use libc::c_int;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

const REFUSED: [libc::c_long; 9] = [
    // The kernel's keyrings hold the user's credentials.
    libc::SYS_add_key,
    libc::SYS_keyctl,
    libc::SYS_request_key,
    // A ring opens sockets with no system call to filter.
    libc::SYS_io_uring_setup,
    libc::SYS_bpf,
    libc::SYS_open_by_handle_at,
    libc::SYS_perf_event_open,
    libc::SYS_syslog,
    libc::SYS_userfaultfd,
];
/// The x32 interface reaches the same calls under numbers with this bit, and `ioctl` under one of its own.
const X32: i64 = 0x4000_0000;
const X32_IOCTL: i64 = X32 | 514;
const SOCKET_TYPE_MASK: u64 = 0xf;

/// The kinds of socket that the other walls make safe.
pub struct Sockets {
    pub internet: bool,
    pub unix: bool,
}

pub fn filter(sockets: Sockets) -> io::Result<()> {
    let refused = |cause: &dyn std::error::Error| io::Error::other(format!("cannot set up seccomp: {cause}"));
    seccompiler::apply_filter(&compile(&sockets).map_err(|cause| refused(&cause))?).map_err(|cause| refused(&cause))
}

fn compile(sockets: &Sockets) -> Result<BpfProgram, BackendError> {
    let argument = |index, test, value| SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value);
    let mut rules: BTreeMap<i64, _> = REFUSED.into_iter().map(|call| (call as _, Vec::new())).collect();

    let mut families: Vec<c_int> = vec![libc::AF_NETLINK];
    families.extend([libc::AF_INET, libc::AF_INET6].iter().filter(|_| sockets.internet));
    families.extend(sockets.unix.then_some(libc::AF_UNIX));
    let is_another = families.iter().map(|&family| argument(0, SeccompCmpOp::Ne, family as u64));
    rules.insert(libc::SYS_socket as _, vec![SeccompRule::new(is_another.collect::<Result<_, _>>()?)?]);
    if !sockets.unix {
        // Unlike the other kinds, one of a datagram pair can send to any address. A raw pair is a datagram pair.
        let of_kind = |kind| SeccompRule::new(vec![argument(1, SeccompCmpOp::MaskedEq(SOCKET_TYPE_MASK), kind)?]);
        rules.insert(libc::SYS_socketpair as _, vec![of_kind(libc::SOCK_DGRAM as _)?, of_kind(libc::SOCK_RAW as _)?]);
    }

    // These type into a terminal.
    let request = |request| SeccompRule::new(vec![argument(1, SeccompCmpOp::Eq, request)?]);
    let typing = vec![request(libc::TIOCSTI as _)?, request(libc::TIOCLINUX as _)?];
    if cfg!(target_arch = "x86_64") {
        rules.extend(rules.clone().into_iter().map(|(call, when)| (call | X32, when)));
        rules.insert(X32_IOCTL, typing.clone());
    }
    rules.insert(libc::SYS_ioctl as _, typing);

    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?.try_into()
}
