//! Carries values to PostgreSQL and back. Its text cannot hold a NUL, so U+0001 escapes that and itself.
//! JSON has neither, and is stored as it is.

use std::borrow::Cow;
use std::error::Error;

use bytes::BytesMut;
use tokio_postgres::types::{IsNull, ToSql, Type, to_sql_checked};

use crate::store::value::{Columns, Kind, Value};
use crate::store::{Result, StoreError};

const ESCAPE: u8 = 1;

fn escape(text: &str) -> Cow<'_, str> {
    let is_plain = !text.as_bytes().contains(&0) && !text.as_bytes().contains(&ESCAPE);
    if is_plain { text.into() } else { text.replace('\u{1}', "\u{1}1").replace('\0', "\u{1}0").into() }
}

fn unescape(text: &str) -> Cow<'_, str> {
    let is_plain = !text.as_bytes().contains(&ESCAPE);
    if is_plain { text.into() } else { text.replace("\u{1}0", "\0").replace("\u{1}1", "\u{1}").into() }
}

pub fn type_of(value: &Value<'_>) -> Type {
    match value {
        Value::Bool(_) | Value::Null(Kind::Bool) => Type::BOOL,
        Value::Integer(_) | Value::Null(Kind::Integer) => Type::INT8,
        Value::Real(_) | Value::Null(Kind::Real) => Type::FLOAT8,
        Value::Text(_) | Value::Null(Kind::Text) => Type::TEXT,
    }
}

impl ToSql for Value<'_> {
    fn to_sql(&self, column: &Type, out: &mut BytesMut) -> std::result::Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self {
            Self::Null(_) => Ok(IsNull::Yes),
            Self::Bool(truth) => truth.to_sql_checked(column, out),
            Self::Integer(number) => number.to_sql_checked(column, out),
            Self::Real(number) => number.to_sql_checked(column, out),
            Self::Text(text) => escape(text).to_sql_checked(column, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

impl Columns for tokio_postgres::Row {
    fn column(&self, index: usize) -> Result<Value<'_>> {
        let value = match self.columns().get(index).map(tokio_postgres::Column::type_) {
            Some(&Type::BOOL) => self.try_get::<_, Option<_>>(index).map(|truth| truth.map(Value::Bool)),
            Some(&Type::INT4) => self.try_get::<_, Option<i32>>(index).map(|n| n.map(i64::from).map(Value::Integer)),
            Some(&Type::INT8) => self.try_get::<_, Option<_>>(index).map(|number| number.map(Value::Integer)),
            Some(&Type::FLOAT8) => self.try_get::<_, Option<_>>(index).map(|number| number.map(Value::Real)),
            _ => self.try_get::<_, Option<_>>(index).map(|text| text.map(unescape).map(Value::Text)),
        };
        let value = value.map_err(|fault| StoreError::Unreadable(super::fault::cause_of(&fault)))?;
        Ok(value.unwrap_or(Value::Null(Kind::Text)))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #[test]
        fn any_text_comes_back_as_it_went(text in "[\\x00\\x0101é]{0,8}") {
            let stored = escape(&text);
            prop_assert!(!stored.contains('\0'));
            prop_assert_eq!(unescape(&stored), text.as_str());
        }
    }
}
