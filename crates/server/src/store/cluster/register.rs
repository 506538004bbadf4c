//! The nodes, and which of them holds each executor.
//!
//! A driver's write shares a lock on its executor and then checks the epoch. An executor changes hands under the same
//! lock, held alone, so each write is wholly before the change or is refused. Every statement here is its own
//! transaction, so that a node that freezes leaves none open.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use sayso_core::id::SessionId;
use sayso_core::protocol::Hello;
use sayso_core::time::Timestamp;
use sayso_core::workspace::SandboxReport;
use serde::{Deserialize, Serialize};
use tokio_postgres::Row;
use tokio_postgres::error::SqlState;
use tokio_postgres::types::{ToSql, Type};

use super::{Signal, in_time};
use crate::store::postgres::{Connected, Postgres};
use crate::store::{Fence, Result, StoreError};

const LOCK: &str = "WITH locked AS MATERIALIZED (SELECT pg_advisory_xact_lock(7297, hold_key($1)))";
const HOLDER_LIVES: &str = "EXISTS (SELECT FROM nodes WHERE id = holders.node AND alive_until > now())";
const END_LOCKERS: &str = "SELECT pg_terminate_backend(pid) FROM pg_locks
    WHERE locktype = 'advisory' AND granted AND classid = 7297 AND objid = hold_key($1)::oid AND objsubid = 2
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())";

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub id: String,
    /// Where other nodes reach it, with no slash at the end.
    pub url: String,
    pub key_sha256: String,
    pub is_alive: bool,
}

/// What an attached executor has said of itself.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Presence {
    pub pid: u32,
    pub version: String,
    pub sandbox: SandboxReport,
}

impl Presence {
    pub fn of(hello: &Hello) -> Self {
        Self { pid: hello.pid, version: hello.version.clone(), sandbox: hello.sandbox.clone() }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Holding {
    pub epoch: i64,
    pub node: Option<String>,
    /// The process that attached last, and by which of its attempts. For `local`, the home that it belongs to.
    pub process: Option<String>,
    pub attempt: i64,
    /// None while the executor is away.
    pub presence: Option<Presence>,
    pub changed_at: Option<Timestamp>,
    pub owner: Option<String>,
    /// One that was removed is still held, for the sake of its closed sessions.
    pub is_listed: bool,
}

pub struct Census {
    pub nodes: HashMap<String, Node>,
    pub holdings: HashMap<String, Holding>,
    /// By executor.
    pub running_calls: HashMap<String, u64>,
    pub revoked_tokens: i64,
}

pub struct Register {
    postgres: Postgres,
    connected: Mutex<Option<Arc<Connected>>>,
}

type Values<'a> = [(&'a (dyn ToSql + Sync), Type)];
type Answer = std::result::Result<Vec<Row>, tokio_postgres::Error>;

impl Register {
    pub fn new(postgres: Postgres) -> Self {
        Self { postgres, connected: Mutex::default() }
    }

    /// Nothing else here connects, so that no crowd of callers queues up before a server that is away.
    pub async fn connect(&self) -> Result<()> {
        if self.connected().as_ref().is_some_and(|connected| !connected.client.is_closed()) {
            return Ok(());
        }
        let connect = async {
            let connected = self.postgres.connect().await?;
            connected.client.batch_execute("SET lock_timeout = '1s'").await?;
            Ok(connected)
        };
        let connected = in_time(connect).await?;
        *self.connected() = Some(Arc::new(connected));
        Ok(())
    }

    /// This machine's address as the server sees it. There is none over a unix socket.
    pub async fn own_address(&self) -> Result<Option<IpAddr>> {
        Ok(self.run("SELECT inet_client_addr()", &[]).await?.first().and_then(|row| row.get(0)))
    }

    /// An earlier node at the same address has ended, so its lease is cut down to `grace`.
    pub async fn supplant(&self, url: &str, grace: Duration) -> Result<()> {
        self.run("DELETE FROM nodes WHERE alive_until < now() - interval '1 hour'", &[]).await?;
        let statement = "UPDATE nodes SET alive_until = least(alive_until, now() + $2 * interval '1s') WHERE url = $1";
        self.run(statement, &[(&url, Type::TEXT), (&grace.as_secs_f64(), Type::FLOAT8)]).await.map(drop)
    }

