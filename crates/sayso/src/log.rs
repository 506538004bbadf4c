//! The daemon's log, which is its standard error: text for a person, or one flat JSON object a line.

use std::fmt;
use std::fs;
use std::io::{self, Stderr};
use std::os::unix::fs::MetadataExt;
use std::path::Path;

use sayso_server::ACTIVITY;
use sayso_server::home::Home;
use sayso_server::settings::{LogFormat, Settings};
use serde_json::{Map, Value};
use tracing::level_filters::LevelFilter;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::{JsonFields, Writer};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, FormattedFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;

use crate::client::environment::variable;
use crate::failure::{Failure, Result};
use crate::terminal::hidden::spell_in_json;
use crate::terminal::words;

const MAX_BYTES: u64 = 8 << 20;

pub fn start(home: &Home) -> Result<LogFormat> {
    let level = variable("SAYSO_LOG").map_or(Ok(Level::INFO), |level| level.parse());
    let level = level.map_err(|_| Failure::settings("SAYSO_LOG is not one of error, warn, info, debug and trace"))?;
    // The daemon reports a fault in the settings itself.
    let settings = Settings::load(home).unwrap_or_default().log;
    let format = variable("SAYSO_LOG_FORMAT").map_or(Ok(settings.format), |name| serde_json::from_value(name.into()));
    let format = format.map_err(|_| Failure::settings("SAYSO_LOG_FORMAT is neither text nor json"))?;
    let has_activity = settings.activity.unwrap_or(format == LogFormat::Json);

    // A library's details might hold a header or a query's values.
    let filter = Targets::new().with_default(level.min(Level::WARN)).with_target("sayso", level);
    let filter = filter.with_target(ACTIVITY, if has_activity { level.into() } else { LevelFilter::OFF });
    let (file, lines) = (home.daemon_log(), tracing_subscriber::fmt::layer().log_internal_errors(false));
    let (lines, log) = (lines.with_writer(move || capped_stderr(&file)), tracing_subscriber::registry().with(filter));
    match format {
        LogFormat::Text => log.with(lines.with_target(false)).init(),
        LogFormat::Json => {
            log.with(lines.fmt_fields(JsonFields::new()).event_format(FlatJson)).init();
            std::panic::set_hook(Box::new(|panic| tracing::error!("{panic}")));
        }
    }
    Ok(format)
}

/// The library's own JSON nests a span's fields, so one id would go by two paths.
struct FlatJson;

impl<S: Subscriber + for<'a> LookupSpan<'a>> FormatEvent<S, JsonFields> for FlatJson {
    fn format_event(
        &self,
        context: &FmtContext<'_, S, JsonFields>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = Map::new();
        line.insert("time".to_owned(), words::now().to_string().into());
        line.insert("level".to_owned(), event.metadata().level().as_str().to_lowercase().into());
        let mut add =
            |fields: &str| line.extend(serde_json::from_str::<Map<String, Value>>(fields).unwrap_or_default());
        let mut own = String::new();
        context.format_fields(Writer::new(&mut own), event)?;
        add(&own);
        for span in context.event_scope().into_iter().flatten() {
            span.extensions().get::<FormattedFields<JsonFields>>().iter().for_each(|fields| add(fields));
        }
        writeln!(out, "{}", spell_in_json(&Value::Object(line).to_string()))
    }
}

/// If standard error is the home's log and that is full, its content moves to a second file, which replaces the last.
fn capped_stderr(log: &Path) -> Stderr {
    let stderr = io::stderr();
    let is_full = fs::metadata(log).is_ok_and(|file| {
        file.len() > MAX_BYTES && rustix::fs::fstat(&stderr).is_ok_and(|ours| ours.st_ino == file.ino())
    });
    if is_full {
        let _ = fs::copy(log, log.with_extension("log.old"));
        let _ = rustix::fs::ftruncate(&stderr, 0);
    }
    stderr
}
