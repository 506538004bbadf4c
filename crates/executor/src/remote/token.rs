//! Keeps the executor's token from the commands that it runs.

/// Takes `SAYSO_TOKEN` out of this process's environment, and out of the copy that `/proc` and `ps` show.
///
/// # Safety
/// The process must have no other thread.
pub unsafe fn take_token() -> Option<String> {
    let token = std::env::var("SAYSO_TOKEN").ok()?;
    // SAFETY: `getenv` points into the writable block that the process started with, where the value has this length.
    // No other thread reads the environment.
    unsafe {
        let value = libc::getenv(c"SAYSO_TOKEN".as_ptr());
        std::env::remove_var("SAYSO_TOKEN");
        if !value.is_null() {
            value.write_bytes(0, token.len());
        }
    }
    // The same user's other processes can then neither trace this one nor read its memory.
    #[cfg(target_os = "linux")]
    let _ = rustix::process::set_dumpable_behavior(rustix::process::DumpableBehavior::NotDumpable);
    Some(token.trim().to_owned()).filter(|token| !token.is_empty())
}
