/** Discovery on Redis. */
module dev.muster.discovery.redis {
    requires transitive dev.muster.discovery;
    requires transitive lettuce.core;
    requires io.netty.common;
    requires io.netty.handler;
    requires io.netty.resolver;
    requires org.reactivestreams;
    requires org.slf4j;
    requires reactor.core;

    exports dev.muster.discovery.redis;

    provides dev.muster.discovery.spi.RegistryProvider with
            dev.muster.discovery.redis.internal.RedisProvider;
}
