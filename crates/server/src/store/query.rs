//! Builds and pages list queries. Values are always bound, never spliced.

use rusqlite::types::Value;
use rusqlite::{Connection, Row, params_from_iter};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Result, StoreError};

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
    values: Vec<Value>,
}

impl Select {
    pub fn new(columns_and_tables: &str) -> Self {
        Self { sql: format!("SELECT {columns_and_tables} WHERE 1"), values: Vec::new() }
    }

    /// Adds a condition if there is a value for it. Each `?` in it stands for that value.
    pub fn and(mut self, condition: &str, value: Option<impl Into<Value>>) -> Self {
        if let Some(value) = value {
            self.values.push(value.into());
            self.sql += &format!(" AND ({})", condition.replace('?', &format!("?{}", self.values.len())));
        }
        self
    }

    pub fn seen_by(self, owner_column: &str, sight: &Sight) -> Self {
        match sight {
            Sight::Everyone => self,
            Sight::Owner(owner) => self.and(&format!("{owner_column} = ?"), Some(owner.clone())),
        }
    }

    pub fn starting_with(self, column: &str, prefix: Option<String>) -> Self {
        self.and(&format!("{column} >= ? AND {column} < ? || '~'"), prefix)
    }

    pub fn count(self, sql: &Connection) -> Result<u64> {
        let count: i64 = sql.prepare_cached(&self.sql)?.query_row(params_from_iter(self.values), |row| row.get(0))?;
        Ok(count.unsigned_abs())
    }

    pub fn one<T>(self, sql: &Connection, read: impl FnOnce(&Row<'_>) -> Result<T>) -> Result<Option<T>> {
        sql.prepare_cached(&self.sql)?.query(params_from_iter(self.values))?.next()?.map(read).transpose()
    }

    pub fn oldest_first<T>(
        self,
        sql: &Connection,
        position: &str,
        page: Page,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Listed<T>> {
        self.and(&format!("{position} > ?"), page.after).list(sql, position, page, read)
    }

    pub fn newest_first<T>(
        self,
        sql: &Connection,
        position: &str,
        page: Page,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Listed<T>> {
        self.and(&format!("{position} < ?"), page.after).list(sql, &format!("{position} DESC"), page, read)
    }

    /// A bad row is logged and skipped: it must not hide the rest of an inbox.
    fn list<T>(
        self,
        sql: &Connection,
        order: &str,
        page: Page,
        read: impl Fn(&Row<'_>) -> Result<T>,
    ) -> Result<Listed<T>> {
        let mut statement = sql.prepare_cached(&format!("{} ORDER BY {order}", self.sql))?;
        let mut rows = statement.query(params_from_iter(self.values))?;
        let (mut items, mut bytes, mut last) = (Vec::new(), 0, None);
        while let Some(row) = rows.next()? {
            if items.len() >= page.limit as usize || bytes >= PAGE_BYTES {
                return Ok(Listed { items, next: last });
            }
            last = Some(row.get(0)?);
            bytes += text(row, 1).map_or(0, str::len);
            match read(row) {
                Ok(item) => items.push(item),
                Err(fault) => tracing::error!(row = last, "skipping a row of `{}`: {fault}", self.sql),
            }
        }
        Ok(Listed { items, next: None })
    }
}

/// The JSON in a row's second column.
pub fn body<T: DeserializeOwned>(row: &Row<'_>) -> Result<T> {
    json(row, 1)
}

pub fn json<T: DeserializeOwned>(row: &Row<'_>, column: usize) -> Result<T> {
    Ok(serde_json::from_str(text(row, column)?)?)
}

pub fn text<'a>(row: &'a Row<'_>, column: usize) -> Result<&'a str> {
    row.get_ref(column)?.as_str().map_err(|fault| StoreError::Unreadable(fault.to_string()))
}

/// The word that an enum goes by on the wire, which is also how a column holds it.
pub fn word(variant: impl Serialize) -> String {
    serde_json::to_value(variant).ok().and_then(|word| word.as_str().map(str::to_owned)).unwrap_or_default()
}

pub fn from_word<T: DeserializeOwned>(word: &str) -> Result<T> {
    Ok(serde_json::from_value(word.into())?)
}
