//! Takes a whole store out of PostgreSQL, or puts one in. Each is one transaction, however long it takes.

use super::link::Link;
use super::{Connected, Postgres, migrate};
use crate::store::backup::DatabaseFile;
use crate::store::copy::{self, Table, quoted};
use crate::store::sql::{Connection, Sql};
use crate::store::value::values;
use crate::store::{Result, StoreError};

/// A daemon fills these just by running, so they do not show that anyone has used it.
const FILLED_AT_START: [&str; 3] = ["shared_keys", "request_counts", "facts"];

impl Postgres {
    /// Blocks.
    pub fn export(&self, sqlite: Sql<'_>) -> Result<()> {
        let link = self.link()?;
        Sql(&link).hold_still()?;
        lift_time_limits(&link)?;
        sqlite.0.send("BEGIN", &[], None)?;
        copy::tables(sqlite)?.iter().try_for_each(|table| copy::copy(table, Sql(&link), sqlite))?;
        link.roll_back();
        sqlite.0.send("COMMIT", &[], None)
    }

    /// Blocks. Refuses a database that is in use, and changes nothing unless all has been copied.
    pub fn import(&self, file: &DatabaseFile) -> Result<()> {
        let Connected { mut client, task, .. } = self.0.tokio.block_on(self.connect())?;
        self.0.tokio.block_on(migrate::prepare(&mut client))?;
        let (link, sqlite) = (Link::new(client, task, self.0.tokio.clone())?, Sql(&file.0));
        let tables = copy::tables(sqlite)?;
        link.send("BEGIN READ WRITE", &[], None)?;
        lift_time_limits(&link)?;
        claim(&link, &tables)?;
        for table in &tables {
            copy::copy(table, sqlite, Sql(&link))?;
            if table.columns.iter().any(|column| column == "number") {
                let name = quoted(&table.name);
                let go_on = format!("SELECT setval(pg_get_serial_sequence(?1, 'number'), max(number)) FROM {name}");
                link.send(&go_on, values![name], None)?;
            }
        }
        link.commit()
    }

    /// Lets the space of deleted rows be used again, and gives back what lies at a table's end.
    pub async fn vacuum(&self) -> Result<()> {
        let connected = self.connect().await?;
        connected.client.batch_execute("SET statement_timeout = 0").await?;
        Ok(connected
            .client
            .batch_execute("VACUUM (SKIP_LOCKED) events, sessions, turns, interactions, decisions")
            .await?)
    }
}

fn lift_time_limits(link: &Link) -> Result<()> {
    link.send("SET LOCAL statement_timeout = 0", &[], None)?;
    link.send("SET LOCAL idle_in_transaction_session_timeout = 0", &[], None)
}

/// No daemon can connect from here to the commit.
fn claim(link: &Link, tables: &[Table]) -> Result<()> {
    let finds = |select: &str| Sql(link).one(select, &[], |_| Ok(())).map(|row| row.is_some());
    if !finds("SELECT 1 WHERE pg_try_advisory_xact_lock(hashtext(current_schema()), hashtext('in use'))")? {
        return Err(StoreError::InUse("a daemon runs on it".to_owned()));
    }
    for Table { name, .. } in tables {
        if FILLED_AT_START.contains(&name.as_str()) {
            link.send(&format!("DELETE FROM {name}"), &[], None)?;
        } else if finds(&format!("SELECT 1 FROM {} LIMIT 1", quoted(name)))? {
            return Err(StoreError::InUse(format!("its table `{name}` has rows")));
        }
    }
    // A node that was only tried out would keep the executor `local` from the home that moves in.
    ["holders", "nodes"].iter().try_for_each(|table| link.send(&format!("DELETE FROM {table}"), &[], None))
}
