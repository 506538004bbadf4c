//! What an operator relies on: metrics, logs, and limits for each owner.

mod capacity;
mod logs;
mod metrics;
mod rate;

use sayso_testkit::*;

/// The value of the series that is written exactly so, labels included.
#[track_caller]
fn metric(client: &Client, series: &str) -> f64 {
    let text = client.get("/metrics").text;
    let value = text.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' ')?.parse().ok());
    value.unwrap_or_else(|| panic!("no {series} in\n{text}"))
}
