use std::sync::Arc;

use utoipa_axum::router::OpenApiRouter;

use crate::http::App;

pub fn routes() -> OpenApiRouter<Arc<App>> {
    OpenApiRouter::new()
}
