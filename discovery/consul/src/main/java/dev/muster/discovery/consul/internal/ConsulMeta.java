package dev.muster.discovery.consul.internal;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.muster.discovery.Endpoint;
import dev.muster.discovery.MalformedException;
import java.io.ByteArrayOutputStream;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.HashMap;
import java.util.Map;
import java.util.TreeMap;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Metadata within Consul's rules. A pair that Consul takes is stored as it is. The rest are packed, each text after its
 * length in two bytes, and their base64 is cut into {@code muster_meta_0}, {@code muster_meta_1} and so on.
 */
final class ConsulMeta {
    private static final String OWN = "muster_";
    private static final String PACKED = OWN + "meta_";
    private static final String WEIGHT = OWN + "weight";
    private static final Pattern KEY = Pattern.compile("(?!consul-|" + OWN + ")[A-Za-z0-9_-]{1,128}");
    private static final int MAX_PAIRS = 64;
    private static final int MAX_VALUE_BYTES = 512;

    private ConsulMeta() {}

    static Map<String, String> of(Endpoint endpoint) {
        TreeMap<String, String> plain = new TreeMap<>();
        Map<String, String> packed = new TreeMap<>();
        endpoint.metadata()
                .forEach((key, value) -> (KEY.matcher(key).matches() && value.getBytes(UTF_8).length <= MAX_VALUE_BYTES
                                ? plain
                                : packed)
                        .put(key, value));
        while (true) {
            Map<String, String> meta = new TreeMap<>(plain);
            String text = pack(packed);
            for (int from = 0; from < text.length(); from += MAX_VALUE_BYTES) {
                meta.put(
                        PACKED + from / MAX_VALUE_BYTES,
                        text.substring(from, Math.min(text.length(), from + MAX_VALUE_BYTES)));
            }
            if (endpoint.weight() == 0) {
                meta.put(WEIGHT, "0");
            }
            if (meta.size() <= MAX_PAIRS) {
                return meta;
            }
            Map.Entry<String, String> spilled = requireNonNull(plain.pollLastEntry());
            packed.put(spilled.getKey(), spilled.getValue());
        }
    }

    static Endpoint applyTo(Endpoint bare, Map<String, String> meta) {
        StringBuilder text = new StringBuilder();
        for (int part = 0; meta.containsKey(PACKED + part); part++) {
            text.append(meta.get(PACKED + part));
        }
        Map<String, String> metadata = new HashMap<>(meta);
        metadata.keySet().removeIf(key -> key.startsWith(OWN));
        metadata.putAll(unpack(text.toString()));
        return bare.withMetadata(metadata).withWeight("0".equals(meta.get(WEIGHT)) ? 0 : bare.weight());
    }

    private static String pack(Map<String, String> pairs) {
        ByteArrayOutputStream out = new ByteArrayOutputStream();
        pairs.forEach((key, value) -> Stream.of(key, value)
                .map(text -> text.getBytes(UTF_8))
                .forEach(bytes -> {
                    out.write(bytes.length >> 8);
                    out.write(bytes.length);
                    out.writeBytes(bytes);
                }));
        return Base64.getEncoder().encodeToString(out.toByteArray());
    }

    private static Map<String, String> unpack(String text) {
        ByteBuffer in = ByteBuffer.wrap(Base64.getDecoder().decode(text));
        Map<String, String> pairs = new HashMap<>();
        while (in.hasRemaining()) {
            pairs.put(next(in), next(in));
        }
        return pairs;
    }

    private static String next(ByteBuffer in) {
        int length = in.remaining() < 2 ? -1 : in.getShort();
        if (length < 0 || length > in.remaining()) {
            throw new MalformedException("its packed metadata is cut short");
        }
        byte[] bytes = new byte[length];
        in.get(bytes);
        return new String(bytes, UTF_8);
    }
}
