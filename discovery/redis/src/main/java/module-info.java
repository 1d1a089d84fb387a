/** Discovery on Redis. */
module dev.muster.discovery.redis {
    requires transitive dev.muster.discovery;
    requires transitive lettuce.core;
    requires io.netty.handler;
    requires org.slf4j;

    exports dev.muster.discovery.redis;

    provides dev.muster.discovery.spi.RegistryProvider with
            dev.muster.discovery.redis.internal.RedisProvider;
}
