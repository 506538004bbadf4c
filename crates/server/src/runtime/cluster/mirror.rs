//! Copies a session's live picture from the node that drives it, for as long as anyone here reads the session.
//! Stored events do not depend on it: without it a stream only lacks deltas.

use std::convert::Infallible;
use std::error::Error;
use std::sync::{Arc, Weak};
use std::time::Duration;

use reqwest::Method;
use sayso_core::dial::Lines;
use sayso_core::id::SessionId;
use tokio::time::sleep;

use super::{Cluster, Holder};
use crate::runtime::Runtime;
use crate::runtime::live::Channel;
use crate::store::cluster::Node;

const RETRY: Duration = Duration::from_secs(1);

impl Runtime {
    pub fn mirror(&self, channel: &Arc<Channel>, executor: &str) {
        let Some(cluster) = self.cluster.clone() else { return };
        let mirror = Mirror {
            cluster,
            executor: executor.to_owned(),
            session_id: channel.session_id().clone(),
            channel: Arc::downgrade(channel),
        };
        channel.keep_mirror(|| tokio::spawn(mirror.run()).abort_handle());
    }
}

struct Mirror {
    cluster: Arc<Cluster>,
    executor: String,
    session_id: SessionId,
    channel: Weak<Channel>,
}

impl Mirror {
    async fn run(self) {
        loop {
            let holder = self.cluster.holder(&self.executor);
            let copying = async {
                let Holder::Peer { node, .. } = &holder else { return std::future::pending().await };
                loop {
                    let Err(cause) = self.copy(node, &holder).await;
                    tracing::debug!(session_id = %self.session_id, "no deltas come from {}: {cause}", node.url);
                    sleep(RETRY).await;
                }
            };
            tokio::select! {
                () = copying => {}
                () = self.cluster.moved(&self.executor, &holder) => {}
            }
            self.channel.upgrade().inspect(|channel| channel.drop_copy());
        }
    }

    async fn copy(&self, node: &Node, holder: &Holder) -> Result<Infallible, Box<dyn Error + Send + Sync>> {
        let path = format!("/cluster/sessions/{}/live", self.session_id);
        let mut response = self.cluster.call(node, Method::GET, &path).send().await?.error_for_status()?;
        let mut lines = Lines::default();
        loop {
            for line in lines.push(&response.chunk().await?.ok_or("the node has hung up")?)? {
                let channel = self.channel.upgrade().ok_or("nobody reads")?;
                channel.copy(serde_json::from_slice(&line)?, || self.cluster.holder(&self.executor) == *holder);
            }
        }
    }
}
