//! Has the linker put the most used functions of a release build side by side. Linux maps a program in runs of 64 KiB or
//! more, so a function that stands alone makes its unused neighbours resident too.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

const FUNCTIONS: &str = "layout/functions.txt";

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed={FUNCTIONS}");
    let is_native = setting("HOST") == setting("TARGET");
    if setting("PROFILE") != "release" || setting("CARGO_CFG_TARGET_OS") != "linux" || !is_native {
        return Ok(());
    }
    let out = PathBuf::from(setting("OUT_DIR"));
    let script = out.join("layout.ld");
    fs::write(&script, linker_script(&fs::read_to_string(FUNCTIONS)?))?;
    let argument = format!("-T{}", script.display());
    if linker_takes(&argument, &out)? {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
    Ok(())
}

fn setting(name: &str) -> String {
    env::var(name).unwrap_or_default()
}

/// A name that matches nothing does no harm, so the list may lag behind the code.
fn linker_script(functions: &str) -> String {
    let mut script = "SECTIONS { .text.often : {\n".to_owned();
    for group in functions.split("\n\n") {
        let starts = group.lines().filter(|line| !line.starts_with('#'));
        let sections: String = starts.map(|start| format!(".text.{start}* .text.unlikely.{start}*\n")).collect();
        if !sections.is_empty() {
            script += &format!("*({sections})\n");
        }
    }
    // `_R` starts the names in the standard library, which is small and much used.
    script + "*crt*.o(.text) *(.text._R* .text.unlikely._R*)\n} } INSERT AFTER .text;\n"
}

/// Some linkers, such as mold and gold, cannot read the script.
fn linker_takes(argument: &str, out: &Path) -> io::Result<bool> {
    let (source, program) = (out.join("probe.rs"), out.join("probe"));
    fs::write(&source, "fn main() {}")?;
    let mut rustc = Command::new(setting("RUSTC"));
    rustc.args(setting("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}")).arg(&source).arg("-o").arg(&program);
    Ok(rustc.output()?.status.success() && Command::new(program).status().is_ok_and(|status| status.success()))
}
