//! Notes which functions of a program are reached, in all its processes, with a breakpoint that each trips once.
//! It is for x86-64 Linux. Valgrind cannot follow the executor's helpers, and a sampling profiler misses what runs once.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::Command;

const BREAKPOINT: u8 = 0xcc;
const OPTIONS: i32 = libc::PTRACE_O_TRACEEXEC
    | libc::PTRACE_O_TRACEFORK
    | libc::PTRACE_O_TRACEVFORK
    | libc::PTRACE_O_TRACECLONE
    | libc::PTRACE_O_EXITKILL;
/// Where `PTRACE_PEEKUSER` finds the instruction pointer.
const POINTER: usize = libc::RIP as usize * 8;

/// Runs until every process of the program has ended. `reached` gets the thread's id and the function's address.
pub fn trace(mut command: Command, addresses: &[u64], mut reached: impl FnMut(i32, u64)) -> io::Result<()> {
    let program = fs::canonicalize(command.get_program())?;
    // SAFETY: the closure makes one system call, which neither allocates nor locks.
    unsafe {
        command.pre_exec(|| {
            ptrace(libc::PTRACE_TRACEME, 0, 0, 0);
            Ok(())
        })
    };
    let first = command.spawn()?.id() as i32;
    next_stop();
    ptrace(libc::PTRACE_SETOPTIONS, first, 0, OPTIONS as usize);
    let originals = plant(first, addresses)?;
    ptrace(libc::PTRACE_CONT, first, 0, 0);

    while let Some((thread, status)) = next_stop() {
        let (mut next, mut signal) = (libc::PTRACE_CONT, 0);
        match (libc::WSTOPSIG(status), status >> 16) {
            (_, libc::PTRACE_EVENT_EXEC) if runs(thread, &program) => drop(plant(thread, addresses)?),
            (_, libc::PTRACE_EVENT_EXEC) => next = libc::PTRACE_DETACH,
            (libc::SIGTRAP, 0) => {
                // This fails for a thread whose process is ending.
                if let Ok(address) = lift(thread, &originals) {
                    reached(thread, address);
                }
            }
            // A new thread or process, as its parent and itself report it.
            (libc::SIGTRAP | libc::SIGSTOP, _) => {}
            (other, _) => signal = other,
        }
        ptrace(next, thread, 0, signal as usize);
    }
    Ok(())
}

fn ptrace(request: u32, thread: i32, address: usize, data: usize) -> i64 {
    // SAFETY: none of the requests that are made here reads or writes this process's memory.
    unsafe { libc::ptrace(request, thread, address, data) }
}

fn next_stop() -> Option<(i32, i32)> {
    loop {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        let thread = unsafe { libc::waitpid(-1, &mut status, libc::__WALL | libc::__WNOTHREAD) };
        if thread < 0 || libc::WIFSTOPPED(status) {
            return (thread > 0).then_some((thread, status));
        }
    }
}

fn runs(thread: i32, program: &Path) -> bool {
    fs::read_link(format!("/proc/{thread}/exe")).is_ok_and(|path| path == program)
}

/// With the address at which the program is loaded.
fn memory_of(thread: i32) -> io::Result<(File, u64)> {
    let maps = fs::read_to_string(format!("/proc/{thread}/maps"))?;
    let base = u64::from_str_radix(maps.split('-').next().unwrap_or_default(), 16).map_err(io::Error::other)?;
    Ok((File::options().read(true).write(true).open(format!("/proc/{thread}/mem"))?, base))
}

/// Gives the bytes that the breakpoints replace.
fn plant(thread: i32, addresses: &[u64]) -> io::Result<HashMap<u64, u8>> {
    let (memory, base) = memory_of(thread)?;
    let plant_one = |&address: &u64| {
        let mut original = [0];
        memory.read_exact_at(&mut original, base + address)?;
        memory.write_all_at(&[BREAKPOINT], base + address)?;
        Ok((address, original[0]))
    };
    addresses.iter().map(plant_one).collect()
}

/// Takes away the breakpoint that the thread has tripped, and gives its address in the program.
fn lift(thread: i32, originals: &HashMap<u64, u8>) -> io::Result<u64> {
    let at = (ptrace(libc::PTRACE_PEEKUSER, thread, POINTER, 0) - 1) as u64;
    let (memory, base) = memory_of(thread)?;
    let original = originals.get(&(at - base)).ok_or(io::ErrorKind::NotFound)?;
    memory.write_all_at(&[*original], at)?;
    ptrace(libc::PTRACE_POKEUSER, thread, POINTER, at as usize);
    Ok(at - base)
}
