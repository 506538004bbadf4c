//! The seccomp filter: refuses the system calls that reach past namespaces and Landlock.

use std::collections::BTreeMap;
use std::io;

use libc::c_int;
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule, sock_filter,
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
/// The x32 interface reaches the same calls under numbers from this one on.
const FIRST_X32_CALL: u32 = 0x4000_0000;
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
    rules.insert(libc::SYS_ioctl as _, vec![request(libc::TIOCSTI as _)?, request(libc::TIOCLINUX as _)?]);

    let refusal = SeccompAction::Errno(libc::EPERM as u32);
    let filter = SeccompFilter::new(rules, SeccompAction::Allow, refusal, std::env::consts::ARCH.try_into()?)?;
    Ok(refuse_x32().into_iter().chain(BpfProgram::try_from(filter)?).collect())
}

fn refuse_x32() -> [sock_filter; 3] {
    let step = |code: u32, k, jf| sock_filter { code: code as u16, jt: 0, jf, k };
    [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, FIRST_X32_CALL, 1),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
    ]
}
