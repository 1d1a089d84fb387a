package dev.muster.tests.torture;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SeedsTest {
    @Test
    void numbersAndRangesRunInTheOrderGiven() {
        assertThat(Seeds.parse("7, 1-3,-2").values()).containsExactly(7L, 1L, 2L, 3L, -2L);
    }

    @ParameterizedTest
    @CsvSource(delimiter = '|', textBlock = """
        1..3                 | neither a number nor a range
        1,                   | neither a number nor a range
        3-1                  | ends before it begins
        0-999999999999999999 | 1000 seeds at most
        """)
    void aMistakeIsNamed(String text, String cause) {
        assertThatThrownBy(() -> Seeds.parse(text)).hasMessageContaining(cause);
    }
}
