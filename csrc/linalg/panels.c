#include "panels.h"

#include "products.h"

/* Dense rows are copied in squares of this side, and sparse ones this many entries at a time. */
enum { PATCH = PANEL_BLOCK, MOST_ENTRIES = 256 };
/* How many entries ahead W is prefetched. */
enum { PANEL_LEAD = 8 };

/* Some of a row's values, and where their rows of W start. Listing them first spares the loops over
 * K a version for each kind of storage. */
typedef struct {
    int count;
    int64_t starts[MOST_ENTRIES];
    double values[MOST_ENTRIES];
} Entries;

INLINE void prefetch_line(const Entries *e, int l, const double *W, int64_t K) {
    if (l < e->count) prefetch_span((const char *)(W + e->starts[l]), K * (int64_t)sizeof *W);
}

/* Parts of rows of X, which a product prefetches for the next one. */
typedef struct {
    const char *starts[PATCH];
    int64_t count, bytes;
} Pieces;

/* A matrix with these steps between its entries, whose height is padded to whole tiles. */
typedef struct {
    const double *entries;
    int64_t height, depth, down, across;
    const Pieces *next;
} Factor;

typedef struct {
    void (*gather)(const Entries *, const double *, int64_t, double *);
    void (*scatter)(const Entries *, const double *, int64_t, double *);
    void (*add_tiles)(Factor, const double *, int64_t, double *);
    void (*widen)(Storage, Row, double *);
} PanelCode;

#define LOOPS "linalg/panel_loops.h"
#include "each_isa.h"

/* Of sparse rows, whose common features may lie anywhere. Neighbours stay together, so that stripes
 * share few cache lines. */
INLINE int stripe_of(int64_t feature, int count) {
    uint32_t hash = (uint32_t)(feature / 8) * UINT32_C(0x9e3779b9);
    return (int)((uint64_t)hash * (uint64_t)count >> 32);
}

INLINE void list_entries(Storage storage, Row row, Range span, Stripe stripe, int64_t K,
                         Entries *e) {
    int count = 0;
    for (int64_t k = span.begin; k < span.end; k++) {
        int64_t j = column_at(storage, row, k);
        e->starts[count] = j * K;
        e->values[count] = value_at(storage, row, k);
        count += !(storage & SPARSE) || stripe_of(j, stripe.count) == stripe.number;
    }
    e->count = count;
}

static bool next_entries(const Rows *X, int64_t i, Stripe stripe, const double *W, int64_t K,
                         Range *span, Entries *e) {
    Row row = row_at(X->storage, X, i);
    Range own = X->storage & SPARSE ? (Range){0, row.length}
                                    : part_of(row.length, stripe.number, stripe.count);
    int64_t begin = larger(span->end, own.begin);
    *span = (Range){begin, smaller(begin + MOST_ENTRIES, own.end)};
    if (length_of(*span) == 0) return false;
    WITH_STORAGE(X->storage, list_entries, row, *span, stripe, K, e);
    for (int l = 0; l < PANEL_LEAD; l++) prefetch_line(e, l, W, K);
    return true;
}

static void find_pieces(const Rows *X, RowList list, Range features, Pieces *pieces) {
    pieces->count = list.count;
    pieces->bytes = length_of(features) * value_size(X->storage);
    for (int64_t r = 0; r < pieces->count; r++)
        pieces->starts[r] =
            row_at(X->storage, X, list.rows[r]).values + features.begin * value_size(X->storage);
}

static void copy_patch(Storage storage, const Pieces *pieces, double patch[PATCH][PATCH]) {
    int64_t width = pieces->bytes / value_size(storage);
    for (int64_t r = 0; r < pieces->count; r++) {
        BEST_CODE->widen(storage, (Row){pieces->starts[r], NULL, width, NULL}, patch[r]);
        for (int64_t j = width; j % TILE_ROWS != 0; j++) patch[r][j] = 0;
    }
    for (int64_t r = pieces->count; r % TILE_ROWS != 0; r++) clear(patch[r], width);
}

