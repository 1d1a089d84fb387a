package dev.muster.discovery.internal.json;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import com.sun.management.ThreadMXBean;
import dev.muster.discovery.MalformedException;
import java.lang.management.ManagementFactory;
import java.util.Collections;
import org.junit.jupiter.api.Test;

class JsonTest {
    @Test
    void anExponentThatNoNumberHasIsMalformed() {
        assertThatThrownBy(() -> Json.parse("[1e2147483648]"))
                .isInstanceOf(MalformedException.class)
                .hasMessageContaining("out of range");
    }

    @Test
    void anErrorNamesItsPlace() {
        JsonValue json = Json.parse("[{\"a\": {\"b\": [0, true]}}]");

        assertThatThrownBy(() -> json.list(item -> item.get("a").get("b").list(JsonValue::intValue)))
                .hasMessage("\"[0].a.b[1]\" must be a whole number, not true");
        assertThatThrownBy(json::string).hasMessage("the document must be a string, not an array");
    }

    @Test
    void aLongKeyIsNotCopiedForEachValueUnderIt() {
        ThreadMXBean threads = (ThreadMXBean) ManagementFactory.getThreadMXBean();
        String key = "k".repeat(40_000);
        JsonValue json = Json.parse(Json.bytes(Json.object(key, Collections.nCopies(5000, 1))));
        long before = threads.getCurrentThreadAllocatedBytes();

        assertThat(json.get(key).list(JsonValue::intValue)).hasSize(5000);

        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(20_000_000);
    }
}
