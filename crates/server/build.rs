//! Lists the files of `web/dist` for embedding. They are committed, so that installing needs no Node.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let folder = |name| PathBuf::from(env::var_os(name).expect("cargo sets it"));
    println!("cargo::rerun-if-changed=../../web/dist");
    let dist = folder("CARGO_MANIFEST_DIR").join("../../web/dist");
    let mut names = Vec::new();
    if dist.is_dir() {
        list(&dist, "", &mut names)?;
    }
    names.sort();
    let entry = |name: &String| {
        format!("({name:?}, include_bytes!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/../../web/dist/\", {name:?}))),\n")
    };
    fs::write(folder("OUT_DIR").join("ui.rs"), format!("&[\n{}]", names.iter().map(entry).collect::<String>()))
}

fn list(folder: &Path, prefix: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.starts_with('.') {
            continue;
        }
        if entry.path().is_dir() {
            list(&entry.path(), &format!("{prefix}{name}/"), names)?;
        } else {
            names.push(format!("{prefix}{name}"));
        }
    }
    Ok(())
}
