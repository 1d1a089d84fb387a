//! The `do` handler: a test calls it to have this node use streams, events and rendezvous.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context as _, Result, bail};
use bytes::Bytes;
use futures::StreamExt;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use velo::streaming::{AnchorConfig, MpscAnchorConfig, MpscFrame, MpscStreamAnchor};
use velo::{
    DataHandle, EventHandle, Handler, PeerInfo, StreamAnchor, StreamAnchorHandle, StreamFrame, StreamSender,
    TypedContext, Velo,
};

#[derive(Serialize, Deserialize)]
struct Token {
    index: u32,
    text: String,
}

#[derive(Deserialize)]
struct Task {
    name: String,
    peer: Option<PeerInfo>,
    anchor: Option<StreamAnchorHandle>,
    #[cfg(feature = "tickets")]
    ticket: Option<velo::StreamOpenTicket>,
    event: Option<EventHandle>,
    data: Option<DataHandle>,
    /// Items, a payload's bytes, or the producers that an anchor takes.
    #[serde(default)]
    count: u32,
    /// How a stream ends, or a poison's reason.
    #[serde(default)]
    text: String,
    /// The length of each third item's text.
    #[serde(default)]
    large: usize,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Json(Value),
    /// A `Value` cannot hold 128 bits.
    Event(EventHandle),
}

#[derive(Default)]
struct Anchors {
    single: Mutex<HashMap<u128, StreamAnchor<Token>>>,
    shared: Mutex<HashMap<u128, MpscStreamAnchor<Token>>>,
}

pub fn handler(node: &Velo) -> Handler {
    let (node, anchors) = (node.clone(), Arc::new(Anchors::default()));
    Handler::typed_unary_async("do", move |call: TypedContext<Task>| {
        let (node, anchors) = (node.clone(), anchors.clone());
        async move {
            let task = call.input;
            Ok(match task.name.as_str() {
                "new event" => Answer::Event(node.event_manager().new_event()?.into_handle()),
                _ => Answer::Json(run(&node, &anchors, task).await?),
            })
        }
    })
    .build()
}

fn token(index: u32, large: usize) -> Token {
    Token { index, text: if index % 3 == 0 { "x".repeat(large) } else { "é".into() } }
}

fn pattern(length: u32) -> Vec<u8> {
    let mut bytes = (0..251).collect::<Vec<u8>>().repeat(length as usize / 251 + 1);
    bytes.truncate(length as usize);
    bytes
}

