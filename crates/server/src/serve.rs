//! Starts the daemon and stops it. Stopping saves nothing, because nothing is ever unsaved.

use std::fs::{self, File, OpenOptions};
use std::io;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::os::unix::fs::OpenOptionsExt;
use std::sync::Arc;
use std::time::{Duration, Instant};

use futures_util::future::{FutureExt, OptionFuture};
use rustix::fs::{FlockOperation, fcntl_lock};
use rustix::process::{Resource, getrlimit, setrlimit};
use tokio::net::TcpListener;
use tokio::runtime::Handle;
use tokio::signal::unix::{SignalKind, signal};
use tokio::time::timeout;

use crate::database;
use crate::feed::Feed;
use crate::home::{DaemonInfo, Home, write_private};
use crate::http::{self, App, Tokens};
use crate::node;
use crate::provider::Models;
use crate::runtime::{LocalExecutor, Runtime};
use crate::settings::Live;
use crate::threads::Threads;

const DEFAULT_LISTEN: &str = "127.0.0.1:7297";
/// How long a daemon that is on its way out may still hold the home.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);
const EXECUTOR_PATIENCE: Duration = Duration::from_secs(10);
const STOP_PATIENCE: Duration = Duration::from_secs(1);
/// Requests that were under way on a node follow their executor to the next.
const DRAIN_PATIENCE: Duration = Duration::from_secs(10);
const OPEN_FILES: u64 = 65_536;

#[derive(Clone, Debug)]
pub struct ServeOptions {
    pub home: Home,
    /// Comes before `[server] listen`.
    pub listen: Option<String>,
    pub no_executor: bool,
    /// If no address is set and the default one is taken, take a free port.
    pub any_port: bool,
}

#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ServeError {
    pub message: String,
    pub hint: Option<String>,
    /// Whether the fault is in the settings or the options.
    pub is_settings: bool,
}

impl ServeError {
    pub(crate) fn new(message: impl Into<String>, hint: impl Into<String>) -> Self {
        Self { message: message.into(), hint: Some(hint.into()), is_settings: false }
    }
}

impl From<io::Error> for ServeError {
    fn from(cause: io::Error) -> Self {
        Self { message: cause.to_string(), hint: None, is_settings: false }
    }
}

/// Runs the daemon until SIGTERM or SIGINT.
pub fn serve(options: ServeOptions) -> Result<(), ServeError> {
    let home = &options.home;
    home.create()
        .map_err(|cause| ServeError::new(cause.to_string(), "set SAYSO_HOME to a folder that you may write"))?;
    let _lock = lock(home)?;
    let settings = Live::open(home).map_err(|fault| ServeError {
        message: fault.to_string(),
        hint: fault.hint(),
        is_settings: true,
    })?;
    raise_open_file_limit();
    let threads = Threads::start()?;
    let outcome = threads.main.block_on(run(&options, Arc::new(settings), threads.models.handle().clone()));
    threads.stop();
    outcome
}

async fn run(options: &ServeOptions, settings: Arc<Live>, model_threads: Handle) -> Result<(), ServeError> {
    let home = &options.home;
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    // Past a limit on file size, a write should fail as it does on a full disk, not kill the daemon.
    drop(signal(SignalKind::from_raw(rustix::process::Signal::XFSZ.as_raw()))?);

    let listener = listen(options, settings.current().server.listen.as_deref()).await?;
    let address = listener.local_addr()?;
    let local_executor = LocalExecutor::new(home)?;
    // Making a database takes several syncs. One that exists may yet be refused, and then nothing should have started.
    let head_start =
        (!options.no_executor && database::is_new(home)).then(|| tokio::spawn(local_executor.clone().start_early()));
    let feed = Feed::new();
    let store = database::open(home, feed.clone()).await?;
    let (cluster, tail) = node::join(options, &store, address).await?.unzip();
    let has_executor = cluster.as_ref().map_or(!options.no_executor, |cluster| cluster.has_local_executor());
    let models = Models::new(home.clone(), settings.clone());
    let runtime = Runtime::new(store, feed.clone(), settings, models, model_threads, cluster);
    runtime.recall_executors().await.map_err(io::Error::other)?;
    if let Some((tail, cluster)) = tail.zip(runtime.cluster.clone()) {
        tokio::spawn(tail.run(runtime.clone(), cluster, feed));
    }
    // First, since it wires the notifications to which an executor's first words may lead.
    let app = App::new(runtime.clone(), home, Tokens::load(home)?, address, has_executor);
    if has_executor {
        runtime.executors.enrol(crate::runtime::LOCAL, None, None);
        let attaching = local_executor.keep_attached(runtime.clone());
        tokio::spawn(OptionFuture::from(head_start).then(|_| attaching));
    }
    let mut server = std::pin::pin!(http::serve(listener, app.clone()));

    let serving = async {
        // Sessions go on only once the executor has had its chance, or each would first report it as away.
        if has_executor && timeout(EXECUTOR_PATIENCE, runtime.executors.attached(crate::runtime::LOCAL)).await.is_err()
        {
            tracing::warn!("going on without an executor for now");
        }
        runtime.start();
        announce(options, address)?;
        server.as_mut().await
    };
    tokio::select! {
        outcome = serving => outcome?,
        _ = terminate.recv() => {}
        _ = interrupt.recv() => {}
    }

    tracing::info!("stopping");
    // Its absence tells clients that this was no crash, so they do not start the daemon again.
    let _ = fs::remove_file(home.daemon_file());
    let patience = if runtime.cluster.is_some() { DRAIN_PATIENCE } else { STOP_PATIENCE };
    let drained = runtime.drain();
    app.stop();
    let _ = timeout(patience, async { tokio::join!(drained, server) }).await;
    let _ = timeout(STOP_PATIENCE, runtime.store.flush()).await;
    Ok(())
}

