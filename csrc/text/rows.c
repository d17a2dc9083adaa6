/* The lines of a LIBSVM data file. This only finds the word at fault: the caller explains it. */
#include <math.h>

#include "decimal.h"
#include "scan.h"
#include "text.h"

void passcode_measure_rows(const char *text, int64_t size, text_room *room) {
    enum { STRETCH = 240 }; /* short enough for byte counters, which compilers vectorise well */
    *room = (text_room){0, 0};
    for (int64_t start = 0; start < size; start += STRETCH) {
        int64_t stop = size - start < STRETCH ? size : start + STRETCH;
        uint8_t line_ends = 0, colons = 0;
        for (int64_t i = start; i < stop; i++) {
            line_ends += (text[i] == '\n') | (text[i] == '\r');
            colons += text[i] == ':';
        }
        room->rows += line_ends;
        room->entries += colons;
    }
}

/* One row's entries. */
typedef struct {
    int32_t *indices;
    double *values;
    int64_t size;
} entries;

static void swap(entries row, int64_t i, int64_t j) {
    int32_t index = row.indices[i];
    double value = row.values[i];
    row.indices[i] = row.indices[j], row.values[i] = row.values[j];
    row.indices[j] = index, row.values[j] = value;
}

static void sift_down(entries heap, int64_t parent) {
    for (int64_t child; (child = 2 * parent + 1) < heap.size; parent = child) {
        child += child + 1 < heap.size && heap.indices[child + 1] > heap.indices[child];
        if (heap.indices[parent] >= heap.indices[child]) return;
        swap(heap, parent, child);
    }
}

/* Heapsort, which needs no memory and has no bad case. */
static void sort(entries row) {
    for (int64_t i = row.size / 2 - 1; i >= 0; i--) sift_down(row, i);
    while (row.size > 1) {
        swap(row, 0, --row.size);
        sift_down(row, 0);
    }
}

/* The first index that is not above the one before it, or -1. */
static int64_t first_out_of_order(entries row) {
    for (int64_t i = 1; i < row.size; i++)
        if (row.indices[i] <= row.indices[i - 1]) return row.indices[i];
    return -1;
}

static inline bool ends_row(char c) { return is_line_end(c) || c == '#'; }

/* The start of the word after one that was read up to `at`, or NULL if that was not all of it. */
static inline const char *next_word(const char *at) {
    if (!at) return NULL;
    return is_blank(*at) ? skip_blanks(at + 1) : ends_row(*at) ? at : NULL;
}

/* What follows `prefix`, or NULL if the text starts otherwise. */
static inline const char *after(const char *prefix, const char *at) {
    while (*prefix)
        if (*at++ != *prefix++) return NULL;
    return at;
}

static const char *skip_query_id(const char *at, const char *end) {
    int64_t unused;
    const char *id = after("qid:", at);
    const char *next = id ? next_word(read_count(id + (*id == '-'), end, &unused)) : NULL;
    return next ? next : at;
}

static text_fault parse_label(const char **cursor, const char *end, text_rows *rows) {
    double label;
    const char *at = next_word(decimal_read(*cursor, end, &label));
    if (!at || !isfinite(label)) return TEXT_BAD_NUMBER;
    if (rows->classes && (label < INT32_MIN || label > INT32_MAX || label != (int32_t)label))
        return TEXT_BAD_CLASS;
    rows->labels[rows->n_labels++] = label;
    *cursor = at;
    return TEXT_OK;
}

static text_fault parse_label_list(const char **cursor, const char *end, text_rows *rows) {
    int64_t index;
    const char *at = *cursor, *colon = read_count(at, end, &index);
    if (ends_row(*at) || (colon && *colon == ':') || after("qid:", at)) return TEXT_OK;
    for (;; at++) {
        double label;
        at = decimal_read(at, end, &label);
        if (!at || label < 0 || label >= (double)rows->label_limit || label != floor(label))
            return TEXT_BAD_LABEL_LIST;
        rows->labels[rows->n_labels++] = label;
        if (*at != ',') break;
    }
    if (!(at = next_word(at))) return TEXT_BAD_LABEL_LIST;
    *cursor = at;
    return TEXT_OK;
}

