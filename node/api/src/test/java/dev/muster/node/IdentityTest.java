package dev.muster.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.muster.discovery.MalformedException;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class IdentityTest {
    private static final String ID = "67e55044-10b1-426f-9247-bb680e5fe0c8";

    @ParameterizedTest
    @CsvSource({
        "67e55044-10b1-426f-9247-bb680e5fe0c8, 15504276320438635411",
        "5f0c8f8e-2a4e-4b6a-9d0b-3c3f4e5a6b7c, 1241814760913689417",
        "00112233-4455-4677-8899-aabbccddeeff, 18295945282392615379",
        "123e4567-e89b-42d3-a456-426614174000, 3584329631872987043"
    })
    void aWorkerIdIsTheUnsignedHashOfItsInstanceId(String instance, String worker) {
        assertThat(InstanceId.parse(instance).workerId()).hasToString(worker).isEqualTo(WorkerId.parse(worker));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "67E55044-10B1-426F-9247-BB680E5FE0C8",
                "67e5504410b1426f9247bb680e5fe0c8",
                "{" + ID + "}",
                "urn:uuid:" + ID
            })
    void readsEveryFormOfAUuid(String text) {
        assertThat(InstanceId.parse(text)).hasToString(ID);
    }

    @ParameterizedTest
    @ValueSource(strings = {"", "1-2-3-4-5", ID + "0", "{" + ID, "-1", "18446744073709551616"})
    void refusesWhatIsNoId(String text) {
        assertThatThrownBy(() -> InstanceId.parse(text)).isInstanceOf(MalformedException.class);
        assertThatThrownBy(() -> WorkerId.parse(text)).isInstanceOf(MalformedException.class);
    }

    @Test
    void idsSortAsTheirTextDoes() {
        assertThat(Stream.generate(InstanceId::random).limit(200).sorted().map(InstanceId::toString))
                .isSorted();
    }
}
