//! `glob`, and the list that `read_file` gives of a folder.

use std::ffi::OsStr;
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::{AtomicUsize, Ordering};

use rustix::fs::{Dir, FileType, OFlags};
use sayso_core::tool::{Search, ToolResult};

use super::listing::Listing;
use super::walk::{Pattern, Walk};
use super::{Call, cannot};
use crate::files::open_file;

pub fn run(call: &Call<'_>, input: &Search) -> Result<ToolResult, String> {
    let pattern = Pattern::new(&input.pattern, &call.real)?;
    let (walk, listing, total) = (Walk::new(call)?, Listing::default(), AtomicUsize::new(0));
    walk.run(Some(&pattern), || {
        |entry: &ignore::DirEntry| {
            total.fetch_add(1, Ordering::Relaxed);
            listing.add(entry.path(), format!("{}\n", call.reach.show(entry.path())));
        }
    });
    let if_cut = format!("These are the first of {} files. Narrow the pattern or `path`.", total.into_inner());
    Ok(listing.into_result("No files match.", &if_cut, &walk.notes()))
}

pub fn list_folder(call: &Call<'_>) -> Result<ToolResult, String> {
    let (walk, listing) = (Walk::new(call)?, Listing::default());
    let list = || -> io::Result<()> {
        for entry in Dir::new(open_file(&call.real, OFlags::RDONLY | OFlags::DIRECTORY)?)? {
            let entry = entry?;
            let name = OsStr::from_bytes(entry.file_name().to_bytes());
            let path = call.real.join(name);
            if name != "." && name != ".." && walk.admits(&path) {
                let mark = if entry.file_type() == FileType::Directory { "/" } else { "" };
                listing.add(&path, format!("{}{mark}\n", name.display()));
            }
        }
        Ok(())
    };
    list().map_err(|cause| cannot("list", &call.reach.show(&call.real), &cause))?;
    let notes = format!("[This is a folder, not a file.]\n{}", walk.notes());
    Ok(listing.into_result("It is empty.", "There is more. Use glob with a pattern.", &notes))
}

#[cfg(test)]
mod tests {
    use sayso_core::tool::MODEL_OUTPUT_BYTES;
    use serde_json::json;

    use crate::tools::scratch::Scratch;

    #[test]
    fn patterns_match_as_people_expect() {
        let scratch = Scratch::new();
        ["a.rs", ".ci/b.rs", "src/c.rs", "src/deep/d.rs", "src/e.md", "target/f.rs", ".git/g.rs", "../out/h.rs"]
            .iter()
            .for_each(|path| scratch.write(path, ""));
        scratch.bash("echo target > .gitignore; ln -s ../out vendor");
        let absolute = format!("{}/src/*.rs", scratch.place.workspace.path);
        for (pattern, path, found) in [
            ("*.rs", "", ".ci/b.rs\na.rs\nsrc/c.rs\nsrc/deep/d.rs\n"),
            ("./*.rs", "", "a.rs\n"),
            ("src/*.{rs,md}", "", "src/c.rs\nsrc/e.md\n"),
            ("src/**/*.rs", "", "src/c.rs\nsrc/deep/d.rs\n"),
            ("src/deep/", "", "src/deep/d.rs\n"),
            (&absolute, "", "src/c.rs\n"),
            ("deep/*", "src", "src/deep/d.rs\n"),
            ("*", "target", "target/f.rs\n"),
            ("*.py", "", "[No files match.]\n"),
        ] {
            assert_eq!(scratch.ok("glob", json!({"pattern": pattern, "path": path})), found, "{pattern}");
        }
        scratch.fails("glob", json!({"pattern": "[a"}), "is not a glob");
        scratch.fails("glob", json!({"pattern": "../out/*"}), "Give the folder as `path`");
        scratch.fails("glob", json!({"pattern": "*", "path": "absent"}), "absent does not exist");
    }

    #[test]
    fn too_many_files_give_the_first_ones_and_the_count() {
        let scratch = Scratch::new();
        let names: Vec<String> = (0..600).map(|n| format!("{:02}/{n:03}{}", n / 20, "x".repeat(100))).collect();
        names.iter().for_each(|name| scratch.write(name, ""));
        let result = scratch.run("glob", json!({"pattern": "*"}));
        let (listed, note) = result.output.trim_end().rsplit_once('\n').unwrap();
        assert!(result.truncated && result.output.len() <= MODEL_OUTPUT_BYTES && note.contains("of 600 files"));
        assert!(listed.len() > MODEL_OUTPUT_BYTES / 2 && names.join("\n").starts_with(listed));
    }
}
