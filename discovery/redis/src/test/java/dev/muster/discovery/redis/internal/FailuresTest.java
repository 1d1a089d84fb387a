package dev.muster.discovery.redis.internal;

import static org.assertj.core.api.Assertions.assertThat;

import io.lettuce.core.RedisCommandExecutionException;
import io.lettuce.core.RedisException;
import io.lettuce.core.RedisURI;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FailuresTest {
    /** The texts that name a script's line are those of Redis 6.2. */
    @ParameterizedTest
    @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
            READONLY You can't write against a read only replica. script: 5f2a, on @user_script:90.                              | false
            ERR Error running script (call to f_5f2a): @user_script:90: @user_script: 90: -READONLY You can't write against a read only replica. | false
            LOADING Valkey is loading the dataset in memory                                                                      | false
            ERR Error running script (call to f_5f2a): @user_script:90: @user_script: 90: -OOM command not allowed when used memory > 'maxmemory'. | true
            NOPERM User ASK has no permissions to run the 'evalsha' command                                                      | true
            """)
    void anErrorThatAnotherServerMayNotGiveIsNoRefusalHoweverItsReleaseWordsIt(String error, boolean refusal) {
        assertThat(Failures.isRefusal(new RedisCommandExecutionException(error)))
                .isEqualTo(refusal);
    }

    @Test
    void theLengthOfAPasswordInAUriIsNotPassedOn() {
        List<RedisURI> uris = List.of(RedisURI.create("redis://app:hunter2@192.0.2.1:7000"));

        assertThat(Failures.cause(new RedisException("Cannot retrieve cluster partitions from " + uris)))
                .hasMessage("Cannot retrieve cluster partitions from [redis://192.0.2.1:7000]");
    }
}
