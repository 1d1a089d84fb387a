package dev.muster.integrations.spring.internal;

import dev.muster.discovery.Endpoint;
import java.net.URI;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.ConcurrentHashMap;
import org.springframework.cloud.client.serviceregistry.Registration;

/** This application as Spring's {@link Registration}. What is put in its metadata is listed when it is next registered. */
final class OwnRegistration implements Registration {
    private final OwnEndpoint own;
    private final Map<String, String> metadata = new ConcurrentHashMap<>();

    OwnRegistration(OwnEndpoint own) {
        this.own = own;
    }

    /** Empty while the application has no port. */
    Optional<Endpoint> endpoint() {
        return own.endpoint().map(endpoint -> endpoint.withMetadata(getMetadata()));
    }

    @Override
    public String getServiceId() {
        return own.service().orElse("");
    }

    @Override
    public String getInstanceId() {
        return own.expected().id();
    }

    @Override
    public String getHost() {
        return own.expected().host();
    }

    /** 0 until the web server has its port. */
    @Override
    public int getPort() {
        return own.expected().port();
    }

    @Override
    public boolean isSecure() {
        return Boolean.parseBoolean(getMetadata().get("secure"));
    }

    @Override
    public URI getUri() {
        return URI.create((isSecure() ? "https://" : "http://") + own.expected().address());
    }

    @Override
    public Map<String, String> getMetadata() {
        own.expected().metadata().forEach(metadata::putIfAbsent);
        return metadata;
    }
}