/* Most entries look like "123:0.456 " or "123:1 ". Appends a run of those, and returns its end. */
static const char *parse_usual_entries(const char *at, const char *end, entries *whole) {
    entries row = *whole;
    while (has_words(at, end, 3) && is_digit(*at)) {
        const Digits index = leading_digits(at);
        const char *colon = at + index.count, *last = colon + 2;
        if (*colon != ':' || !is_digit(colon[1])) break;
        double value = colon[1] - '0';
        if (*last == '.' && is_digit(last[1])) {
            const Digits fraction = leading_digits(last + 1);
            const double unit = TENS[fraction.count];
            value = (value * unit + (int32_t)fraction.number) / unit; /* only this is rounded */
            last += 1 + fraction.count;
        }
        if (*last != ' ') break;
        row.indices[row.size] = (int32_t)index.number;
        row.values[row.size++] = value;
        at = last + 1;
    }
    whole->size = row.size;
    return skip_blanks(at);
}

/* Adds the row that starts at *cursor. Leaves *cursor at its end, or at the word at fault. */
static text_fault parse_row(const char **cursor, const char *end, int64_t line, text_rows *rows) {
    const char *at = *cursor;
    text_fault fault =
        rows->label_limit ? parse_label_list(&at, end, rows) : parse_label(&at, end, rows);
    if (fault) return fault;

    entries row = {rows->indices + rows->n_entries, rows->values + rows->n_entries, 0};
    const double value_limit = rows->value_limit;
    at = parse_usual_entries(skip_query_id(at, end), end, &row);
    for (; !ends_row(*at); row.size++) {
        int64_t index;
        double value;
        const char *word = at, *colon = read_count(word, end, &index);
        at = colon && *colon == ':' ? next_word(decimal_read(colon + 1, end, &value)) : NULL;
        if (!at || index > INT32_MAX || fabs(value) >= value_limit) {
            *cursor = word;
            return TEXT_BAD_ENTRY;
        }
        row.indices[row.size] = (int32_t)index;
        row.values[row.size] = value;
    }

    if (first_out_of_order(row) >= 0) {
        sort(row);
        rows->repeated_index = first_out_of_order(row);
        if (rows->repeated_index >= 0) return TEXT_REPEATED_INDEX;
    }
    if (row.size && row.indices[0] == 0 && !rows->zero_line) rows->zero_line = line;
    if (row.size && row.indices[row.size - 1] > rows->top_index) {
        rows->top_index = row.indices[row.size - 1];
        rows->top_line = line;
    }
    rows->n_entries += row.size;
    rows->label_ends[rows->n_rows] = rows->n_labels;
    rows->row_ends[rows->n_rows++] = rows->n_entries;
    *cursor = at;
    return TEXT_OK;
}

text_fault passcode_parse_rows(const char *text, int64_t size, text_rows *rows,
                               text_position *position) {
    rows->n_rows = rows->n_labels = rows->n_entries = rows->zero_line = rows->top_line = 0;
    rows->top_index = rows->repeated_index = -1;
    text_fault fault = is_terminated(text, size) ? TEXT_OK : TEXT_UNTERMINATED;
    const char *at = text, *end = text + size;
    int64_t lines = 0;
    for (; !fault && at < end; lines++, at = skip_line(at, end)) {
        /* On any line, since files that each begin with a byte-order mark get joined. */
        const char *unmarked = after("\xEF\xBB\xBF", at);
        at = skip_blanks(unmarked ? unmarked : at);
        bool is_row = rows->label_limit ? *at != '#' : !ends_row(*at);
        if (is_row && (fault = parse_row(&at, end, lines + 1, rows))) break;
    }
    *position = (text_position){lines, at - text};
    return fault;
}
