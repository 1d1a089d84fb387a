//! The transports that only the newer release is built with.

use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::{Result, bail};
use velo::transports::{grpc::GrpcTransportBuilder, quic::QuicTransportBuilder, zmq::ZmqTransportBuilder};
use velo::{GrpcConfig, StreamConfig, Transport};

fn loopback() -> SocketAddr {
    ([127, 0, 0, 1], 0).into()
}

pub fn transport(kind: &str) -> Result<Arc<dyn Transport>> {
    Ok(match kind {
        "quic" => Arc::new(QuicTransportBuilder::new().bind_addr(loopback()).build()?),
        "grpc" => Arc::new(GrpcTransportBuilder::new().bind_addr(loopback()).build()?),
        "zmq" => Arc::new(ZmqTransportBuilder::new().bind_endpoint("tcp://127.0.0.1:0").build()?),
        other => bail!("unknown transport {other}"),
    })
}

pub fn grpc_streams() -> StreamConfig {
    StreamConfig::Grpc(Some(GrpcConfig { bind_addr: loopback() }))
}
