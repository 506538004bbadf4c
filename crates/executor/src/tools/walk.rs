//! Visits the files of a search in parallel, less what git ignores and what the session may not read.
//! It follows no symlink, so every path that it gives is a real one.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkBuilder, WalkState};
use sayso_core::policy::Rule;
use sayso_core::text::first_line;
use sayso_core::workspace::WorkspaceKind;

use super::{Call, cannot};

const MAX_PATTERN_BYTES: usize = 4096;
const MAX_IGNORE_FILE_BYTES: u64 = 16 * 1024 * 1024;

/// A glob. With no slash it matches a name at any depth, else a path from where the search starts.
pub struct Pattern {
    matcher: GlobMatcher,
    /// The folders that it spells out, beside which nothing can match.
    stem: PathBuf,
}

impl Pattern {
    pub fn new(glob: &str, root: &Path) -> Result<Self, String> {
        if glob.len() > MAX_PATTERN_BYTES {
            return Err(format!("The glob is longer than {MAX_PATTERN_BYTES} bytes."));
        }
        let below_root =
            root.to_str().and_then(|root| glob.strip_prefix(root.trim_end_matches('/'))?.strip_prefix('/'));
        let relative = below_root.unwrap_or(glob).trim_start_matches("./");
        if ["/", "../", "~/"].iter().any(|outside| relative.starts_with(outside)) {
            return Err("A glob is matched below `path`. Give the folder as `path`, and the rest as the glob.".into());
        }
        let anchored = match relative {
            _ if relative.ends_with('/') => format!("{relative}**"),
            _ if glob.contains('/') => relative.to_owned(),
            _ => format!("**/{relative}"),
        };
        let built = GlobBuilder::new(&anchored).literal_separator(true).empty_alternates(true).build();
        let built = built.map_err(|fault| format!("`{}` is not a glob: {}.", first_line(glob, 200), fault.kind()))?;
        let stem = anchored.split('/').take_while(|step| !step.contains(['*', '?', '[', '{', '\\'])).collect();
        Ok(Self { matcher: built.compile_matcher(), stem })
    }

    fn may_hold_a_match(&self, folder: &Path) -> bool {
        folder.starts_with(&self.stem) || self.stem.starts_with(folder)
    }
}

pub struct Walk<'a> {
    call: &'a Call<'a>,
    unreadable: Vec<Rule>,
    /// Below a start that may be read, nothing is hidden but these and what they hold.
    guarded: Vec<PathBuf>,
    withheld: AtomicBool,
    failed: Arc<AtomicBool>,
}

impl<'a> Walk<'a> {
    pub fn new(call: &'a Call<'a>) -> Result<Self, String> {
        call.real.symlink_metadata().map_err(|cause| cannot("search", &call.reach.show(&call.real), &cause))?;
        let rules = call.start.limits.unreadable.iter().map(|rule| {
            rule.parse().map_err(|fault| format!("Nothing was searched: the rule {rule} is not understood: {fault}"))
        });
        let (unreadable, guarded) = (rules.collect::<Result<_, _>>()?, call.reach.guarded_below(&call.real));
        Ok(Self { call, unreadable, guarded, withheld: false.into(), failed: Arc::default() })
    }

    /// Each thread gets a visitor of its own, which is given everything but folders.
    pub fn run<V: FnMut(&DirEntry) + Send>(&self, pattern: Option<&Pattern>, visitor: impl Fn() -> V) {
        self.builder().build_parallel().run(|| {
            let mut visit = visitor();
            Box::new(move |entry| match entry {
                _ if self.call.is_stopped() => WalkState::Quit,
                Ok(entry) => self.step(&entry, pattern, &mut visit),
                Err(_) => {
                    self.note_failure();
                    WalkState::Continue
                }
            })
        });
    }

    fn builder(&self) -> WalkBuilder {
        let workspace = &self.call.reach.place.workspace;
        // A repository that happens to hold Sayso's state, such as one of dotfiles, has no say in an empty workspace.
        let heed_parents = workspace.kind == WorkspaceKind::Direct || Path::new(&workspace.path).join(".git").exists();
        let heed_git = self.call.real.ancestors().all(has_sound_ignore_files);
        let failed = Arc::clone(&self.failed);
        let mut builder = WalkBuilder::new(&self.call.real);
        builder.hidden(false).ignore(false).parents(heed_parents).git_ignore(heed_git).git_exclude(heed_git);
        builder.current_dir(&workspace.path).filter_entry(move |entry| {
            if entry.file_name() == ".git" {
                return false;
            }
            let is_sound = !entry.file_type().is_some_and(|kind| kind.is_dir()) || has_sound_ignore_files(entry.path());
            failed.fetch_or(!is_sound, Ordering::Relaxed);
            is_sound
        });
        builder
    }

    fn step(&self, entry: &DirEntry, pattern: Option<&Pattern>, visit: &mut impl FnMut(&DirEntry)) -> WalkState {
        let path = entry.path();
        let below = || path.strip_prefix(&self.call.real).unwrap_or(path);
        let admitted = || {
            let may_be_hidden = entry.depth() == 0 || self.guarded.iter().any(|guarded| path.starts_with(guarded));
            if may_be_hidden { self.admits(path) } else { self.admits_unless(false, path) }
        };
        if entry.file_type().is_some_and(|kind| kind.is_dir()) {
            let enter = pattern.is_none_or(|pattern| pattern.may_hold_a_match(below())) && admitted();
            return if enter { WalkState::Continue } else { WalkState::Skip };
        }
        let below = || if entry.depth() == 0 { Path::new(entry.file_name()) } else { below() };
        if pattern.is_none_or(|pattern| pattern.matcher.is_match(below())) && admitted() {
            visit(entry);
        }
        WalkState::Continue
    }

    pub fn admits(&self, real: &Path) -> bool {
        self.admits_unless(self.call.reach.hides_path(real), real)
    }

    fn admits_unless(&self, is_hidden: bool, real: &Path) -> bool {
        let workspace = &self.call.reach.place.workspace;
        let is_withheld = is_hidden || self.unreadable.iter().any(|rule| rule.matches_path(real, workspace));
        if is_withheld {
            self.withheld.store(true, Ordering::Relaxed);
        }
        !is_withheld
    }

    pub fn note_failure(&self) {
        self.failed.store(true, Ordering::Relaxed);
    }

    /// What the model must know so as not to take the result for complete.
    pub fn notes(&self) -> String {
        let notes = [
            (&self.withheld, "[Some paths were skipped: this session may not read them.]\n"),
            (&*self.failed, "[Some paths were skipped: they could not be read.]\n"),
        ];
        notes.into_iter().filter(|(applies, _)| applies.load(Ordering::Relaxed)).map(|(_, note)| note).collect()
    }
}

/// The walker reads these whole, so a FIFO would hang it and a link to `/dev/zero` would fill the memory.
fn has_sound_ignore_files(folder: &Path) -> bool {
    let mut found =
        [".gitignore", ".git/info/exclude"].into_iter().filter_map(|name| folder.join(name).metadata().ok());
    found.all(|file| file.is_dir() || (file.is_file() && file.len() <= MAX_IGNORE_FILE_BYTES))
}
