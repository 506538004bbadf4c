//! Which URLs may be fetched at all, and which addresses lie on this machine or its own networks.

use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

use url::{Host, Url};

const MAX_URL_BYTES: usize = 8192;

/// Parses as a browser would, so that `0x7f.1` and `127.0.0.1` are one host to rules and to the connection alike.
pub fn parse_url(text: &str) -> Result<Url, String> {
    if text.len() > MAX_URL_BYTES {
        return Err(format!("the URL is longer than {MAX_URL_BYTES} bytes"));
    }
    let url = Url::parse(text).map_err(|fault| format!("not a URL such as https://example.com/page ({fault})"))?;
    if !matches!(url.scheme(), "http" | "https") {
        return Err("the URL must start with http:// or https://".to_owned());
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err("the URL must not hold a user name or a password".to_owned());
    }
    let is_name = |name: &str| {
        let is_label = |label: &str| label.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
        !name.trim_matches('.').is_empty() && name.split('.').all(is_label)
    };
    if url.domain().is_some_and(|name| !is_name(name)) {
        return Err("the URL's host is not a host name".to_owned());
    }
    Ok(url)
}

/// The host as rules spell it.
pub fn host_of(url: &Url) -> String {
    match literal_address(url) {
        Some(address) => spelling(address),
        None => url.host_str().unwrap_or_default().trim_end_matches('.').to_owned(),
    }
}

/// An address as rules spell it.
pub fn spelling(address: IpAddr) -> String {
    match address.to_canonical() {
        IpAddr::V4(address) => address.to_string(),
        IpAddr::V6(address) => format!("[{address}]"),
    }
}

/// Whether the host can only be this machine.
pub fn is_loopback(url: &Url) -> bool {
    url.host_str() == Some("localhost")
        || literal_address(url).is_some_and(|address| address.to_canonical().is_loopback())
}

pub fn literal_address(url: &Url) -> Option<IpAddr> {
    match url.host()? {
        Host::Ipv4(address) => Some(address.into()),
        Host::Ipv6(address) => Some(address.into()),
        Host::Domain(_) => None,
    }
}

pub fn is_localhost(url: &Url) -> bool {
    url.domain().is_some_and(|name| name.trim_end_matches('.').rsplit('.').next() == Some("localhost"))
}

/// Whether anyone who reads the URL can tell that it stays on this machine or its own networks.
pub fn is_plainly_private(url: &Url) -> bool {
    is_localhost(url) || literal_address(url).is_some_and(is_private)
}

/// Whether an address is anything but a public one: loopback, private, link-local, shared, multicast or reserved.
pub fn is_private(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => matches!(
            address.octets(),
            [0 | 10 | 127 | 224.., ..]
                | [100, 64..=127, ..]
                | [169, 254, ..]
                | [172, 16..=31, ..]
                | [192, 168, ..]
                | [192, 0, 0, _]
                | [198, 18 | 19, ..]
        ),
        IpAddr::V6(address) => match carried(address) {
            Some(inner) => is_private(inner.into()),
            None => {
                !matches!(address.segments(), [0x2000..=0x3fff, ..]) || matches!(address.segments(), [0x2001, 0, ..])
            }
        },
    }
}

/// The IPv4 address that NAT64 or 6to4 would deliver to.
fn carried(address: Ipv6Addr) -> Option<Ipv4Addr> {
    match address.segments() {
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            Some(Ipv4Addr::from(u32::from(high) << 16 | u32::from(low)))
        }
        _ => None,
    }
}
