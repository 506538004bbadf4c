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
