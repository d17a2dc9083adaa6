#include "products.h"

/* Listing the rows first leaves no branch on the factors to mispredict. */
void select_rows(Range rows, const double *factors, Selection *selection) {
    int count = 0;
    for (int64_t k = 0; k < length_of(rows); k++) {
        selection->rows[count] = rows.begin + k;
        selection->factors[count] = factors[k];
        count += factors[k] != 0;
    }
    selection->count = count;
    selection->scattered = 2 * count < length_of(rows);
}

/* Weights beyond this many miss the cache, and are prefetched so many entries ahead. */
enum { CACHED_WEIGHTS = 1 << 18, WEIGHT_LEAD = 32 };

/* The row's product with w, and scale times the row added to `sum` if there is one. One loop does
 * both, so that the additions fill the wait for the next entries. Weights are prefetched as
 * far as entry `horizon`, which may lie in a later row. */
INLINE double stream_row(Storage storage, const Rows *X, Row row, const double *restrict w,
                         bool adds, double scale, double *restrict sum, int64_t horizon) {
    if (is_vector(storage, OWNED, X, row) || !(storage & SPARSE)) {
        if (adds) row_add(storage, OWNED, X, row, scale, sum);
        return row_dot(storage, OWNED, X, row, w);
    }
    double products[2] = {0};
    int64_t k = 0;
    for (; k + 4 <= row.length; k += 4) {
        prefetch_entry(storage, row, k + STREAM_LEAD);
        if (k + WEIGHT_LEAD + 4 <= horizon) {
            Row ahead = part_of_row(storage, row, (Range){k + WEIGHT_LEAD, k + WEIGHT_LEAD + 4});
            prefetch_weights(storage, ahead, w);
            if (adds) prefetch_weights(storage, ahead, sum);
        }
#pragma GCC unroll 4
        for (int lane = 0; lane < 4; lane++) {
            double value = value_at(storage, row, k + lane);
            int64_t j = column_at(storage, row, k + lane);
            products[lane % 2] += value * w[j];
            if (adds) sum[j] += scale * value;
        }
    }
    Row rest = part_of_row(storage, row, (Range){k, row.length});
    if (adds) row_add(storage, OWNED, X, rest, scale, sum);
    return products[0] + products[1] + row_dot(storage, OWNED, X, rest, w);
}

INLINE void multiply(Storage storage, Rows X, Range rows, const double *w, double *products,
                     const double *factors, double *sum) {
    const int64_t end = X.n_features > CACHED_WEIGHTS ? row_offset(storage, &X, rows.end) : 0;
    for (int64_t k = 0; k < length_of(rows); k++) {
        Row row = row_at(storage, &X, rows.begin + k);
        int64_t horizon = end - row_offset(storage, &X, rows.begin + k);
        products[k] = factors && factors[k] != 0
                          ? stream_row(storage, &X, row, w, true, factors[k], sum, horizon)
                          : stream_row(storage, &X, row, w, false, 0, NULL, horizon);
    }
}

void multiply_rows(const Rows *X, Range rows, const double *w, double *products,
                   const double *factors, double *sum) {
    WITH_STORAGE(X->storage, multiply, *X, rows, w, products, factors, sum);
}

INLINE void add(Storage storage, Rows X, const Selection *D, const double *v, double *sum) {
    for (int k = 0; k < D->count; k++) {
        Row row = selected_row(storage, &X, D, k, v && D->scattered);
        double scale = D->factors[k] * (v ? row_dot(storage, OWNED, &X, row, v) : 1);
        row_add(storage, OWNED, &X, row, scale, sum);
    }
}

void add_rows(const Rows *X, const Selection *D, double *sum) {
    WITH_STORAGE(X->storage, add, *X, D, NULL, sum);
}

void add_normal_product(const Rows *X, const Selection *D, const double *v, double *sum) {
    WITH_STORAGE(X->storage, add, *X, D, v, sum);
}

INLINE void add_squares(Storage storage, Rows X, const Selection *D, double *sum) {
    for (int k = 0; k < D->count; k++)
        row_add_squares(storage, &X, selected_row(storage, &X, D, k, D->scattered), D->factors[k],
                        sum);
}

void add_normal_diagonal(const Rows *X, const Selection *D, double *sum) {
    WITH_STORAGE(X->storage, add_squares, *X, D, sum);
}
