//! Archives of any entries, unpacked beside a folder that must stay as it is.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::write::GzEncoder;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::Config;
use proptest::test_runner::RngSeed::Fixed;
use tar::EntryType::{self, Directory, Link, Regular, Symlink};

use super::{Source, unpack_from};

/// `OUT` stands for the absolute path of the folder beside.
const PATHS: &[&str] =
    &["a", "a", "b", "b", "é", "a/b", "a/kept", "b/a", "./a//new", ".git/hooks/x", "../out/new", "OUT/new"];
const TARGETS: &[&str] = &["a", "b", "a/b", "a/kept", ".", "..", "a/..", "../out", "../out/kept", "OUT"];

fn archive<'a>(entries: impl Iterator<Item = (EntryType, String, String, &'a [u8])>) -> Vec<u8> {
    let mut tar = tar::Builder::new(Vec::new());
    for (kind, path, target, content) in entries {
        // The library's own setters refuse such paths.
        let pax = [("path", path.as_bytes()), ("linkpath", target.as_bytes())];
        tar.append_pax_extensions(pax.into_iter().filter(|(_, value)| !value.is_empty())).unwrap();
        let mut header = tar::Header::new_ustar();
        header.set_entry_type(kind);
        header.set_mode(0o4751);
        header.set_size(content.len() as u64);
        header.set_cksum();
        tar.append(&header, content).unwrap();
    }
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(&tar.into_inner().unwrap()).unwrap();
    gzip.finish().unwrap()
}

/// Each path below `folder`, with its mode and a file's content.
fn survey(folder: &Path) -> BTreeMap<PathBuf, (u32, Vec<u8>)> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        let facts = path.symlink_metadata().unwrap();
        if facts.is_dir() {
            found.extend(survey(&path));
        }
        let content = if facts.is_file() { fs::read(&path).unwrap() } else { Vec::new() };
        found.insert(path, (facts.mode(), content));
    }
    found
}

proptest! {
    #![proptest_config(Config { cases: 64, rng_seed: Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn nothing_outside_the_folder_is_written_copied_or_left_within_reach(
        entries in vec((select(&[Regular, Directory, Symlink, Symlink, Link]), select(PATHS), select(TARGETS)), 1..5),
        source in select(&[Source::Upload, Source::Download]),
    ) {
        let scratch = tempfile::tempdir().unwrap();
        let top = scratch.path().canonicalize().unwrap();
        // Deeper than these links can climb.
        let [into, out] = ["in", "out"].map(|name| top.join("1/2/3/4/5").join(name));
        [&into, &out].into_iter().for_each(|folder| fs::create_dir_all(folder).unwrap());
        fs::write(out.join("kept"), "private").unwrap();
        let before = survey(&top);
        let spell = |path: &str| path.replace("OUT", out.to_str().unwrap());
        let entries = entries.iter().map(|&(kind, path, target)| {
            (kind, spell(path), spell(target), if kind == Regular { &b"theirs"[..] } else { &[] })
        });
        let is_taken = unpack_from(&archive(entries)[..], &into, source).is_ok();

        let (inside, outside): (BTreeMap<_, _>, _) =
            survey(&top).into_iter().partition(|(path, _)| path.starts_with(&into) && *path != into);
        prop_assert_eq!(outside, before);
        for (path, (mode, content)) in inside {
            prop_assert!(mode & 0o4000 == 0 && content != b"private" && !path.ends_with("hooks/x"));
            if is_taken && source == Source::Upload {
                prop_assert!(path.canonicalize().ok().is_none_or(|real| real.starts_with(&into)), "{:?}", path);
            }
        }
    }

    #[test]
    fn a_damaged_archive_is_refused_or_gives_the_same_files(
        contents in vec(vec(any::<u8>(), 0..40), 1..4),
        at: Index,
        flip in prop::option::of(1..=255_u8),
    ) {
        let files = || (0..).zip(&contents).map(|(nth, content)| (format!("é/{nth}"), content));
        let whole = archive(files().map(|(path, content)| (Regular, path, String::new(), &content[..])));
        let (mut damaged, at) = (whole.clone(), at.index(whole.len()));
        match flip {
            Some(bits) => damaged[at] ^= bits,
            None => damaged.truncate(at),
        }
        for bytes in [&whole, &damaged] {
            let scratch = tempfile::tempdir().unwrap();
            let into = scratch.path().canonicalize().unwrap();
            match unpack_from(&bytes[..], &into, Source::Upload) {
                Ok(unpacked) => {
                    prop_assert!(bytes.len() == whole.len() && unpacked.files.len() == contents.len());
                    prop_assert!(files().all(|(path, content)| fs::read(into.join(path)).unwrap() == *content));
                }
                Err(fault) => {
                    prop_assert!(*bytes != whole && fault.to_string().contains("the archive is"), "{}", fault)
                }
            }
        }
    }
}
