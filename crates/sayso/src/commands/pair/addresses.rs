//! Finds this machine's address on its network, without sending anything.

use std::ffi::CStr;
use std::net::Ipv4Addr;

/// Interfaces that lead to containers and virtual machines, where no phone is.
const INWARD: [&str; 8] = ["docker", "br-", "veth", "virbr", "podman", "cni", "vmnet", "bridge"];

pub fn on_the_network() -> Option<Ipv4Addr> {
    let mut first = std::ptr::null_mut();
    // SAFETY: the call only writes the head of a new list to `first`.
    if unsafe { libc::getifaddrs(&mut first) } != 0 {
        return None;
    }
    // SAFETY: each pointer is null or an entry of that list, which lives until it is freed below.
    let entry = |pointer: *mut libc::ifaddrs| unsafe { pointer.as_ref() };
    let found = std::iter::successors(entry(first), |before| entry(before.ifa_next)).find_map(outward_address);
    // SAFETY: it came from `getifaddrs`, and nothing refers to it any more.
    unsafe { libc::freeifaddrs(first) };
    found
}

fn outward_address(interface: &libc::ifaddrs) -> Option<Ipv4Addr> {
    // SAFETY: an entry's name is a C string, and its address is null or of the type that its family names.
    let (name, address) = unsafe {
        interface.ifa_addr.as_ref().filter(|address| i32::from(address.sa_family) == libc::AF_INET)?;
        (CStr::from_ptr(interface.ifa_name), interface.ifa_addr.cast::<libc::sockaddr_in>().read_unaligned())
    };
    let address = Ipv4Addr::from(u32::from_be(address.sin_addr.s_addr));
    let is_running = interface.ifa_flags & libc::IFF_RUNNING as u32 != 0;
    let is_inward = INWARD.iter().any(|prefix| name.to_bytes().starts_with(prefix.as_bytes()));
    (is_running && !is_inward && !address.is_loopback() && !address.is_link_local()).then_some(address)
}
