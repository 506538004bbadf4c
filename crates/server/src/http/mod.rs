//! The HTTP API. A route and its OpenAPI entry are declared together, and all but a few need a token.

mod access;
mod cluster;
mod error;
mod host;
mod input;
mod listener;
mod observe;
mod once;
mod openapi;
mod rate;
mod route;
mod routes;
mod sign_ins;
mod stream;
mod tokens;
mod ui;

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::Request;
use axum::middleware::from_fn_with_state;
use axum::serve::ListenerExt;
use sayso_core::time::Timestamp;
use tokio::net::TcpListener;
use tokio::sync::watch;

use self::error::ApiError;
pub use self::tokens::Tokens;
use crate::clock;
use crate::home::Home;
use crate::notify::Notifier;
use crate::runtime::Runtime;

pub struct App {
    runtime: Arc<Runtime>,
    home: Home,
    tokens: Tokens,
    notifier: Arc<Notifier>,
    rates: rate::Rates,
    address: SocketAddr,
    has_executor: bool,
    started_at: Timestamp,
    stopping: watch::Sender<bool>,
}

type Shared = axum::extract::State<Arc<App>>;

impl App {
    pub fn new(
        runtime: Arc<Runtime>,
        home: &Home,
        tokens: Tokens,
        address: SocketAddr,
        has_executor: bool,
    ) -> Arc<Self> {
        Arc::new(Self {
            notifier: Notifier::start(runtime.clone(), address),
            runtime,
            home: home.clone(),
            tokens,
            rates: Default::default(),
            address,
            has_executor,
            started_at: clock::now(),
            stopping: Default::default(),
        })
    }

    /// Ends the streams and takes no more connections. Requests under way may finish.
    pub fn stop(&self) {
        self.stopping.send_replace(true);
    }

    async fn stopped(self: Arc<Self>) {
        let _ = self.stopping.subscribe().wait_for(|stopping| *stopping).await;
    }
}

/// Gets ready at once, and takes connections from when it is first awaited.
pub fn serve(listener: TcpListener, app: Arc<App>) -> impl Future<Output = io::Result<()>> {
    let service = router(app.clone()).into_make_service_with_connect_info::<SocketAddr>();
    tokio::spawn(app.clone().follow_other_nodes_revocations());
    let listener = listener::Closing::new(listener, app.stopping.subscribe());
    let closed = async move {
        app.clone().stopped().await;
        if app.runtime.cluster.is_some() {
            tokio::time::sleep(listener::LAST_CALL).await;
        }
    };
    axum::serve(listener.tap_io(listener::tune), service).with_graceful_shutdown(closed).into_future()
}

fn router(app: Arc<App>) -> Router {
    let guarded = route::serve(routes::guarded())
        .fallback(|request: Request| async move { ApiError::no_route(&request) })
        .method_not_allowed_fallback(|request: Request| async move { ApiError::wrong_method(&request) })
        .layer(from_fn_with_state(app.clone(), cluster::forward))
        .layer(from_fn_with_state(app.clone(), rate::check))
        .layer(from_fn_with_state(app.clone(), tokens::authenticate));
    route::serve(routes::open())
        .merge(ui::routes())
        .method_not_allowed_fallback(|request: Request| async move { ApiError::wrong_method(&request) })
        .merge(guarded)
        .merge(cluster::routes())
        .layer(from_fn_with_state(app.clone(), host::check))
        .layer(from_fn_with_state(app.clone(), observe::request))
        .layer(from_fn_with_state(app.clone(), cluster::recognise))
        .with_state(app)
}
