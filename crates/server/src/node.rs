//! Makes a starting daemon a node of the cluster on its database.

use std::io;
use std::net::SocketAddr;
use std::sync::Arc;

use crate::runtime::cluster::{Cluster, Joining, Tail};
use crate::serve::{ServeError, ServeOptions};
use crate::store::Store;

/// On PostgreSQL even a daemon that is alone is a node.
pub async fn join(
    options: &ServeOptions,
    store: &Store,
    listens_on: SocketAddr,
) -> Result<Option<(Arc<Cluster>, Tail)>, ServeError> {
    let Some(postgres) = store.postgres() else { return Ok(None) };
    let home = (!options.no_executor).then(|| options.home.id()).transpose()?;
    let joined = Cluster::join(postgres, Joining { listens_on, url: node_url()?, home }).await;
    let (cluster, tail) = joined.map_err(io::Error::other)?;
    if !options.no_executor && !cluster.has_local_executor() {
        tracing::info!("the executor `local` belongs to another node's home, so this node runs none");
    }
    Ok(Some((cluster, tail)))
}

fn node_url() -> Result<Option<String>, ServeError> {
    let Some(text) = std::env::var_os("SAYSO_NODE_URL").filter(|text| !text.is_empty()) else { return Ok(None) };
    let is_bare = |url: &url::Url| url.as_str() == format!("{}/", url.origin().ascii_serialization());
    let url = text.to_str().and_then(|text| url::Url::parse(text).ok());
    let url =
        url.filter(|url| ["http", "https"].contains(&url.scheme()) && is_bare(url)).ok_or_else(|| ServeError {
            is_settings: true,
            ..ServeError::new(
                "SAYSO_NODE_URL must be an http or https address with no user and no path",
                "say where other nodes reach this one directly, as in http://10.0.0.5:7297",
            )
        })?;
    Ok(Some(url.origin().ascii_serialization()))
}
