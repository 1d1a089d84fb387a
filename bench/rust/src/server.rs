//! Echoes, streams numbered items, and keeps one payload staged.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use anyhow::Result;
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use velo::{Context, DataHandle, Handler, PeerInfo, StreamAnchorHandle, TypedContext, Velo};

pub const ITEM_BYTES: usize = 64;
const ITEMS_PER_LOOK: u64 = 64;

#[derive(Serialize, Deserialize)]
pub struct Address {
    pub peer: PeerInfo,
    pub staged: DataHandle,
}

#[derive(Serialize, Deserialize)]
pub struct Order {
    pub anchor: StreamAnchorHandle,
    pub until: Duration,
}

pub fn pattern(length: usize) -> Bytes {
    (0..length).map(|i| (i % 251) as u8).collect()
}

pub fn now() -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default()
}

async fn produce(node: Velo, order: Order) -> Result<()> {
    let sender = node.attach_anchor::<Bytes>(order.anchor).await?;
    let mut count = 0u64;
    while count % ITEMS_PER_LOOK != 0 || now() < order.until {
        let mut item = vec![0; ITEM_BYTES];
        item[..8].copy_from_slice(&count.to_be_bytes());
        sender.send(item.into()).await?;
        count += 1;
    }
    Ok(sender.finalize()?)
}

/// Returns what a client needs to find it.
pub fn serve(node: &Velo) -> Result<String> {
    let producer = node.clone();
    let items = move |call: TypedContext<Order>| {
        tokio::spawn(produce(producer.clone(), call.input));
        Ok(true)
    };
    node.register_handler(Handler::unary_handler("echo", |call: Context| Ok(Some(call.payload))).build())?;
    node.register_handler(Handler::typed_unary("items", items).build())?;
    Ok(serde_json::to_string(&Address { peer: node.peer_info(), staged: node.register_data(pattern(64 << 20)) })?)
}
