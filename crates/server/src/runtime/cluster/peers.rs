//! What one node asks of another, beside the requests that it passes on whole.

use std::sync::Arc;
use std::time::Duration;

use reqwest::{Client, Method, RequestBuilder};
use sayso_core::api::Problem;
use sayso_core::id::{GrantId, SessionId, ToolCallId};
use sayso_core::policy::Grant;
use sayso_core::session::State;
use serde_json::Value;

use super::{Cluster, Holder};
use crate::runtime::{Fault, Runtime};
use crate::store::cluster::Node;

/// The sender's key.
pub const KEY_HEADER: &str = "sayso-node-key";
/// The id of the node that is meant. Another may have come to listen at its address.
pub const TO_HEADER: &str = "sayso-node";
const CONNECT_PATIENCE: Duration = Duration::from_secs(2);

pub(super) fn client(own_url: &str) -> reqwest::Result<Client> {
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds with a C compiler alone")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let client = Client::builder().no_proxy().http1_only().redirect(reqwest::redirect::Policy::none());
    // A machine with no certificates can still do without TLS.
    let client = if own_url.starts_with("http:") { client.tls_certs_only([]) } else { client };
    client.connect_timeout(CONNECT_PATIENCE).build()
}

impl Cluster {
    pub fn call(&self, node: &Node, method: Method, path: &str) -> RequestBuilder {
        self.http
            .request(method, format!("{}{path}", node.url))
            .header(KEY_HEADER, &self.key)
            .header(TO_HEADER, &node.id)
    }

    /// Has the node with the executor's link carry out an operation.
    pub(in crate::runtime) async fn operate(&self, executor: &str, name: &str, body: Value) -> Result<Value, Fault> {
        let reply = self.ask(executor, &format!("/cluster/executors/{executor}/operations/{name}"), &body).await?;
        let reply: Result<Value, Problem> = serde_json::from_slice(&reply).map_err(|_| Fault::ExecutorAway)?;
        reply.map_err(Fault::Executor)
    }

    /// Whatever keeps the holder from answering, the executor is out of reach.
    async fn ask(&self, executor: &str, path: &str, body: &Value) -> Result<bytes::Bytes, Fault> {
        let holder = self.holder(executor);
        let Holder::Peer { node, .. } = &holder else { return Err(Fault::ExecutorAway) };
        let asked =
            async { self.call(node, Method::POST, path).json(body).send().await?.error_for_status()?.bytes().await };
        tokio::select! {
            reply = asked => reply.map_err(|_| Fault::ExecutorAway),
            () = self.moved(executor, &holder) => Err(Fault::ExecutorAway),
        }
    }
}

impl Runtime {
    pub(in crate::runtime) async fn judge_again_anywhere(
        self: &Arc<Self>,
        session_id: &SessionId,
    ) -> Result<(), Fault> {
        match (self.judge_again(session_id).await, &self.cluster) {
            (Err(Fault::Elsewhere(executor)), Some(cluster)) => {
                cluster.ask(&executor, &format!("/cluster/sessions/{session_id}/judge"), &Value::Null).await.map(drop)
            }
            (judged, _) => judged,
        }
    }

    /// A grant that another node made during a call's inspection could not yet see the request that came of it.
    pub(in crate::runtime) fn mind_other_nodes_grants(
        self: &Arc<Self>,
        state: &State,
        call: &ToolCallId,
        seen: &[Grant],
    ) {
        if self.cluster.is_none() || state.call(call).is_none_or(|call| call.interaction().is_none()) {
            return;
        }
        let (runtime, session_id, origin) = (self.clone(), state.session_id.clone(), state.origin.clone());
        let seen: Vec<GrantId> = seen.iter().map(|grant| grant.grant_id.clone()).collect();
        tokio::spawn(async move {
            let root = session_id.root();
            let grants = runtime.store.grants_in_force(&origin.owner, &origin.workspace.project, Some(&root)).await?;
            if grants.iter().all(|grant| seen.contains(&grant.grant_id)) {
                return Ok(());
            }
            runtime.judge_again(&session_id).await
        });
    }
}
