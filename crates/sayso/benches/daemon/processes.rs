//! The memory and CPU of some processes and all that they have started. `None` without `/proc`.

use std::fmt::{self, Display};
use std::fs;
use std::time::Duration;

use sayso_testkit::World;

use crate::report;

/// Linux counts the CPU time of ended children in hundredths of a second.
const TICK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy)]
pub struct Memory {
    processes: usize,
    /// Counts a shared page in each process that has it.
    pub resident_kib: u64,
    /// Divides a shared page among them.
    pub proportional_kib: u64,
}

impl Display for Memory {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let [rss, pss] = [self.resident_kib, self.proportional_kib].map(|kib| kib as f64 / 1024.0);
        write!(out, "{rss:.1} MiB RSS, {pss:.1} MiB PSS, in {} processes", self.processes)
    }
}

/// The first process of each tree.
pub struct Trees(pub Vec<u32>);

impl Trees {
    pub fn of(world: &World) -> Self {
        Self([world.daemon_pid(), world.executor_pid()].into_iter().flatten().collect())
    }

    pub fn members(&self) -> Option<Vec<u32>> {
        let parent = |pid| read(pid, "stat")?.rsplit_once(") ")?.1.split(' ').nth(1)?.parse::<u32>().ok();
        let is_ours =
            |pid: &u32| std::iter::successors(Some(*pid), |pid| parent(*pid)).any(|pid| self.0.contains(&pid));
        let pids = fs::read_dir("/proc").ok()?.filter_map(|entry| entry.ok()?.file_name().to_str()?.parse().ok());
        Some(pids.filter(is_ours).collect())
    }

    pub fn memory(&self) -> Option<Memory> {
        let rollups = self.read_all("smaps_rollup")?;
        let total = |name| {
            let values = rollups.iter().flat_map(|rollup| rollup.lines()).filter_map(|line| line.strip_prefix(name));
            values.filter_map(|value| value.trim_end_matches("kB").trim().parse::<u64>().ok()).sum()
        };
        Some(Memory { processes: rollups.len(), resident_kib: total("Rss:"), proportional_kib: total("Pss:") })
    }

    /// All CPU time so far, with that of the children that have ended.
    pub fn cpu(&self) -> Option<Duration> {
        let ticks = |stat: &String| -> Option<u32> {
            // After the name: utime, stime, cutime and cstime are the 12th to 15th fields.
            stat.rsplit_once(") ")?.1.split(' ').skip(11).take(4).map(|field| field.parse::<u32>().ok()).sum()
        };
        Some(TICK * self.read_all("stat")?.iter().map(ticks).sum::<Option<u32>>()?)
    }

    fn read_all(&self, file: &str) -> Option<Vec<String>> {
        Some(self.members()?.into_iter().filter_map(|pid| read(pid, file)).collect())
    }
}

fn read(pid: u32, file: &str) -> Option<String> {
    fs::read_to_string(format!("/proc/{pid}/{file}")).ok()
}

/// Prints the memory once the work that went before has died down.
pub fn report_memory(label: impl Display, world: &World) -> Option<Memory> {
    std::thread::sleep(Duration::from_secs(1));
    Trees::of(world).memory().inspect(|memory| report::line(label, memory))
}

pub fn cpu(world: &World) -> Option<Duration> {
    Trees::of(world).cpu()
}
