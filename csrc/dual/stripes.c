#include "stripes.h"

#include <stdlib.h>

#include "step.h"

enum {
    BATCH_ROWS = 4,
    TURN_ROWS = 128,
    LEAD = 4,
    SAMPLED_COLUMNS = 1024,
    LEAST_VALUES_PER_PART = 100
};

/* One stripe's share of a batch's products, on a cache line of its own. */
typedef struct {
    alignas(CACHE_LINE) double of_row[BATCH_ROWS];
} Products;

struct Stripes {
    uint32_t *cuts; /* per row, where each stripe but the first begins */
    int64_t *first_columns;
    Products products[]; /* per stripe, for even and for odd batches */
};

bool suits_stripes(const Solver *s) {
    return s->X.storage & SPARSE && s->X.ascending && s->widest_row <= UINT32_MAX &&
           s->n_values >= LEAST_VALUES_PER_PART * (double)s->n * s->n_workers;
}

/* Columns that are used seldom lie far apart in a sample, and their weights miss the cache. */
static void choose_first_columns(Solver *s) {
    int64_t sample[SAMPLED_COLUMNS];
    Row all = row_at(s->X.storage, &s->X, 0);
    for (int k = 0; k < SAMPLED_COLUMNS; k++) {
        double share = (k + random_below(&s->workers->random, 1 << 30) * 0x1p-30) / SAMPLED_COLUMNS;
        sample[k] = column_at(s->X.storage, all, (int64_t)(share * (s->n_values - 1)));
    }
    qsort(sample, SAMPLED_COLUMNS, sizeof *sample, compare_columns);
    double work[SAMPLED_COLUMNS] = {0};
    for (int k = 1; k < SAMPLED_COLUMNS; k++)
        work[k] = work[k - 1] + 1 + at_most((double)(sample[k] - sample[k - 1]) / 1000, 8);
    const int64_t line = CACHE_LINE / sizeof(double);
    for (int t = 0, k = 0; t < s->n_workers; t++) {
        while (work[k] < work[SAMPLED_COLUMNS - 1] * t / s->n_workers) k++;
        s->stripes->first_columns[t] = sample[k] / line * line;
    }
}

static void cut_task(Solver *s, Worker *worker, Range rows, void *unused) {
    (void)worker, (void)unused;
    Storage storage = s->X.storage;
    for (int64_t i = rows.begin; i < rows.end; i++)
        for (int t = 1; t < s->n_workers; t++) {
            Row row = row_at(storage, &s->X, i);
            int64_t cut = 0;
            for (int64_t left = row.length; left > 0; left /= 2)
                if (column_at(storage, row, cut + left / 2) < s->stripes->first_columns[t])
                    cut += left - left / 2;
            s->stripes->cuts[i * (s->n_workers - 1) + t - 1] = (uint32_t)cut;
        }
}

void cut_stripes(Solver *s) {
    int count = s->n_workers;
    Stripes *stripes = reserve(s, 1, sizeof(Stripes) + 2 * (size_t)count * sizeof(Products));
    if (!stripes) return;
    *stripes = (Stripes){.cuts = reserve(s, s->n * (count - 1), sizeof(uint32_t)),
                         .first_columns = reserve(s, count, sizeof(int64_t))};
    if (s->error) return;
    s->stripes = stripes;
    choose_first_columns(s);
    over_rows(s, cut_task, NULL);
}

INLINE Row part_of_row(Storage storage, const Solver *s, int64_t i, int64_t stripe) {
    const uint32_t *cuts = s->stripes->cuts + i * (s->n_workers - 1);
    Row row = row_at(storage, &s->X, i);
    int64_t begin = stripe > 0 ? cuts[stripe - 1] : 0;
    int64_t end = stripe < s->n_workers - 1 ? cuts[stripe] : row.length;
    return (Row){row.values + begin * value_size(storage),
                 row.columns + begin * column_size(storage), end - begin};
}

INLINE void prefetch_ahead(Storage storage, const Solver *s, const uint32_t *rows, int64_t stripe) {
    prefetch_scalars(storage, s, rows[LEAD]);
    __builtin_prefetch(s->stripes->cuts + (int64_t)rows[LEAD] * (s->n_workers - 1));
    prefetch_row(storage, &s->X, part_of_row(storage, s, rows[LEAD - 1], stripe));
}

typedef struct {
    Worker *owner;
    Range span;
    bool alone; /* the leader takes every stripe, with the same result */
} Turn;

/* Every worker works out every step, and the owner of the rows records it. The bias feature is in
 * all rows, so a delay would hurt it most: each worker keeps its weight up to date. */
INLINE void update_stripes(Storage storage, Solver *s, Worker *worker, Turn turn) {
    Rows X = s->X;
    const double bias = X.bias;
    double bias_weight = bias != 0 ? s->w[X.n_features] : 0;
    X.bias = 0;
    Stepper stepper = stepper_for(s, &s->plan);
    Worker *owner = turn.owner;
    uint32_t *list = owner->rows;
    const int64_t n_listed = owner->n_rows;
    Range own = {worker->rank, turn.alone ? s->n_workers : worker->rank + 1};
    bool records = turn.alone || worker == owner, odd = false;
    for (int64_t begin = turn.span.begin; begin < turn.span.end; begin += BATCH_ROWS, odd = !odd) {
        int64_t count = smaller(BATCH_ROWS, turn.span.end - begin);
        Products *products = s->stripes->products + odd * s->n_workers;
        uint32_t rows[BATCH_ROWS];
        double alphas[BATCH_ROWS];
        for (int64_t k = 0; k < count; k++) {
            if (begin + k + LEAD < n_listed)
                prefetch_ahead(storage, s, list + begin + k, own.begin);
            rows[k] = list[begin + k];
            alphas[k] = s->alpha[rows[k]];
            for (int64_t t = own.begin; t < own.end; t++)
                products[t].of_row[k] =
                    row_dot(storage, OWNED, &X, part_of_row(storage, s, rows[k], t), owned(s->w));
        }
        if (!turn.alone) meet(s, worker);
        for (int64_t k = 0; k < count; k++) {
            double product = bias * bias_weight;
            for (int t = 0; t < s->n_workers; t++) product += products[t].of_row[k];
            Step step = take_step(s, &stepper, rows[k], alphas[k], product);
            bias_weight += step.scale * bias * s->damping.bias_share;
            for (int64_t t = own.begin; t < own.end && step.scale != 0; t++)
                row_add(storage, OWNED, &X, part_of_row(storage, s, rows[k], t), step.scale,
                        owned(s->w));
            if (records) settle_row(s, rows[k], step, list, &owner->n_kept);
        }
    }
    if (records) add_tally(owner, &stepper);
    if (records && bias != 0) s->w[X.n_features] = bias_weight;
}

static void turn_task(Solver *s, Worker *worker, void *turn) {
    WITH_STORAGE(s->X.storage | SPARSE, update_stripes, s, worker, *(Turn *)turn);
}

void sweep_stripes(Solver *s) {
    int64_t turns = s->workers->n_rows / TURN_ROWS + 1;
    for (int64_t part = 0; part < turns && !halted(s, s->workers); part++)
        for (Worker *owner = s->workers; owner < s->workers + s->n_workers; owner++) {
            Turn turn = {owner, part_of(owner->n_rows, part, turns), works_alone(s)};
            if (turn.span.begin == turn.span.end) continue;
            if (turn.alone)
                turn_task(s, s->workers, &turn);
            else
                on_threads(s, turn_task, &turn);
        }
}
