//! Reads the values of arguments that several commands share.

use std::io::Read;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use sayso_core::policy::ApprovalPolicy;
use sayso_core::time::Timestamp;
use sayso_server::settings::decode;
use serde::de::DeserializeOwned;

use crate::client::Client;
use crate::failure::{Failure, Result};
use crate::terminal::words;

/// One of the API's enums, by the names that the API gives its values.
pub fn one_of<T>(names: &'static [&'static str]) -> impl TypedValueParser<Value = T>
where
    T: DeserializeOwned + Clone + Send + Sync + 'static,
{
    PossibleValuesParser::new(names).try_map(|name| serde_json::from_value(name.into()))
}

pub fn policy() -> impl TypedValueParser<Value = ApprovalPolicy> {
    one_of(&["interactive", "auto", "yolo"])
}

/// `90`, `90s`, `15m`, `2h`, `30d` or `4w`.
pub fn duration(text: &str) -> Result<Duration, String> {
    let (number, unit) = text.split_at(text.find(|character: char| !character.is_ascii_digit()).unwrap_or(text.len()));
    let units = [("", 1), ("s", 1), ("m", 60), ("h", 3600), ("d", 86_400), ("w", 604_800)];
    let seconds = units
        .iter()
        .find(|(name, _)| *name == unit)
        .and_then(|(_, size)| number.parse::<u64>().ok()?.checked_mul(*size));
    seconds
        .filter(|seconds| *seconds > 0)
        .map(Duration::from_secs)
        .ok_or_else(|| "give a duration such as 90s, 15m, 2h or 30d".to_owned())
}

pub fn dollars(text: &str) -> Result<f64, String> {
    let amount = text.trim_start_matches('$').parse::<f64>().ok().filter(|amount| amount.is_finite() && *amount > 0.0);
    amount.ok_or_else(|| "give an amount in dollars above 0, such as 5 or 0.50".to_owned())
}

pub fn past(text: &str) -> Result<Timestamp, String> {
    let ago = |span: Duration| {
        i64::try_from(span.as_millis()).map_or(0, |millis| words::now().millis().saturating_sub(millis))
    };
    duration(text).map(|span| Timestamp::from_millis(ago(span))).or_else(|_| moment(text))
}

pub fn future(text: &str) -> Result<Timestamp, String> {
    duration(text).map(|span| words::now().plus(span)).or_else(|_| moment(text))
}

fn moment(text: &str) -> Result<Timestamp, String> {
    let time = text.parse().or_else(|_| format!("{text}T00:00:00Z").parse());
    time.map_err(|_| {
        "give a duration such as 2h or 30d, a date in UTC such as 2027-01-31, or an RFC 3339 time".to_owned()
    })
}

/// The folder that `--repo` names, or else this one. Only its server can look up a path on another machine.
pub fn folder(given: Option<&Path>, client: &Client) -> Result<String> {
    folder_on(given, client.shares_disk(None))
}

pub fn folder_on(given: Option<&Path>, is_this_machine: bool) -> Result<String> {
    let path: PathBuf = match given {
        Some(path) if path.is_absolute() && !is_this_machine => path.to_owned(),
        _ => {
            let path = given.unwrap_or(Path::new("."));
            path.canonicalize()
                .map_err(|cause| Failure::usage(format!("cannot use the folder {}: {cause}", path.display())))?
        }
    };
    path.into_os_string()
        .into_string()
        .map_err(|path| Failure::usage(format!("the name of the folder {} is not UTF-8", path.display())))
}

/// All of a file or a pipe, as text. `name` is what an error calls it.
pub fn text(source: impl Read, name: &str, most_mib: u64) -> Result<String> {
    decode(&bytes(source, name, most_mib)?).map_err(|cause| unreadable(name, &cause))
}

/// Like [`text`], but a stray byte in a log or a diff becomes U+FFFD and is no reason to refuse it.
pub fn rough_text(source: impl Read, name: &str, most_mib: u64) -> Result<String> {
    let bytes = bytes(source, name, most_mib)?;
    decode(&bytes)
        .or_else(|_| decode(String::from_utf8_lossy(&bytes).as_bytes()))
        .map_err(|cause| unreadable(name, &cause))
}

pub fn bytes(source: impl Read, name: &str, most_mib: u64) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    source.take((most_mib << 20) + 1).read_to_end(&mut bytes).map_err(|cause| unreadable(name, &cause.to_string()))?;
    if bytes.len() as u64 > most_mib << 20 {
        return Err(unreadable(name, &format!("it is larger than {most_mib} MiB")));
    }
    Ok(bytes)
}

fn unreadable(name: &str, cause: &str) -> Failure {
    Failure::usage(format!("cannot read {name}: {cause}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_are_read_as_durations_dates_or_moments() {
        assert_eq!(duration("2h"), Ok(Duration::from_secs(7200)));
        assert_eq!(past("2027-01-31").unwrap().to_string(), "2027-01-31T00:00:00.000Z");
        assert!(past("1h").unwrap() < words::now() && words::now() < future("1h").unwrap());
        for bad in ["", "h", "0", "-1h", "1y", "1.5h", "99999999999999999999w", "é", "2027-13-01"] {
            assert!(past(bad).is_err(), "{bad}");
        }
    }
}