    /// Gives each executor that has none a row, which some node will adopt.
    pub async fn enrol_executors(&self) -> Result<()> {
        let statement = "INSERT INTO holders (executor)
            (SELECT name FROM executors UNION SELECT 'local' EXCEPT SELECT executor FROM holders) ORDER BY 1
            ON CONFLICT DO NOTHING";
        self.run(statement, &[]).await.map(drop)
    }

    /// The lease runs on the server's clock, so the nodes' clocks need not agree.
    pub async fn renew(&self, node: &Node, lease: Duration, running_calls: &HashMap<String, u64>) -> Result<()> {
        let statement = "INSERT INTO nodes (id, url, key_sha256, calls, alive_until)
            VALUES ($1, $2, $3, $4, now() + $5 * interval '1s')
            ON CONFLICT (id) DO UPDATE SET calls = $4, alive_until = excluded.alive_until";
        let (calls, lease) = (serde_json::to_string(running_calls)?, lease.as_secs_f64());
        let [id, url, key, calls] = [&node.id, &node.url, &node.key_sha256, &calls].map(text);
        self.run(statement, &[id, url, key, calls, (&lease, Type::FLOAT8)]).await.map(drop)
    }

    pub async fn census(&self) -> Result<Census> {
        let holdings = "SELECT h.executor, h.epoch, h.node, h.process, h.attempt, h.presence,
            coalesce(h.changed_at, e.last_seen_at), e.owner, coalesce(NOT e.removed, h.process IS NOT NULL)
            FROM holders h LEFT JOIN executors e ON e.name = h.executor";
        // In this order, so that no holder is missing from the nodes.
        let holdings = self.run(holdings, &[]).await?;
        let nodes = self.run("SELECT id, url, key_sha256, alive_until > now(), calls FROM nodes", &[]).await?;
        let revoked = self.run("SELECT count(revoked_at) FROM tokens", &[]).await?;
        let node = |row: &Row| Node { id: row.get(0), url: row.get(1), key_sha256: row.get(2), is_alive: row.get(3) };
        let calls = |row: &Row| serde_json::from_str::<HashMap<String, u64>>(row.get(4)).unwrap_or_default();
        Ok(Census {
            nodes: nodes.iter().map(|row| (row.get(0), node(row))).collect(),
            holdings: holdings.iter().map(|row| (row.get(0), holding(row))).collect(),
            running_calls: nodes.iter().filter(|row| row.get(3)).flat_map(calls).collect(),
            revoked_tokens: revoked.first().map_or(0, |row| row.get(0)),
        })
    }

    /// Makes `wanted.node` the holder of an executor that has just attached, and gives the epoch. Gives nothing if a
    /// later attempt came first, or another process is attached. `local` has no attempts, and never another process.
    pub async fn attach(&self, executor: &str, wanted: &Holding) -> Result<Option<i64>> {
        let statement = format!(
            "{LOCK} UPDATE holders SET epoch = epoch + (node IS DISTINCT FROM $2)::int,
             node = $2, process = $3, attempt = $4, presence = $5, changed_at = $6 FROM locked
             WHERE executor = $1 AND CASE WHEN executor = 'local' THEN process = $3 WHEN process = $3 THEN attempt < $4
                                          ELSE presence IS NULL OR NOT {HOLDER_LIVES} END
             RETURNING epoch"
        );
        let (presence, at) = (serde_json::to_string(&wanted.presence)?, wanted.changed_at.map(Timestamp::millis));
        let values = [
            text(&executor),
            text(&wanted.node),
            text(&wanted.process),
            (&wanted.attempt, Type::INT8),
            text(&presence),
            (&at, Type::INT8),
        ];
        self.take(executor, &statement, &values).await
    }

    /// Takes over an executor, as away, unless a living node has it.
    pub async fn adopt(&self, executor: &str, node: &str, now: Timestamp) -> Result<()> {
        let statement = format!(
            "{LOCK} UPDATE holders SET epoch = epoch + 1, node = $2, presence = NULL,
             changed_at = CASE WHEN presence IS NULL THEN changed_at ELSE $3 END FROM locked
             WHERE executor = $1 AND NOT {HOLDER_LIVES} RETURNING epoch"
        );
        self.take(executor, &statement, &[text(&executor), text(&node), (&now.millis(), Type::INT8)]).await.map(drop)
    }

