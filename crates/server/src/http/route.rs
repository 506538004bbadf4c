//! A handler with its OpenAPI entry. The entry is built only when someone asks for the document.

use std::sync::Arc;

use axum::Router;
use axum::handler::Handler;
use axum::routing::MethodRouter;
use utoipa::openapi::OpenApi as Spec;
use utoipa_axum::PathItemExt;
use utoipa_axum::router::{OpenApiRouter, UtoipaMethodRouter};

use super::App;

type Describe = fn() -> UtoipaMethodRouter<Arc<App>>;

pub struct Route {
    path: String,
    handler: MethodRouter<Arc<App>>,
    describe: Describe,
}

impl Route {
    pub fn new<Declared: utoipa::Path, T: 'static>(handler: impl Handler<T, Arc<App>>, describe: Describe) -> Self {
        let on = |router: MethodRouter<_>, method: &utoipa::openapi::HttpMethod| {
            router.on(method.to_method_filter(), handler.clone())
        };
        Self { path: Declared::path(), handler: Declared::methods().iter().fold(MethodRouter::new(), on), describe }
    }
}

pub fn serve(routes: Vec<Route>) -> Router<Arc<App>> {
    routes.into_iter().fold(Router::new(), |router, route| router.route(&route.path, route.handler))
}

pub fn describe(routes: Vec<Route>) -> Spec {
    routes.into_iter().fold(OpenApiRouter::new(), |router, route| router.routes((route.describe)())).into_openapi()
}

/// Takes `module => handler, handler;` for handlers that have a `#[utoipa::path]`.
macro_rules! routes {
    ($($module:ident => $($handler:ident),+;)+) => {
        pastey::paste! {
            vec![$($(
                Route::new::<$module::[<__path_ $handler>], _>($module::$handler, || utoipa_axum::routes!($module::$handler))
            ),+),+]
        }
    };
}
pub(super) use routes;
