//! Prints figures, one to a line.

use std::fmt::Display;
use std::time::{Duration, Instant};

pub fn line(label: impl Display, figure: impl Display) {
    println!("  {:<54} {figure}", label.to_string());
}

pub fn milliseconds(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

/// Prints the median and the spread, and gives the median.
pub fn timings(label: impl Display, samples: Vec<Duration>) -> Duration {
    let [least, median, most] = [0, 50, 100].map(|percent| percentile(percent, samples.clone()));
    let spread = format!("{} to {}", milliseconds(least), milliseconds(most));
    line(label, format!("{} (median of {}; {spread})", milliseconds(median), samples.len()));
    median
}

/// By nearest rank, so the 99th of 50 samples is the largest.
pub fn percentile(percent: usize, mut samples: Vec<Duration>) -> Duration {
    samples.sort();
    samples[(samples.len() * percent).div_ceil(100).saturating_sub(1)]
}

/// Prints what a figure cannot go below on this machine, and how far above that it is.
pub fn baseline(label: &str, samples: Vec<Duration>, figure: Duration) {
    let median = timings(format!("  baseline: {label}"), samples);
    line("  ratio", format!("{:.1}", figure.div_duration_f64(median)));
}

pub fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}
