#include "stripes.h"

#include <stdlib.h>

enum { BATCH_ROWS = 4, SAMPLED_COLUMNS = 1024 };

/* One stripe's share of a batch's products, on a cache line of its own. */
typedef struct {
    alignas(CACHE_LINE) double of_row[BATCH_ROWS];
} Products;

struct Stripes {
    const Rows *X;
    const StripeTuning *tuning;
    int count;
    uint32_t *cuts; /* per row, where each stripe but the first begins */
    int64_t *first_columns;
    Products products[]; /* per stripe, for even and for odd batches */
};

bool suits_stripes(const Solve *s, const DualTuning *tuning) {
    const Rows *X = &s->problem->X;
    double least = tuning->stripes.least_values_per_part;
    return X->storage & SPARSE && X->ascending && X->longest_row <= UINT32_MAX &&
           X->n_values >= least * (double)X->n_rows * count_workers(s->workers);
}

/* Columns that are used seldom lie far apart in a sample, and their weights miss the cache. */
static void choose_first_columns(Stripes *stripes, Random *random) {
    const Rows *X = stripes->X;
    int64_t sample[SAMPLED_COLUMNS];
    Row all = row_at(X->storage, X, 0);
    for (int k = 0; k < SAMPLED_COLUMNS; k++) {
        double share = (k + random_fraction(random)) / SAMPLED_COLUMNS;
        sample[k] = column_at(X->storage, all, (int64_t)(share * (X->n_values - 1)));
    }
    qsort(sample, SAMPLED_COLUMNS, sizeof *sample, compare_columns);
    double work[SAMPLED_COLUMNS] = {0};
    for (int k = 1; k < SAMPLED_COLUMNS; k++) {
        double misses = (double)(sample[k] - sample[k - 1]) / stripes->tuning->columns_per_miss;
        work[k] = work[k - 1] + 1 + at_most(misses, stripes->tuning->most_misses);
    }
    const int64_t line = CACHE_LINE / sizeof(double);
    for (int t = 0, k = 0; t < stripes->count; t++) {
        while (work[k] < work[SAMPLED_COLUMNS - 1] * t / stripes->count) k++;
        stripes->first_columns[t] = sample[k] / line * line;
    }
}

INLINE uint32_t *cuts_of(const Stripes *stripes, int64_t i) {
    return stripes->cuts + i * (stripes->count - 1);
}

static void cut_task(const void *context, const Worker *worker, Range rows) {
    (void)worker;
    const Stripes *stripes = context;
    Storage storage = stripes->X->storage;
    for (int64_t i = rows.begin; i < rows.end; i++)
        for (int t = 1; t < stripes->count; t++) {
            Row row = row_at(storage, stripes->X, i);
            int64_t cut = 0;
            for (int64_t left = row.length; left > 0; left /= 2)
                if (column_at(storage, row, cut + left / 2) < stripes->first_columns[t])
                    cut += left - left / 2;
            cuts_of(stripes, i)[t - 1] = (uint32_t)cut;
        }
}

Stripes *cut_stripes(const Solve *s, Arena *arena, const StripeTuning *tuning) {
    int count = count_workers(s->workers);
    Stripes *stripes = reserve(arena, 1, sizeof(Stripes) + 2 * (size_t)count * sizeof(Products));
    uint32_t *cuts = reserve(arena, s->problem->n_rows * (count - 1), sizeof *cuts);
    int64_t *first_columns = reserve(arena, count, sizeof *first_columns);
    if (failed(s)) return NULL;
    *stripes = (Stripes){&s->problem->X, tuning, count, cuts, first_columns};
    choose_first_columns(stripes, leader_of(s->workers)->random);
    over_rows(s->workers, cut_task, stripes);
    return stripes;
}

INLINE Row stripe_of_row(Storage storage, const Stripes *stripes, const Rows *X, int64_t i,
                         int64_t t) {
    const uint32_t *cuts = cuts_of(stripes, i);
    Row row = row_at(storage, X, i);
    return part_of_row(
        storage, row,
        (Range){t > 0 ? cuts[t - 1] : 0, t < stripes->count - 1 ? cuts[t] : row.length});
}

