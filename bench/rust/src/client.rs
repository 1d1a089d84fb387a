//! Measures one work at a time, and checks each answer.

use std::time::{Duration, Instant};

use anyhow::{Result, bail, ensure};
use bytes::Bytes;
use futures::StreamExt;
use tokio::task::JoinSet;
use velo::{DataHandle, InstanceId, StreamFrame, Velo};

use crate::server::{Address, ITEM_BYTES, Order, now, pattern};

const RUN: Duration = Duration::from_secs(2);
const FETCHES: u32 = 10;

#[derive(Clone)]
pub struct Client {
    node: Velo,
    server: InstanceId,
    staged: DataHandle,
}

/// Runs copies of a task, and gives the sum of their counts for each second.
async fn rate<F: Future<Output = Result<u64>> + Send + 'static>(copies: usize, task: impl Fn() -> F) -> Result<f64> {
    let start = Instant::now();
    let tasks: JoinSet<_> = (0..copies).map(|_| task()).collect();
    Ok(tasks.join_all().await.into_iter().sum::<Result<u64>>()? as f64 / start.elapsed().as_secs_f64())
}

impl Client {
    pub fn new(node: Velo, server: &str) -> Result<Self> {
        let Address { peer, staged } = serde_json::from_str(server)?;
        let server = peer.instance_id();
        node.register_peer(peer)?;
        Ok(Self { node, server, staged })
    }

    pub async fn measure(self, work: String) -> Result<f64> {
        let (end, until) = (Instant::now() + RUN, now() + RUN);
        match work.as_str() {
            "calls" => rate(256, || self.clone().chain(pattern(64), end)).await,
            "large calls" => rate(16, || self.clone().chain(pattern(64 << 10), end)).await,
            "round trip" => self.median_micros(end).await,
            "1 stream" => rate(1, || self.clone().read(until)).await,
            "1,000 streams" => rate(1000, || self.clone().read(until)).await,
            "fetch" => self.mebibytes_per_second().await,
            other => bail!("unknown work {other}"),
        }
    }

    async fn echo(&self, request: &Bytes) -> Result<()> {
        let reply = self.node.unary("echo")?.raw_payload(request.clone()).send_to(self.server).await?;
        ensure!(reply == request, "a wrong reply");
        Ok(())
    }

    async fn chain(self, request: Bytes, end: Instant) -> Result<u64> {
        let mut count = 0;
        while Instant::now() < end {
            self.echo(&request).await?;
            count += 1;
        }
        Ok(count)
    }

    async fn median_micros(self, end: Instant) -> Result<f64> {
        let (request, mut samples) = (pattern(64), Vec::new());
        while Instant::now() < end {
            let start = Instant::now();
            self.echo(&request).await?;
            samples.push(start.elapsed());
        }
        samples.sort();
        Ok(samples[samples.len() / 2].as_secs_f64() * 1e6)
    }

    async fn read(self, until: Duration) -> Result<u64> {
        let mut reader = self.node.create_anchor::<Bytes>();
        let order = Order { anchor: reader.handle(), until };
        self.node.typed_unary::<bool>("items")?.payload(order)?.send_to(self.server).await?;
        let mut count = 0u64;
        while let Some(frame) = reader.next().await {
            match frame? {
                StreamFrame::Item(item) if item.len() == ITEM_BYTES && item[..8] == count.to_be_bytes() => count += 1,
                StreamFrame::Finalized => return Ok(count),
                _ => bail!("a wrong item"),
            }
        }
        bail!("the stream was cut")
    }

    async fn mebibytes_per_second(self) -> Result<f64> {
        // Only a call introduces this node, and the owner answers no stranger.
        self.echo(&pattern(1)).await?;
        let (expected, mut spent) = (pattern(64 << 20), Duration::ZERO);
        for _ in 0..FETCHES {
            let start = Instant::now();
            let (bytes, lease) = self.node.get(self.staged).await?;
            self.node.detach(self.staged, lease).await?;
            spent += start.elapsed();
            ensure!(bytes == expected, "wrong bytes");
        }
        Ok(f64::from(FETCHES * 64) / spent.as_secs_f64())
    }
}