/* `sum` += X `right`, or X' `right`, for no more rows than a patch has. */
static void add_tiled_product(const Rows *X, RowList list, Range features, bool transposed,
                              const double *right, int64_t K, double *sum) {
    alignas(CACHE_LINE) double patch[PATCH][PATCH];
    Pieces next;
    find_pieces(X, list, (Range){features.begin, smaller(features.begin + PATCH, features.end)},
                &next);
    for (int64_t j = features.begin; j < features.end; j += PATCH) {
        int64_t width = smaller(PATCH, features.end - j);
        copy_patch(X->storage, &next, patch);
        find_pieces(X, list, (Range){j + width, smaller(j + width + PATCH, features.end)}, &next);
        if (transposed)
            BEST_CODE->add_tiles((Factor){*patch, width, list.count, 1, PATCH, &next}, right, K,
                                 sum + j * K);
        else
            BEST_CODE->add_tiles((Factor){*patch, list.count, width, PATCH, 1, &next},
                                 right + j * K, K, sum);
    }
}

static void add_product(const Rows *X, RowList list, Stripe stripe, bool transposed,
                        const double *right, int64_t K, double *sum) {
    if (!(X->storage & SPARSE) && list.count >= TILE_ROWS) {
        Range features = part_of(X->n_features, stripe.number, stripe.count);
        for (int64_t r = 0; r < list.count; r += PATCH)
            add_tiled_product(X, (RowList){list.rows + r, smaller(PATCH, list.count - r)}, features,
                              transposed, right + transposed * r * K, K, sum + !transposed * r * K);
        return;
    }
    Entries e;
    for (int64_t r = 0; r < list.count; r++) {
        if (r + 1 < list.count)
            prefetch_row(X->storage, X, row_at(X->storage, X, list.rows[r + 1]));
        for (Range span = {0};
             next_entries(X, list.rows[r], stripe, transposed ? sum : right, K, &span, &e);)
            if (transposed)
                BEST_CODE->scatter(&e, right + r * K, K, sum);
            else
                BEST_CODE->gather(&e, right, K, sum + r * K);
    }
}

void multiply_stripe(const Rows *X, RowList list, Stripe stripe, const double *W, int64_t K,
                     double *Z) {
    clear(Z, list.count * K);
    add_product(X, list, stripe, false, W, K, Z);
}

void add_stripe(const Rows *X, RowList list, Stripe stripe, const double *A, int64_t K, double *W) {
    add_product(X, list, stripe, true, A, K, W);
}

static const Stripe WHOLE = {0, 1};

static RowList list_from(int64_t first, Range rows, uint32_t room[PATCH]) {
    for (int r = 0; r < PATCH; r++) room[r] = (uint32_t)(first + r);
    return (RowList){room, smaller(PATCH, rows.end - first)};
}

void multiply_panel(const Rows *X, Range rows, const double *W, int64_t K, double *Z) {
    if (K == 1) {
        multiply_rows(X, rows, W, Z, NULL, NULL);
        return;
    }
    uint32_t room[PATCH];
    for (int64_t i = rows.begin; i < rows.end; i += PATCH)
        multiply_stripe(X, list_from(i, rows, room), WHOLE, W, K, Z + (i - rows.begin) * K);
    for (int64_t r = 0; X->bias != 0 && r < length_of(rows); r++)
        X->vector->add(X->bias, W + X->n_features * K, Z + r * K, K);
}

void add_to_panel(const Rows *X, Range rows, const double *A, int64_t K, double *W) {
    if (K == 1) {
        Selection D;
        select_rows(rows, A, &D);
        add_rows(X, &D, W);
        return;
    }
    uint32_t room[PATCH];
    for (int64_t i = rows.begin; i < rows.end; i += PATCH)
        add_stripe(X, list_from(i, rows, room), WHOLE, A + (i - rows.begin) * K, K, W);
    for (int64_t r = 0; X->bias != 0 && r < length_of(rows); r++)
        X->vector->add(X->bias, A + r * K, W + X->n_features * K, K);
}
