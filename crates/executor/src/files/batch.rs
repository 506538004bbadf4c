//! Changes several files as one. If a step fails, those before it are taken back.

use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, OFlags, renameat, unlinkat};

use super::open::{open_file, open_parent};
use super::replace::{create, draft_name, replace};

/// Its paths are resolved.
pub enum Step {
    Create { real: PathBuf, content: Vec<u8> },
    Replace { real: PathBuf, old: Vec<u8>, new: Vec<u8> },
    Move { real: PathBuf, to: PathBuf },
    Remove { real: PathBuf },
}

pub struct Failure {
    pub real: PathBuf,
    pub cause: io::Error,
    pub is_undone: bool,
}

pub fn take_all(steps: Vec<Step>) -> Result<(), Failure> {
    let mut batch = Batch::default();
    for step in steps {
        let (Step::Create { real, .. } | Step::Replace { real, .. } | Step::Move { real, .. } | Step::Remove { real }) =
            &step;
        let real = real.clone();
        if let Err(cause) = batch.take(step) {
            return Err(Failure { real, cause, is_undone: batch.undo() });
        }
    }
    batch.set_aside.iter().for_each(|real| drop(unlink(real, AtFlags::empty())));
    Ok(())
}

#[derive(Default)]
struct Batch {
    undos: Vec<Box<dyn FnOnce() -> io::Result<()>>>,
    /// A removed file lives on under another name until every step is taken.
    set_aside: Vec<PathBuf>,
}

impl Batch {
    fn take(&mut self, step: Step) -> io::Result<()> {
        match step {
            Step::Create { real, content } => {
                self.note_new_folders(&real);
                create(&real, &content)?;
                self.undos.push(Box::new(move || unlink(&real, AtFlags::empty())));
            }
            Step::Replace { real, old, new } => {
                rewrite(&real, &old, &new)?;
                self.undos.push(Box::new(move || rewrite(&real, &new, &old)));
            }
            Step::Move { real, to } => {
                self.note_new_folders(&to);
                rename(&real, &to)?;
                self.undos.push(Box::new(move || rename(&to, &real)));
            }
            Step::Remove { real } => {
                let to = real.with_file_name(draft_name()?);
                self.take(Step::Move { real, to: to.clone() })?;
                self.set_aside.push(to);
            }
        }
        Ok(())
    }

    fn note_new_folders(&mut self, real: &Path) {
        let missing = real.ancestors().skip(1).take_while(|folder| folder.symlink_metadata().is_err());
        let missing: Vec<PathBuf> = missing.map(Path::to_owned).collect();
        self.undos.push(Box::new(move || {
            missing.iter().for_each(|folder| drop(unlink(folder, AtFlags::REMOVEDIR)));
            Ok(())
        }));
    }

    /// Whether every step was taken back.
    fn undo(self) -> bool {
        self.undos.into_iter().rev().filter_map(|undo| undo().err()).count() == 0
    }
}

fn rewrite(real: &Path, old: &[u8], new: &[u8]) -> io::Result<()> {
    replace(real, &open_file(real, OFlags::RDWR)?, old, new)
}

fn rename(real: &Path, to: &Path) -> io::Result<()> {
    let ((folder, name), (new_folder, new_name)) = (open_parent(real, false)?, open_parent(to, true)?);
    if to.symlink_metadata().is_ok() {
        return Err(ErrorKind::AlreadyExists.into());
    }
    Ok(renameat(folder, name, new_folder, new_name)?)
}

fn unlink(real: &Path, flags: AtFlags) -> io::Result<()> {
    let (folder, name) = open_parent(real, false)?;
    Ok(unlinkat(folder, name, flags)?)
}
