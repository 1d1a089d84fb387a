package dev.muster.node.runtime.internal.socket;

import io.netty.channel.ChannelHandler;
import io.netty.util.concurrent.Future;

/**
 * What a connection goes through before it carries frames.
 *
 * @param handler goes ahead of those for frames
 * @param done fails if the peer must not be sent any
 */
public record Handshake(ChannelHandler handler, Future<?> done) {}
