use std::sync::Arc;

use serde_json::Value;

use crate::operations::{Replied, unknown};
use crate::service::Shared;

pub async fn serve(_shared: Arc<Shared>, name: &str, _body: Value) -> Replied {
    Err(unknown(name))
}

#[derive(Default)]
pub struct Watches {}
