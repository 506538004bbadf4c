//! The executor's side of one supervised job: starts it, gathers its output, and stops it.

use std::io;
use std::pin::pin;
use std::time::Duration;

use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe;
use tokio::time::{Instant, sleep_until};

use super::link::Link;
use super::output::Output;
use super::supervisor::{self, Ending, Job};

/// The least time between two live messages.
const LIVE_INTERVAL: Duration = Duration::from_millis(50);
/// How long a supervisor gets to stop its job. Only a process stuck in the kernel takes this long.
const STOP_WAIT: Duration = Duration::from_secs(10);
const READ_BYTES: usize = 64 * 1024;
/// Enough reads to empty the largest pipe.
const LAST_READS: usize = 16;

/// Dropping it stops the job.
pub struct Running {
    link: Link,
    pipe: pipe::Receiver,
}

pub struct Finished<Reason> {
    pub output: Output,
    /// `None` if the supervisor died or did not answer.
    pub ending: Option<Ending>,
    /// Why the job was told to stop, if it was.
    pub stopped: Option<Reason>,
}

impl Running {
    /// Starts a supervisor, which waits for its job.
    pub fn spawn() -> io::Result<Self> {
        let (reader, writer) = io::pipe()?;
        let link = Link::spawn(supervisor::SUBCOMMAND, writer.try_clone()?.into(), writer.into())?;
        Ok(Self { link, pipe: pipe::Receiver::from_owned_fd(reader.into())? })
    }

    pub fn if_alive(mut self) -> Option<Self> {
        self.link.is_alive().then_some(self)
    }

    pub async fn start(&mut self, job: &Job) -> io::Result<()> {
        self.link.send(job).await
    }

    pub async fn finish<Reason>(
        mut self,
        mut output: Output,
        stop: impl Future<Output = Reason>,
        mut live: impl FnMut(u64, &str),
    ) -> Finished<Reason> {
        let mut stop = pin!(stop);
        let (mut stopped, mut open) = (None, true);
        let (mut next_live, mut give_up) = (Instant::now(), Instant::now());
        let mut buffer = vec![0; READ_BYTES];
        let ending = loop {
            if output.is_streamed() {
                output.show(&mut live);
            }
            tokio::select! {
                ending = self.link.receive() => break ending,
                read = self.pipe.read(&mut buffer), if open => match read {
                    Ok(count @ 1..) => output.push(&buffer[..count]),
                    Ok(0) | Err(_) => open = false,
                },
                () = sleep_until(next_live), if output.has_unshown() => {
                    output.show(&mut live);
                    next_live = Instant::now() + LIVE_INTERVAL;
                }
                reason = &mut stop, if stopped.is_none() => {
                    stopped = Some(reason);
                    give_up = Instant::now() + STOP_WAIT;
                    self.link.hang_up().await;
                }
                () = sleep_until(give_up), if stopped.is_some() => break None,
            }
        };
        // The pipe's end is not awaited: a process outside the tree may have been handed it.
        for _ in 0..LAST_READS {
            let Ok(count @ 1..) = rustix::io::read(&self.pipe, &mut buffer) else { break };
            output.push(&buffer[..count]);
        }
        output.close();
        output.show(&mut live);
        let mut supervisor = self.link.child;
        tokio::spawn(async move { supervisor.wait().await });
        Finished { output, ending, stopped }
    }
}
