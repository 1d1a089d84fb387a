//! A velo node for Muster's tests to talk to. `rust-peer TRANSPORT` prints its PeerInfo, then answers each JSON command
//! on standard input with one line. `NO_MUX` names the transport that gives each stream its own connection.

#[cfg(feature = "transports")]
mod others;
mod tasks;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Result, anyhow, bail};
use bytes::Bytes;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, BufReader};
use velo::streaming::MuxConfig;
use velo::transports::{tcp::TcpTransportBuilder, uds::UdsTransportBuilder};
use velo::{Context, Handler, PeerInfo, Transport, TypedContext, Velo};

#[derive(Serialize, Deserialize)]
struct Add {
    a: i64,
    b: i64,
}

#[derive(Serialize, Deserialize)]
struct Sum {
    sum: i64,
}

#[derive(Deserialize)]
struct Command {
    /// `fire`, `ack`, `unary`, `typed` or `drain`.
    mode: String,
    peer: Option<PeerInfo>,
    #[serde(default)]
    handler: String,
    #[serde(default)]
    body: String,
    /// How many copies of `body` make the payload.
    repeat: Option<usize>,
    headers: Option<HashMap<String, String>>,
}

fn transport(args: &[String]) -> Result<Arc<dyn Transport>> {
    Ok(match args {
        [kind] if kind == "tcp" => {
            let listener = std::net::TcpListener::bind("127.0.0.1:0")?;
            Arc::new(TcpTransportBuilder::new().from_listener(listener)?.build()?)
        }
        [kind, path] if kind == "uds" => Arc::new(UdsTransportBuilder::new().socket_path(path).build()?),
        #[cfg(feature = "transports")]
        [kind] => others::transport(kind)?,
        _ => bail!("usage: rust-peer tcp|quic|grpc|zmq | rust-peer uds PATH"),
    })
}

fn add_handlers(node: &Velo) -> Result<()> {
    let noted = Arc::new(Mutex::new(Vec::<String>::new()));
    let notes = noted.clone();
    let handlers = [
        Handler::unary_handler("echo", |call: Context| Ok(Some(call.payload))).build(),
        Handler::unary_handler("length", |call: Context| Ok(Some(call.payload.len().to_string().into()))).build(),
        Handler::unary_handler("fail", |_: Context| Err(anyhow!("failed on purpose"))).build(),
        Handler::unary_handler("panic", |_: Context| panic!("on purpose")).ordered().build(),
        Handler::unary_handler("headers", |call: Context| Ok(Some(serde_json::to_vec(&call.headers)?.into()))).build(),
        Handler::typed_unary("add", |call: TypedContext<Add>| Ok(Sum { sum: call.input.a + call.input.b })).build(),
        Handler::am_handler("note", move |call: Context| {
            noted.lock().unwrap().push(String::from_utf8(call.payload.to_vec())?);
            Ok(())
        })
        .build(),
        Handler::unary_handler("notes", move |_: Context| Ok(Some(notes.lock().unwrap().join(",").into()))).build(),
        Handler::typed_unary("velo_hub_heartbeat", |probe: TypedContext<Value>| {
            Ok(json!({ "seq": probe.input["seq"], "ok": true }))
        })
        .build(),
        tasks::handler(node),
    ];
    handlers.into_iter().try_for_each(|handler| node.register_handler(handler))
}

async fn run(node: &Velo, command: Command) -> Result<Value> {
    if command.mode == "drain" {
        node.begin_drain();
        return Ok(Value::Null);
    }
    let peer = command.peer.ok_or_else(|| anyhow!("a call needs a peer"))?;
    let target = peer.instance_id();
    node.register_peer(peer)?;
    let payload = Bytes::from(command.body.repeat(command.repeat.unwrap_or(1)));
    macro_rules! send {
        ($builder:expr) => {{
            let builder = $builder?.raw_payload(payload);
            match command.headers {
                Some(headers) => builder.headers(headers),
                None => builder,
            }
            .send_to(target)
            .await?
        }};
    }
    let name = command.handler.as_str();
    Ok(match command.mode.as_str() {
        "fire" => json!(send!(node.am_send(name))),
        "ack" => json!(send!(node.am_sync(name))),
        "unary" => json!(String::from_utf8(send!(node.unary(name)).to_vec())?),
        "typed" => json!(send!(node.typed_unary::<Sum>(name))),
        other => bail!("unknown mode {other}"),
    })
}

#[tokio::main(worker_threads = 2)]
async fn main() -> Result<()> {
    let args: Vec<String> = std::env::args().skip(1).collect();
    let mux = MuxConfig { enabled: std::env::var_os("NO_MUX").is_none(), ..Default::default() };
    let builder = Velo::builder().add_transport(transport(&args)?);
    let builder = match std::env::var("NO_MUX").as_deref() {
        #[cfg(feature = "transports")]
        Ok("grpc-stream") => builder.stream_config(others::grpc_streams())?,
        _ => builder.stream_bind_addr([127, 0, 0, 1].into()),
    };
    let node = builder.messenger_mux(mux)?.build().await?;
    add_handlers(&node)?;
    println!("{}", serde_json::to_string(&node.peer_info())?);

    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    while let Some(line) = lines.next_line().await? {
        let outcome = tokio::time::timeout(Duration::from_secs(30), run(&node, serde_json::from_str(&line)?)).await?;
        match outcome {
            Ok(value) => println!("{}", json!({ "ok": value })),
            Err(error) => println!("{}", json!({ "error": format!("{error:#}") })),
        }
    }
    Ok(())
}
