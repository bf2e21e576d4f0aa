//! A partial result under serde: its stored bytes.

use super::Partial;
use crate::api::operator::Reduction;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_bytes::ByteBuf;

impl<Op: Reduction<T>, T> Serialize for Partial<Op, T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_bytes(&self.to_bytes())
    }
}

impl<'de, Op: Reduction<T> + Default, T> Deserialize<'de> for Partial<Op, T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize_with(Op::default(), deserializer)
    }
}

impl<Op: Reduction<T>, T> Partial<Op, T> {
    /// Deserialises the partial result of an operator that has parameters or closures, and so no `Default`.
    ///
    /// # Errors
    /// Those of the deserialiser and of [`from_bytes`](Self::from_bytes).
    pub fn deserialize_with<'de, D: Deserializer<'de>>(op: Op, deserializer: D) -> Result<Self, D::Error> {
        Self::from_bytes(op, &ByteBuf::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}