pub(crate) fn lock(home: &Home) -> Result<File, ServeError> {
    let path = home.daemon_lock();
    let file = OpenOptions::new().append(true).create(true).mode(0o600).open(&path);
    let file = file.map_err(|cause| io::Error::other(format!("cannot open {}: {cause}", path.display())))?;
    let began = Instant::now();
    while fcntl_lock(&file, FlockOperation::NonBlockingLockExclusive).is_err() {
        if began.elapsed() > LOCK_PATIENCE {
            let holder = home.daemon_pid().map(|pid| format!(" (pid {pid})")).unwrap_or_default();
            let message = format!("another daemon{holder} is already running on {}", home.data().display());
            return Err(ServeError::new(message, "use that one, end it with `sayso stop`, or set another SAYSO_HOME"));
        }
        std::thread::sleep(Duration::from_millis(10));
    }
    Ok(file)
}

/// Each stream holds a file, and the usual soft limit is 1,024 or less.
fn raise_open_file_limit() {
    let mut limit = getrlimit(Resource::Nofile);
    limit.current = limit.current.map(|soft| soft.max(limit.maximum.unwrap_or(OPEN_FILES).min(OPEN_FILES)));
    let _ = setrlimit(Resource::Nofile, limit);
}

async fn listen(options: &ServeOptions, configured: Option<&str>) -> Result<TcpListener, ServeError> {
    let chosen = options.listen.as_deref().or(configured);
    let address = chosen.unwrap_or(DEFAULT_LISTEN);
    let cause = match TcpListener::bind(address).await {
        Ok(listener) => return Ok(listener),
        Err(cause) => cause,
    };
    let is_taken = cause.kind() == io::ErrorKind::AddrInUse;
    if is_taken && chosen.is_none() && options.any_port {
        return Ok(TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).await?);
    }
    let hint = if is_taken {
        "end the program that holds the port, or choose another with --listen or `[server] listen`"
    } else {
        "give --listen or `[server] listen` an address of this machine with a port, such as 127.0.0.1:7297"
    };
    let is_settings = cause.kind() == io::ErrorKind::InvalidInput;
    Err(ServeError { is_settings, ..ServeError::new(format!("cannot listen on {address}: {cause}"), hint) })
}

fn announce(options: &ServeOptions, mut address: SocketAddr) -> io::Result<()> {
    tracing::info!("listening on http://{address}");
    if !address.ip().is_loopback() {
        tracing::warn!("Sayso speaks plain HTTP: without a TLS proxy or a VPN, tokens cross the network in the clear");
    }
    match address.ip() {
        IpAddr::V4(ip) if ip.is_unspecified() => address.set_ip(Ipv4Addr::LOCALHOST.into()),
        IpAddr::V6(ip) if ip.is_unspecified() => address.set_ip(Ipv6Addr::LOCALHOST.into()),
        IpAddr::V4(_) | IpAddr::V6(_) => {}
    }
    let info = DaemonInfo {
        pid: std::process::id(),
        url: format!("http://{address}"),
        version: env!("CARGO_PKG_VERSION").to_owned(),
        listen: options.listen.clone(),
        no_executor: options.no_executor,
    };
    write_private(&options.home.daemon_file(), &serde_json::to_vec(&info)?)
}
