//! What is bound to a statement, and what is read from a row.

use std::borrow::Cow;

use sayso_core::time::Timestamp;

use super::{Result, StoreError};

/// A null has a type too, because PostgreSQL fixes the types of a statement when it prepares it.
#[derive(Clone, Debug, PartialEq)]
pub enum Value<'a> {
    Null(Kind),
    Bool(bool),
    Integer(i64),
    Real(f64),
    Text(Cow<'a, str>),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Bool,
    Integer,
    Real,
    Text,
}

impl Value<'_> {
    pub fn into_owned(self) -> Value<'static> {
        match self {
            Self::Null(kind) => Value::Null(kind),
            Self::Bool(truth) => Value::Bool(truth),
            Self::Integer(number) => Value::Integer(number),
            Self::Real(number) => Value::Real(number),
            Self::Text(text) => Value::Text(text.into_owned().into()),
        }
    }
}

/// Borrows its arguments as the values of `?1`, `?2` and so on.
macro_rules! values {
    ($($value:expr),* $(,)?) => { &[$($crate::store::value::Bind::value(&$value)),*] };
}
pub(super) use values;

pub trait Bind {
    const KIND: Kind;
    fn value(&self) -> Value<'_>;
}

macro_rules! bind {
    ($($type:ty => $kind:ident, $convert:expr;)*) => {$(
        impl Bind for $type {
            const KIND: Kind = Kind::$kind;
            fn value(&self) -> Value<'_> {
                Value::$kind($convert(self))
            }
        }
    )*};
}

bind! {
    bool => Bool, bool::clone;
    i64 => Integer, i64::clone;
    u64 => Integer, |number: &u64| i64::try_from(*number).unwrap_or(i64::MAX);
    Timestamp => Integer, |at: &Timestamp| at.millis();
    f64 => Real, f64::clone;
    str => Text, Cow::from;
    String => Text, Cow::from;
}

impl<T: Bind + ?Sized> Bind for &T {
    const KIND: Kind = T::KIND;
    fn value(&self) -> Value<'_> {
        T::value(self)
    }
}

impl<T: Bind> Bind for Option<T> {
    const KIND: Kind = T::KIND;
    fn value(&self) -> Value<'_> {
        self.as_ref().map_or(Value::Null(T::KIND), T::value)
    }
}

/// A row as its database gives it.
pub trait Columns {
    fn column(&self, index: usize) -> Result<Value<'_>>;
}

pub struct Row<'a>(pub &'a dyn Columns);

impl Row<'_> {
    pub fn get<'a, T: FromColumn<'a>>(&'a self, index: usize) -> Result<T> {
        let misfit = || StoreError::Unreadable(format!("column {index} is no {}", std::any::type_name::<T>()));
        T::from_column(self.0.column(index)?).ok_or_else(misfit)
    }

    /// Copies nothing.
    pub fn text(&self, index: usize) -> Result<Cow<'_, str>> {
        self.get(index)
    }
}

pub trait FromColumn<'a>: Sized {
    fn from_column(value: Value<'a>) -> Option<Self>;
}

macro_rules! from_column {
    ($($type:ty { $($pattern:pat => $result:expr),* })*) => {$(
        impl<'a> FromColumn<'a> for $type {
            fn from_column(value: Value<'a>) -> Option<Self> {
                match value {
                    $($pattern => Some($result),)*
                    _ => None,
                }
            }
        }
    )*};
}

from_column! {
    bool { Value::Bool(truth) => truth, Value::Integer(number) => number != 0 }
    i64 { Value::Integer(number) => number }
    u64 { Value::Integer(number) => u64::try_from(number).ok()? }
    Timestamp { Value::Integer(millis) => Timestamp::from_millis(millis) }
    f64 { Value::Real(number) => number, Value::Integer(number) => number as f64 }
    Cow<'a, str> { Value::Text(text) => text }
    String { Value::Text(text) => text.into_owned() }
}

impl<'a, T: FromColumn<'a>> FromColumn<'a> for Option<T> {
    fn from_column(value: Value<'a>) -> Option<Self> {
        if matches!(value, Value::Null(_)) { Some(None) } else { T::from_column(value).map(Some) }
    }
}
