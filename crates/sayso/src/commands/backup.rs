//! `sayso backup`: a consistent copy of the database, from a daemon that goes on working.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde_json::json;

use super::Context;
use crate::failure::{Failure, Result};
use crate::terminal::meter::Meter;
use crate::terminal::words;

#[derive(clap::Args)]
pub struct Args {
    /// The file to write
    file: PathBuf,
    /// Replace the file if it exists
    #[arg(long)]
    force: bool,
}

pub async fn run(Args { file, force }: Args, context: &Context) -> Result {
    let unwritable = |cause| Failure::usage(format!("cannot write {}: {cause}", file.display()));
    let refuse = |cause, hint| Err(unwritable(io::Error::other(cause)).advise(hint));
    match file.symlink_metadata() {
        Ok(found) if !found.is_file() => return refuse("it is not a plain file", "name a new file"),
        Ok(_) if file.canonicalize().ok() == context.home()?.database().canonicalize().ok() => {
            return refuse("it is the database itself", "name another file");
        }
        Ok(_) if !force => return refuse("it exists", "name another file, or pass --force to replace it"),
        _ => {}
    }
    let folder = std::path::absolute(&file)?.parent().map(Path::to_owned).unwrap_or_default();
    let mut draft = tempfile::Builder::new().prefix(".sayso-").tempfile_in(&folder).map_err(unwritable)?;
    let client = context.client().await?.patient()?;
    let download = async |meter: &Meter| client.download("/backup", &json!({}), draft.as_file_mut(), None, meter).await;
    let received = Meter::show("Backing up", download).await?;
    draft.as_file().sync_all().map_err(unwritable)?;
    let kept = if force { draft.persist(&file) } else { draft.persist_noclobber(&file) };
    let bytes = kept.map_err(|fault| unwritable(fault.error))?.metadata()?.len();
    File::open(folder)?.sync_all()?;
    context.say(
        &json!({"file": file.to_string_lossy(), "bytes": bytes, "sha256": received.sha256}),
        format!("Saved {} ({}). It holds every conversation, so keep it private.", file.display(), words::size(bytes)),
    )
}
