//! A velo node on UCX for Muster's tests to talk to. `UCX_TLS` and `UCX_NET_DEVICES` choose its lanes. It prints its
//! PeerInfo, then answers each JSON command on standard input with one line.

use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;
use bytes::Bytes;
use serde::Deserialize;
use tokio::io::{AsyncBufReadExt, BufReader};
use velo::transports::ucx::UcxTransportBuilder;
use velo::{Context, DataHandle, Handler, PeerInfo, Velo};

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Command {
    /// Sends the pattern to a handler, and gives the length of the reply.
    Call(PeerInfo, String, usize),
    /// Stages the pattern in registered memory, and gives its handle.
    Stage(usize),
    /// Pulls a payload, keeping its reference, and gives its length if it is the pattern.
    Get(String),
    Drain,
}

fn pattern(length: usize) -> Bytes {
    (0..length).map(|at| (at % 251) as u8).collect()
}

fn checked(bytes: &[u8]) -> Result<String> {
    anyhow::ensure!(bytes == pattern(bytes.len()), "the bytes are not the pattern");
    Ok(bytes.len().to_string())
}

async fn perform(node: &Velo, command: Command) -> Result<String> {
    match command {
        Command::Call(peer, handler, length) => {
            let target = peer.instance_id();
            node.register_peer(peer)?;
            checked(&node.unary(&handler)?.raw_payload(pattern(length)).send_to(target).await?)
        }
        Command::Stage(length) => Ok(node.register_data_pinned(&pattern(length)).await.as_u128().to_string()),
        Command::Get(handle) => {
            let handle = DataHandle::from_u128(handle.parse()?);
            let (bytes, lease) = node.get(handle).await?;
            node.detach(handle, lease).await?;
            checked(&bytes)
        }
        Command::Drain => {
            node.begin_drain();
            Ok("draining".into())
        }
    }
}

#[tokio::main(worker_threads = 2)]
async fn main() -> Result<()> {
    let ucx = Arc::new(UcxTransportBuilder::new().build()?);
    let node = Velo::builder().add_ucx_transport(ucx).stream_bind_addr([127, 0, 0, 1].into()).build().await?;
    node.register_handler(Handler::unary_handler("echo", |call: Context| Ok(Some(call.payload))).build())?;
    let check = |call: Context| Ok(Some(checked(&call.payload)?.into()));
    node.register_handler(Handler::unary_handler("check", check).build())?;
    println!("peer {}", serde_json::to_string(&node.peer_info())?);

    let mut commands = BufReader::new(tokio::io::stdin()).lines();
    while let Some(command) = commands.next_line().await? {
        let performed = perform(&node, serde_json::from_str(&command)?);
        let answer = tokio::time::timeout(Duration::from_secs(30), performed).await?;
        println!("answer {}", answer.unwrap_or_else(|error| format!("error: {error:#}")));
    }
    Ok(())
}
