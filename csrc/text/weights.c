/* The weights of a LIBLINEAR model file. */
#include <math.h>

#include "decimal.h"
#include "scan.h"
#include "text.h"

text_fault passcode_parse_weights(const char *text, int64_t size, double *weights, int64_t *count,
                                  text_position *position) {
    text_fault fault = is_terminated(text, size) ? TEXT_OK : TEXT_UNTERMINATED;
    const char *at = text, *end = text + size;
    int64_t lines = 0, n = 0;
    while (!fault && at < end) {
        at = skip_blanks(at);
        if (is_line_end(*at)) {
            at = skip_line(at, end);
            lines++;
            continue;
        }
        double weight;
        const char *next = decimal_read(at, end, &weight);
        if (next && isfinite(weight) && (is_blank(*next) || is_line_end(*next))) {
            weights[n++] = weight;
            at = next;
        } else {
            fault = TEXT_BAD_NUMBER;
        }
    }
    *count = n;
    *position = (text_position){lines, at - text};
    return fault;
}

int64_t passcode_format_weights(const double *weights, int64_t count, int64_t per_line,
                                char *text) {
    char *out = text;
    for (int64_t i = 0, column = 1; i < count; i++, column++) {
        out = decimal_write(weights[i], out);
        *out++ = ' ';
        if (column == per_line) {
            *out++ = '\n';
            column = 0;
        }
    }
    return out - text;
}