async fn run(node: &Velo, anchors: &Anchors, task: Task) -> Result<Value> {
    let events = node.event_manager();
    let anchor = task.anchor.context("no anchor");
    let event = task.event.context("no event");
    Ok(match task.name.as_str() {
        "meet" => json!(node.register_peer(task.peer.context("no peer")?)?),
        "anchor" => {
            let heartbeat_interval = (task.count > 0).then(|| Duration::from_millis(task.count.into()));
            let config = AnchorConfig { heartbeat_interval, ..Default::default() };
            let created = node.anchor_manager().create_anchor_with_config(config);
            let handle = created.handle();
            anchors.single.lock().unwrap().insert(handle.as_u128(), created);
            json!(handle)
        }
        "shared anchor" => {
            let max_senders = (task.count > 0).then_some(task.count as usize);
            let created = node.create_mpsc_anchor_with_config(MpscAnchorConfig { max_senders, ..Default::default() });
            let handle = created.handle();
            anchors.shared.lock().unwrap().insert(handle.as_u128(), created);
            json!(handle)
        }
        "read" => {
            let reader = anchors.single.lock().unwrap().remove(&anchor?.as_u128());
            read(reader.context("no such anchor")?, &task).await?
        }
        "read shared" => {
            let reader = anchors.shared.lock().unwrap().remove(&anchor?.as_u128());
            read_shared(reader.context("no such anchor")?, task.count).await?
        }
        "cancel" => {
            let key = anchor?.as_u128();
            anchors.single.lock().unwrap().remove(&key).map(StreamAnchor::cancel);
            anchors.shared.lock().unwrap().remove(&key).map(MpscStreamAnchor::cancel);
            Value::Null
        }
        "send" => send(node.attach_anchor(anchor?).await?, &task).await?,
        "send shared" => {
            let sender = node.attach_mpsc_anchor(anchor?).await?;
            for index in 0..task.count {
                sender.send(token(index, 0)).await?;
            }
            json!(sender.detach().await?)
        }
        "await" => json!(events.awaiter(event?)?.await?),
        "trigger" => json!(events.trigger(event?)?),
        "poison" => json!(events.poison(event?, task.text)?),
        "stage" => json!(node.register_data(Bytes::from(pattern(task.count)))),
        "size" => json!(node.metadata(task.data.context("no data")?).await?.total_len),
        "reference" => json!(node.ref_handle(task.data.context("no data")?).await?),
        "take" => {
            let handle = task.data.context("no data")?;
            let (bytes, lease) = node.get(handle).await?;
            node.release(handle, lease).await?;
            json!(bytes == pattern(task.count))
        }
        #[cfg(feature = "tickets")]
        "prebind" => json!(node.prebind_anchor(anchor?)),
        #[cfg(feature = "tickets")]
        "open" => {
            send(node.open_anchor_stream(anchor?, task.ticket.clone().context("no ticket")?).await?, &task).await?
        }
        #[cfg(feature = "tickets")]
        "stop" => {
            json!(anchors.single.lock().unwrap().get(&anchor?.as_u128()).map(|it| it.controller().request_stop()))
        }
        #[cfg(feature = "tickets")]
        "renew" => {
            let reservation = velo::streaming::AnchorReservation::new(anchor?, task.ticket.as_ref());
            json!(node.anchor_manager().renew_reservations(&[reservation]).await?)
        }
        other => bail!("unknown task {other}"),
    })
}

/// Sends the items, and then ends as the task's text says.
async fn send(sender: StreamSender<Token>, task: &Task) -> Result<Value> {
    for index in 0..task.count {
        sender.send(token(index, task.large)).await?;
    }
    match task.text.as_str() {
        "detach" => drop(sender.detach()?),
        "fail" => sender.send_err("failed on purpose").await?,
        "when cancelled" => sender.cancellation_token().cancelled().await,
        #[cfg(feature = "tickets")]
        "when stopped" => {
            sender.stop_token().cancelled().await;
            sender.finalize()?
        }
        _ => sender.finalize()?,
    }
    Ok(Value::Null)
}

/// Checks each item, and tells how many came between the other frames.
async fn read(mut reader: StreamAnchor<Token>, task: &Task) -> Result<Value> {
    let (mut story, mut items) = (Vec::new(), 0);
    while let Some(frame) = reader.next().await {
        let other = match frame {
            Ok(StreamFrame::Item(item)) if item.index == items && item.text == token(items, task.large).text => {
                items += 1;
                continue;
            }
            Ok(StreamFrame::Item(item)) => bail!("item {} came where {items} was due", item.index),
            Ok(StreamFrame::Detached) => "detached".into(),
            Ok(StreamFrame::Finalized) => "finalized".into(),
            Ok(_) => "another frame".into(),
            Err(error) => error.to_string(),
        };
        story.push(format!("{} items, {other}", std::mem::take(&mut items)));
    }
    Ok(json!(story.join("; ")))
}

/// Gives each producer's number of items, in the order that they left.
async fn read_shared(mut reader: MpscStreamAnchor<Token>, producers: u32) -> Result<Value> {
    let (mut items, mut left) = (HashMap::new(), Vec::new());
    while left.len() < producers as usize {
        let (producer, frame) = reader.next().await.context("the anchor ended")??;
        let count = items.entry(producer).or_insert(0);
        match frame {
            MpscFrame::Item(item) if item.index == *count => *count += 1,
            MpscFrame::Detached => left.push(*count),
            _ => bail!("{producer} sent something else after {count} items"),
        }
    }
    Ok(json!(left))
}
