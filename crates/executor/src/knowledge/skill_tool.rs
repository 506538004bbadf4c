//! The `skill` tool: gives the model a skill's instructions, or one of the files that come with them.

use std::io;
use std::path::{Component, Path};
use std::sync::Arc;

use sayso_core::protocol::Place;
use sayso_core::tool::{Outcome, STORED_OUTPUT_BYTES, SkillCall, ToolResult};

use super::front_matter;
use super::project::{Project, Text};
use super::skills::{self, FILE, Folder};
use crate::files::Reach;
use crate::service::Shared;
use crate::tools::crashed;

const MAX_LISTED_FILES: usize = 200;
const MAX_DEPTH: usize = 6;

pub async fn run(shared: Arc<Shared>, place: Place, call: SkillCall) -> ToolResult {
    let work = move || match load(&Project::new(&Reach::new(&shared.state, &place)), &call) {
        Ok(Text { text, is_whole }) => ToolResult { truncated: !is_whole, ..ToolResult::new(Outcome::Ok, text) },
        Err(problem) => ToolResult::new(Outcome::Error, problem),
    };
    tokio::task::spawn_blocking(work).await.unwrap_or_else(|panic| crashed(&panic))
}

fn load(project: &Project<'_>, call: &SkillCall) -> Result<Text, String> {
    let skills = skills::find(project, &mut Vec::new());
    let Some(found) = skills.iter().find(|found| found.skill.name == call.name) else {
        let names: Vec<&str> = skills.iter().map(|found| found.skill.name.as_str()).collect();
        let known = if names.is_empty() { "none".to_owned() } else { names.join(", ") };
        return Err(format!("There is no skill `{}`. The skills here: {known}.", call.name));
    };
    let file = call.file.as_deref().unwrap_or(FILE);
    let read = read(project, &found.folder, file.as_ref())
        .map_err(|cause| format!("Cannot read {file} of the skill `{}`: {cause}.", call.name))?;
    if call.file.is_some() {
        return Ok(read);
    }
    let body = front_matter::split(&read.text).map_or(read.text.as_str(), |(_, body)| body).trim();
    let mut text = format!("{body}\n\n[This skill's folder is {}.", found.folder.real.display());
    let files = bundled(&found.folder.real);
    if !files.is_empty() {
        text += &format!(" Give `file` to read one of its files: {}", files.join(", "));
    }
    Ok(Text { text: text + "]", ..read })
}

fn read(project: &Project<'_>, folder: &Folder, file: &Path) -> io::Result<Text> {
    let is_plain = |path: &Path| {
        path.components().all(|part| match part {
            Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
            Component::CurDir => true,
            Component::ParentDir | Component::RootDir | Component::Prefix(_) => false,
        })
    };
    let refusal = || io::Error::other("it is hidden or outside the skill's folder; try read_file");
    if !is_plain(file) {
        return Err(refusal());
    }
    let real = folder.locate(project, file)?.ok_or_else(|| io::Error::other("there is no such file"))?;
    if file != FILE && !real.strip_prefix(&folder.real).is_ok_and(is_plain) {
        return Err(refusal());
    }
    Text::read(&real, STORED_OUTPUT_BYTES / 2)
}

fn bundled(folder: &Path) -> Vec<String> {
    let mut walk = ignore::WalkBuilder::new(folder);
    walk.standard_filters(false).hidden(true).max_depth(Some(MAX_DEPTH)).sort_by_file_name(Ord::cmp);
    walk.filter_entry(|entry| !["node_modules", "__pycache__"].iter().any(|name| entry.file_name() == *name));
    let files = walk.build().flatten().filter(|entry| entry.file_type().is_some_and(|kind| kind.is_file()));
    let names = files.filter_map(|entry| Some(entry.path().strip_prefix(folder).ok()?.to_str()?.to_owned()));
    names.filter(|name| name != FILE).take(MAX_LISTED_FILES).collect()
}
