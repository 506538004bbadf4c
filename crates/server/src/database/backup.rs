//! Makes a backup while the daemon works.

use std::fs::File;
use std::sync::Arc;

use super::Draft;
use crate::home::Home;
use crate::runtime::Runtime;
use crate::store::StoreError;

/// Gives a backup that has no name any more, and its size. They are made one at a time, since each needs the room.
pub(crate) async fn back_up(runtime: Arc<Runtime>, home: Home) -> Result<(File, u64), StoreError> {
    static TURN: tokio::sync::Mutex<()> = tokio::sync::Mutex::const_new(());
    let turn = TURN.lock().await;
    // The draft must outlast the copying, which goes on even if the client leaves.
    let making = tokio::spawn(async move {
        let (_turn, draft) = (turn, Draft::new(&home)?);
        runtime.store.back_up(draft.file()).await?;
        Ok((File::open(draft.file())?, draft.file().metadata()?.len()))
    });
    making.await.map_err(|fault| StoreError::Unavailable(fault.to_string()))?
}
