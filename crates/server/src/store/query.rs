//! Builds and pages list queries. Values are always bound, never spliced.

use std::ops::ControlFlow;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::Result;
use super::sql::Sql;
use super::value::{Bind, Row, Value};

/// A page ends early once it holds this much.
const PAGE_BYTES: usize = 16 * 1024 * 1024;

/// Whose things a caller may see.
#[derive(Clone, Debug)]
pub enum Sight {
    Everyone,
    Owner(String),
}

impl Sight {
    pub fn covers(&self, owner: &str) -> bool {
        match self {
            Self::Everyone => true,
            Self::Owner(ours) => ours == owner,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Page {
    pub limit: u32,
    /// The position of the last item of the page before.
    pub after: Option<i64>,
}

#[derive(Debug)]
pub struct Listed<T> {
    pub items: Vec<T>,
    pub next: Option<i64>,
}

/// Its first column is the row's position, and its second the row's JSON.
pub struct Select {
    sql: String,
    values: Vec<Value<'static>>,
}

impl Select {
    pub fn new(columns_and_tables: &str) -> Self {
        Self { sql: format!("SELECT {columns_and_tables} WHERE TRUE"), values: Vec::new() }
    }

    /// Adds a condition if there is a value for it. Each `?` in it stands for that value.
    pub fn and(mut self, condition: &str, value: Option<impl Bind>) -> Self {
        if let Some(value) = value {
            self.values.push(value.value().into_owned());
            self.sql += &format!(" AND ({})", condition.replace('?', &format!("?{}", self.values.len())));
        }
        self
    }

    pub fn seen_by(self, owner_column: &str, sight: &Sight) -> Self {
        match sight {
            Sight::Everyone => self,
            Sight::Owner(owner) => self.and(&format!("{owner_column} = ?"), Some(owner)),
        }
    }

    pub fn starting_with(self, column: &str, prefix: Option<String>) -> Self {
        self.and(&format!("{column} >= ? AND {column} < ? || '~'"), prefix)
    }

    pub fn count(self, sql: Sql<'_>) -> Result<u64> {
        Ok(self.one(sql, |row| row.get(0))?.unwrap_or_default())
    }

    pub fn one<T>(self, sql: Sql<'_>, read: impl Fn(&Row<'_>) -> Result<T>) -> Result<Option<T>> {
        sql.one(&self.sql, &self.values, read)
    }

    pub fn oldest_first<T>(
        self,
        sql: Sql<'_>,
        position: &str,
        page: Page,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Listed<T>> {
        self.and(&format!("{position} > ?"), page.after).list(sql, position, page, read)
    }

    pub fn newest_first<T>(
        self,
        sql: Sql<'_>,
        position: &str,
        page: Page,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Listed<T>> {
        self.and(&format!("{position} < ?"), page.after).list(sql, &format!("{position} DESC"), page, read)
    }

    /// A bad row is logged and skipped: it must not hide the rest of an inbox.
    fn list<T>(
        mut self,
        sql: Sql<'_>,
        order: &str,
        page: Page,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Listed<T>> {
        self.sql += &format!(" ORDER BY {order}");
        // SQLite makes each row as it is read, and would plan the statement anew for each bound limit.
        if sql.either(false, true) {
            self.values.push(Value::Integer(i64::from(page.limit) + 1));
            self.sql += &format!(" LIMIT ?{}", self.values.len());
        }
        let (mut items, mut rows, mut bytes, mut last, mut next) = (Vec::new(), 0, 0, None, None);
        sql.each(&self.sql, &self.values, |row| {
            if rows >= page.limit || bytes >= PAGE_BYTES {
                next = last;
                return Ok(ControlFlow::Break(()));
            }
            last = Some(row.get(0)?);
            rows += 1;
            bytes += row.text(1).map_or(0, |json| json.len());
            match read(row) {
                Ok(item) => items.push(item),
                Err(fault) => tracing::error!(row = last, "skipping a row of `{}`: {fault}", self.sql),
            }
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(Listed { items, next })
    }
}

/// The JSON in a row's second column.
pub fn body<T: DeserializeOwned>(row: &Row<'_>) -> Result<T> {
    json(row, 1)
}

pub fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    Ok(serde_json::from_str(&row.text(column)?)?)
}

/// The word that an enum goes by on the wire, which is also how a column holds it.
pub fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|word| word.as_str().map(str::to_owned)).unwrap_or_default()
}

pub fn from_word<T: DeserializeOwned>(word: String) -> Result<T> {
    Ok(serde_json::from_value(word.into())?)
}