    pub async fn note_away(&self, executor: &str, node: &str, now: Timestamp) -> Result<()> {
        let statement = "UPDATE holders SET presence = NULL, changed_at = $3 WHERE executor = $1 AND node = $2";
        self.run(statement, &[text(&executor), text(&node), (&now.millis(), Type::INT8)]).await.map(drop)
    }

    /// Frees the executors that are away at once. The others are left for `grace`, to attach elsewhere.
    pub async fn resign(&self, node: &str, grace: Duration) -> Result<()> {
        let statement = "WITH freed AS (UPDATE holders SET node = NULL WHERE node = $1 AND presence IS NULL)
            UPDATE nodes SET calls = '{}', alive_until = now() + $2 * interval '1s' WHERE id = $1";
        self.run(statement, &[text(&node), (&grace.as_secs_f64(), Type::FLOAT8)]).await.map(drop)
    }

    /// Whether `local` is this home's. The first to ask gets it.
    pub async fn bind_local(&self, home: &str) -> Result<bool> {
        let statement =
            "UPDATE holders SET process = $1 WHERE executor = 'local' AND coalesce(process, $1) = $1 RETURNING 1";
        Ok(!self.run(statement, &[text(&home)]).await?.is_empty())
    }

    pub async fn unbind_local(&self) -> Result<()> {
        self.run("UPDATE holders SET process = NULL WHERE executor = 'local'", &[]).await.map(drop)
    }

    pub async fn is_current(&self, fence: &Fence) -> Result<bool> {
        let statement = "SELECT FROM holders WHERE executor = $1 AND epoch = $2";
        Ok(!self.run(statement, &[text(&fence.executor), (&fence.epoch, Type::INT8)]).await?.is_empty())
    }

    /// Fails while a write to this tree is still under way on the server, as one whose connection broke may be.
    pub async fn check_settled(&self, root: &SessionId) -> Result<()> {
        let statement = "SELECT FROM sessions WHERE id = $1 OR root_id = $1 FOR SHARE NOWAIT";
        self.run(statement, &[text(&root.as_str())]).await.map(drop)
    }

    pub async fn wake_others(&self) -> Result<()> {
        self.run(Signal::Register.statement(), &[]).await.map(drop)
    }

    /// A node that froze in the middle of a write would keep the lock, so its connection is ended.
    async fn take(&self, executor: &str, statement: &str, values: &Values<'_>) -> Result<Option<i64>> {
        let rows = match self.attempt(statement, values).await? {
            Err(fault) if fault.code() == Some(&SqlState::LOCK_NOT_AVAILABLE) => {
                self.run(END_LOCKERS, &[text(&executor)]).await?;
                self.run(statement, values).await?
            }
            rows => rows?,
        };
        Ok(rows.first().map(|row| row.get(0)))
    }

    async fn run(&self, statement: &str, values: &Values<'_>) -> Result<Vec<Row>> {
        Ok(self.attempt(statement, values).await??)
    }

    async fn attempt(&self, statement: &str, values: &Values<'_>) -> Result<Answer> {
        let connected =
            self.connected().clone().ok_or_else(|| StoreError::Unavailable("there is no connection".to_owned()))?;
        let answer = in_time(async { Ok(connected.client.query_typed(statement, values).await) }).await;
        if answer.is_err() {
            self.connected().take_if(|current| Arc::ptr_eq(current, &connected));
        }
        answer
    }

    fn connected(&self) -> MutexGuard<'_, Option<Arc<Connected>>> {
        self.connected.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn text(value: &(impl ToSql + Sync)) -> (&(dyn ToSql + Sync), Type) {
    (value, Type::TEXT)
}

fn holding(row: &Row) -> Holding {
    Holding {
        epoch: row.get(1),
        node: row.get(2),
        process: row.get(3),
        attempt: row.get(4),
        presence: row.get::<_, Option<&str>>(5).and_then(|json| serde_json::from_str(json).ok()),
        changed_at: row.get::<_, Option<i64>>(6).map(Timestamp::from_millis),
        owner: row.get(7),
        is_listed: row.get(8),
    }
}
