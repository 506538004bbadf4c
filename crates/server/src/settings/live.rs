//! The settings in force. They follow the file without a restart, and a broken file changes nothing.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use super::{Settings, SettingsError, text};
use crate::home::Home;

/// File times are coarse, so a second write this soon after a change may leave the same [`Stamp`].
const CLOCK_GRAIN: Duration = Duration::from_secs(2);
/// Editors empty or remove a file just before they write it, and no `deny` rule may lapse in that moment.
const SAVING_TIME: Duration = Duration::from_millis(100);

pub struct Live {
    file: PathBuf,
    state: Mutex<State>,
}

struct State {
    settings: Arc<Settings>,
    error: Option<SettingsError>,
    /// What the last read gave.
    text: Result<String, SettingsError>,
    stamp: Stamp,
    /// When `stamp` was first seen, until it is old enough to trust.
    fresh_since: Option<Instant>,
}

type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp_of(file: &Path) -> Stamp {
    fs::metadata(file).ok().map(|found| (found.ino(), found.len(), found.ctime(), found.ctime_nsec()))
}

impl Live {
    pub fn file(&self) -> &std::path::Path {
        &self.file
    }

    pub fn open(home: &Home) -> Result<Self, SettingsError> {
        let file = home.settings_file();
        let stamp = stamp_of(&file);
        let text = text::read(&file)?;
        let settings = Arc::new(Settings::parse(&file, &text)?);
        let state = State { settings, error: None, text: Ok(text), stamp, fresh_since: Some(Instant::now()) };
        Ok(Self { file, state: Mutex::new(state) })
    }

    pub fn current(&self) -> Arc<Settings> {
        self.refresh().settings.clone()
    }

    /// Why the file, as it is now, is not in force.
    pub fn error(&self) -> Option<String> {
        self.refresh().error.as_ref().map(SettingsError::with_hint)
    }

    fn refresh(&self) -> MutexGuard<'_, State> {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let stamp = stamp_of(&self.file);
        if stamp != state.stamp {
            (state.stamp, state.fresh_since) = (stamp, Some(Instant::now()));
        }
        if let Some(since) = state.fresh_since {
            state.fresh_since = (since.elapsed() < CLOCK_GRAIN).then_some(since);
            state.read(&self.file);
        }
        state
    }
}

impl State {
    fn read(&mut self, file: &Path) {
        let mut text = text::read(file);
        if text != self.text && text.as_deref() == Ok("") {
            std::thread::sleep(SAVING_TIME);
            text = text::read(file);
        }
        if text == self.text {
            return;
        }
        match text.as_ref().map_err(Clone::clone).and_then(|text| Settings::parse(file, text)) {
            Ok(settings) => {
                tracing::info!("{} changed and is in force", file.display());
                (self.settings, self.error) = (Arc::new(settings), None);
            }
            Err(error) => {
                tracing::warn!("the earlier settings stay in force: {}", error.with_hint());
                self.error = Some(error);
            }
        }
        self.text = text;
    }
}
