//! The daemon's two pools of threads. Models have one to themselves, since an answer would otherwise wait behind a
//! crowd's deltas at each of its steps.

use std::io;

use tokio::runtime::{Builder, Runtime};

const MAX_THREADS: usize = 8;
/// How many ready sockets a thread takes on at once. More would lengthen its queue, which each new request to a model
/// must pass. Those that wait in the kernel are read later, in larger pieces.
const SOCKETS_WHEN_IDLE: usize = 16;
const SOCKETS_WHEN_BUSY: usize = 8;
/// After how many tasks a busy thread looks for one that the other pool has handed over.
const HANDOVER_INTERVAL: u32 = 8;

pub struct Threads {
    pub main: Runtime,
    pub models: Runtime,
}

impl Threads {
    pub fn start() -> io::Result<Self> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from).min(MAX_THREADS);
        // However much is streamed, half of the cores are left for the rest.
        Ok(Self { main: pool("main", cores)?, models: pool("models", cores.div_ceil(2))? })
    }

    /// Waits for nothing that still runs.
    pub fn stop(self) {
        self.main.shutdown_background();
        self.models.shutdown_background();
    }
}

fn pool(name: &str, threads: usize) -> io::Result<Runtime> {
    Builder::new_multi_thread()
        .thread_name(name)
        .worker_threads(threads)
        .max_io_events_per_tick(SOCKETS_WHEN_IDLE)
        .max_io_events_per_busy_tick(SOCKETS_WHEN_BUSY)
        .global_queue_interval(HANDOVER_INTERVAL)
        .enable_all()
        .build()
}
