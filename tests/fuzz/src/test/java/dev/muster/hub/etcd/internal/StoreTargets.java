package dev.muster.hub.etcd.internal;

import static dev.muster.tests.fuzz.Target.require;

import dev.muster.discovery.spi.RegistryUri;
import dev.muster.tests.fuzz.Target;
import java.util.List;

public final class StoreTargets {
    private StoreTargets() {}

    public static List<Target<?>> all() {
        String[] records = stored(Keys.RECORD);
        String ofRust = records[1].replaceFirst("\\{},.*", "{\"services\":[\"math\"]},\"pinned\":true}");
        return List.of(
                Target.ofBytes("hub/record", RecordJson::readRecord)
                        .writtenBy(RecordJson::write)
                        .fromText(records)
                        .fromText(ofRust),
                Target.ofBytes("hub/record-services", RecordJson::readServices)
                        .writtenBy(RecordJson::write)
                        .fromText(stored(Keys.SERVICES)),
                // With no underscore before it, no parameter names a file to open.
                Target.ofText("hub/store-uri", text -> StoreUri.of(RegistryUri.parse(text.replace("_file", "-file"))))
                        .obeying((input, uri) -> require(
                                uri.keys().prefix().endsWith("/")
                                        && uri.custodyTtl().compareTo(uri.lockTtl()) > 0,
                                "a prefix is a folder, and its records outlast its lock"))
                        .fromText("etcd://u:p%40@a,b:1/hub%20a/?lock_ttl=5s&custody_ttl=1m&timeout=500ms"));
    }

    private static String[] stored(String folder) {
        return Target.fixture("hub/etcd", "prefix-v1.txt")
                .lines()
                .filter(line -> line.startsWith(folder))
                .map(line -> line.split(" ", 2)[1])
                .toArray(String[]::new);
    }
}