INLINE void prefetch_ahead(Storage storage, const Stripes *stripes, const Walk *walk, int64_t k,
                           int64_t t) {
    if (k + LIST_LEAD >= walk->n_rows) return;
    const Rows *X = &walk->problem.X;
    prefetch_scalars(storage, walk, walk->rows[k + LIST_LEAD]);
    __builtin_prefetch(cuts_of(stripes, walk->rows[k + LIST_LEAD]));
    prefetch_row(storage, X, stripe_of_row(storage, stripes, X, walk->rows[k + LIST_LEAD - 1], t));
}

typedef struct {
    const LocalProblem *local;
    Stripes *stripes;
    int owner;
    Range span;
    bool alone; /* the leader takes every stripe, with the same result */
} Turn;

/* Every worker works out every step, and the owner of the rows records it. The bias feature is in
 * all rows, so a delay would hurt it most: each worker keeps its weight up to date. */
INLINE void take_turn(Storage storage, Turn turn, const Worker *worker) {
    const LocalProblem local = *turn.local;
    Stripes *stripes = turn.stripes;
    Part *part = &local.descent->active.parts[turn.owner];
    Walk walk = begin_local_walk(&local, part, turn.span);
    const Rows X = with_bias(walk.problem.X, 0);
    double bias = walk.problem.X.bias, bias_weight = bias != 0 ? walk.w[X.n_features] : 0;
    Range own = {worker->rank, turn.alone ? stripes->count : worker->rank + 1};
    bool records = turn.alone || worker->rank == turn.owner, odd = false;
    for (int64_t begin = turn.span.begin; begin < turn.span.end; begin += BATCH_ROWS, odd = !odd) {
        int64_t count = smaller(BATCH_ROWS, turn.span.end - begin);
        Products *products = stripes->products + odd * stripes->count;
        uint32_t rows[BATCH_ROWS];
        double alphas[BATCH_ROWS];
        for (int64_t k = 0; k < count; k++) {
            prefetch_ahead(storage, stripes, &walk, begin + k, own.begin);
            rows[k] = walk.rows[begin + k];
            alphas[k] = walk.alpha[rows[k]];
            for (int64_t t = own.begin; t < own.end; t++)
                products[t].of_row[k] = row_dot(
                    storage, OWNED, &X, stripe_of_row(storage, stripes, &X, rows[k], t), walk.w);
        }
        if (!turn.alone) meet(worker);
        for (int64_t k = 0; k < count; k++) {
            double product = bias * bias_weight;
            for (int t = 0; t < stripes->count; t++) product += products[t].of_row[k];
            Step step = local_step(&local, &walk, rows[k], alphas[k], product);
            bias_weight += step.scale * bias * local.metric.bias_share;
            for (int64_t t = own.begin; t < own.end && step.scale != 0; t++)
                write_row(storage, OWNED, local.metric, &X,
                          stripe_of_row(storage, stripes, &X, rows[k], t), step.scale, walk.w);
            if (records) settle_row(&walk, rows[k], step);
        }
    }
    if (records) end_walk(part, &walk);
    if (records && bias != 0) walk.w[X.n_features] = bias_weight;
}

static void turn_task(const void *context, const Worker *worker) {
    const Turn *turn = context;
    WITH_STORAGE(turn->stripes->X->storage | SPARSE, take_turn, *turn, worker);
}

void update_stripes(const LocalProblem *local, Stripes *stripes) {
    Workers *workers = local->descent->solve->workers;
    const Part *parts = local->descent->active.parts;
    int64_t turns = parts->n_rows / count_of(stripes->tuning->turn_rows) + 1;
    for (int64_t k = 0; k < turns && !halted(leader_of(workers)); k++)
        for (int owner = 0; owner < stripes->count; owner++) {
            Turn turn = {local, stripes, owner, part_of(parts[owner].n_rows, k, turns),
                         works_alone(workers)};
            if (length_of(turn.span) == 0) continue;
            if (turn.alone)
                turn_task(&turn, leader_of(workers));
            else
                on_threads(workers, turn_task, &turn);
        }
}
