//! Rust velo's side of the node benchmarks, with the works of the Java class `Side`. `velo-contender THREADS` serves,
//! and `velo-contender THREADS SERVER` is its client.

mod client;
mod server;

use std::sync::Arc;

use anyhow::{Context, Result};
use velo::Velo;
use velo::streaming::MuxConfig;
use velo::transports::tcp::TcpTransportBuilder;

/// Muster's window. The default of 32 items would hold one stream far below what velo can do.
const CREDIT: u32 = 2048;

async fn start() -> Result<Velo> {
    let tcp = TcpTransportBuilder::new().from_listener(std::net::TcpListener::bind("127.0.0.1:0")?)?.build()?;
    let builder = Velo::builder().add_transport(Arc::new(tcp)).stream_bind_addr([127, 0, 0, 1].into());
    builder.messenger_mux(MuxConfig { initial_credit: CREDIT, ..Default::default() })?.build().await
}

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let threads = args.next().context("usage: velo-contender THREADS [SERVER]")?.parse()?;
    let runtime = tokio::runtime::Builder::new_multi_thread().worker_threads(threads).enable_all().build()?;
    let node = runtime.block_on(start())?;
    let client = match args.next() {
        Some(server) => Some(runtime.block_on(async { client::Client::new(node.clone(), &server) })?),
        None => {
            println!("{}", runtime.block_on(async { server::serve(&node) })?);
            None
        }
    };
    for work in std::io::stdin().lines() {
        // On a worker, so that a reply wakes no other thread.
        let measuring = runtime.spawn(client.clone().context("a server takes no work")?.measure(work?));
        println!("{}", runtime.block_on(measuring)??);
    }
    std::process::exit(0)
}
