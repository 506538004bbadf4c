//! Lets a person change a text in their own editor.

use std::fs::{self, File};

use crate::client::environment::variable;
use crate::failure::{Failure, Result};

/// The terminal must have been handed back. `name` is that of the file, by which editors choose their mode.
pub async fn edit(text: &str, name: &str) -> Result<String> {
    let editor = variable("VISUAL").or_else(|| variable("EDITOR")).unwrap_or_else(|| "vi".to_owned());
    let folder = tempfile::Builder::new().prefix("sayso-edit-").tempdir()?;
    let file = folder.path().join(name);
    fs::write(&file, text)?;

    let terminal = || File::options().read(true).write(true).open("/dev/tty");
    let mut command = tokio::process::Command::new("sh");
    // The variable may hold arguments too, as in `code --wait`.
    command.args(["-c", &format!("{editor} \"$1\""), "sh"]).arg(&file).stdin(terminal()?).stdout(terminal()?);
    if !command.status().await?.success() {
        return Err(Failure::failed(format!("the editor `{editor}` failed, so nothing is changed"))
            .advise("set VISUAL or EDITOR"));
    }

    let mut edited = fs::read_to_string(&file)?;
    // Editors end the last line unasked.
    if edited.ends_with('\n') && !text.ends_with('\n') {
        edited.pop();
    }
    Ok(edited)
}
