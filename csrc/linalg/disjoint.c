#include "disjoint.h"

#include <stdlib.h>

#include "algebra.h"

static void lengths_task(const void *context, const Worker *worker, Range rows) {
    const Rows X = ((const Disjoint *)context)->X;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        const Row row = row_at(X.storage, &X, i);
        for (int64_t k = 0; k < row.length; k++) worker->scratch[column_at(X.storage, row, k)]++;
    }
}

/* The row's rarest column, the first of equals, or -1. */
static int64_t rarest_in(const Disjoint *set, int64_t i) {
    const Row row = row_at(set->X.storage, &set->X, i);
    int64_t rarest = -1;
    double least = INFINITY;
    for (int64_t k = 0; k < row.length; k++) {
        int64_t j = column_at(set->X.storage, row, k);
        if (set->lengths[j] < least) least = set->lengths[rarest = j];
    }
    return rarest;
}

static void votes_task(const void *context, const Worker *worker, Range rows) {
    for (int64_t i = rows.begin; i < rows.end; i++) {
        int64_t j = rarest_in(context, i);
        if (j >= 0) worker->scratch[j]++;
    }
}

Disjoint find_disjoint(Workers *workers, Arena *arena, Rows X) {
    const int64_t d = X.n_features;
    Disjoint set = {workers, X, .lengths = reserve(arena, d, sizeof(double)),
                    .places = reserve(arena, d + 1, sizeof(int64_t))};
    if (arena->failure->error) return set;
    copy(set.lengths, sum_vectors(workers, 1, lengths_task, &set), d);
    const double *votes = sum_vectors(workers, 1, votes_task, &set);
    for (int64_t j = 0; j < d; j++) {
        set.places[j] = votes[j] == set.lengths[j] ? -1 : set.order++;
        double met = at_most(set.lengths[j] * X.n_values / (double)X.n_rows, (double)d);
        if (set.places[j] < 0) set.products += met * met / 2;
    }
    if (X.bias != 0) set.places[d] = set.order++;
    return set;
}

Reduced reserve_reduced(Disjoint columns, Arena *arena) {
    const int64_t order = columns.order, d = columns.X.n_features;
    Reduced r = {columns,
                 .firsts = reserve(arena, d, sizeof(int64_t)),
                 .nexts = reserve(arena, columns.X.n_rows, sizeof(int64_t)),
                 .pivots = reserve(arena, d, sizeof(double)),
                 .kept = reserve(arena, order, sizeof(double)),
                 .listed = reserve(arena, order, sizeof(int64_t)),
                 .is_listed = reserve(arena, order, sizeof(bool)),
                 .partial = reserve(arena, d + 1, sizeof(double))};
    double *memory = reserve(arena, 1, (size_t)square_bytes(order));
    if (arena->failure->error) return r;
    r.factor = square_at(memory, order, 0);
    for (int64_t j = 0; j < d; j++) r.firsts[j] = -1;
    for (Range rows = {0}; next_block(leader_of(columns.workers), 1, 1, &rows);)
        for (int64_t i = rows.begin; i < rows.end; i++) {
            int64_t j = rarest_in(&columns, i);
            if (j >= 0) r.nexts[i] = r.firsts[j], r.firsts[j] = i;
        }
    return r;
}

INLINE void gather(const Reduced *r, int64_t place, double value, int64_t *count) {
    if (!r->is_listed[place]) r->listed[(*count)++] = place;
    r->is_listed[place] = true;
    r->kept[place] += value;
}

/* Adds a multiple of row i to the kept vector, and counts the places in use. */
static void gather_row(const Reduced *r, int64_t i, double scale, int64_t *count) {
    const Rows *X = &r->columns.X;
    const Row row = row_at(X->storage, X, i);
    for (int64_t k = 0; k < row.length; k++) {
        int64_t place = r->columns.places[column_at(X->storage, row, k)];
        if (place >= 0) gather(r, place, scale * value_at(X->storage, row, k), count);
    }
    if (X->bias != 0) gather(r, r->columns.order - 1, scale * X->bias, count);
}

/* Adds a multiple of the kept vector's outer product, and clears that vector. */
static void add_gathered(const Reduced *r, double scale, int64_t count) {
    qsort(r->listed, (size_t)count, sizeof *r->listed, compare_columns);
    for (const int64_t *a = r->listed, *end = a + count; a < end; a++) {
        double factor = scale * r->kept[*a], *line = r->factor.entries + *a * r->factor.pitch;
        for (const int64_t *b = a; b < end; b++) line[*b] += factor * r->kept[*b];
        r->kept[*a] = 0, r->is_listed[*a] = false;
    }
}

static double entry_at(const Rows *X, int64_t i, int64_t j) {
    const Row row = row_at(X->storage, X, i);
    int64_t k = 0;
    while (column_at(X->storage, row, k) != j) k++;
    return value_at(X->storage, row, k);
}

static void eliminate(const Reduced *r, int64_t j, double ridge) {
    const Disjoint *set = &r->columns;
    int64_t count = 0;
    r->pivots[j] = ridge;
    for (int64_t i = r->firsts[j]; i >= 0; i = r->nexts[i]) {
        double x = entry_at(&set->X, i, j);
        r->pivots[j] += r->D[i] * x * x;
        gather_row(r, i, r->D[i] * x, &count);
    }
    add_gathered(r, -1 / r->pivots[j], count);
}

void factor_reduced(Reduced *r, const double *D, Ridge ridge) {
    const Disjoint *set = &r->columns;
    const Worker *leader = leader_of(set->workers);
    r->D = D;
    clear_square(&r->factor);
    clear(r->kept, set->order);
    memset(r->is_listed, 0, (size_t)set->order * sizeof *r->is_listed);
    for (Range rows = {0}; next_block(leader, 1, 1, &rows);)
        for (int64_t i = rows.begin; i < rows.end; i++) {
            int64_t count = 0;
            gather_row(r, i, 1, &count);
            add_gathered(r, D[i], count);
        }
    for (int64_t j = 0; j < set->X.n_features; j++)
        if (set->places[j] < 0 && !halted(leader)) eliminate(r, j, ridge.usual);
    cholesky(&r->factor, ridge, whole_crew(set->workers));
}

static void normal_task(const void *context, const Worker *worker, Range rows) {
    const Reduced *r = context;
    Selection D;
    select_rows(rows, r->D + rows.begin, &D);
    add_normal_product(&r->columns.X, &D, r->partial, worker->scratch);
}

void solve_reduced(const Reduced *r, double *x) {
    const Disjoint *set = &r->columns;
    const int64_t width = set->X.n_features + (set->X.bias != 0), *places = set->places;
    for (int64_t j = 0; j < width; j++) r->partial[j] = places[j] < 0 ? x[j] / r->pivots[j] : 0;
    const double *product = sum_vectors(set->workers, 1, normal_task, r);
    for (int64_t j = 0; j < width; j++)
        if (places[j] >= 0) r->kept[places[j]] = x[j] - product[j];
    solve_with_factor(&r->factor, r->kept);
    for (int64_t j = 0; j < width; j++) r->partial[j] = places[j] < 0 ? 0 : r->kept[places[j]];
    product = sum_vectors(set->workers, 1, normal_task, r);
    for (int64_t j = 0; j < width; j++)
        x[j] = places[j] < 0 ? (x[j] - product[j]) / r->pivots[j] : r->partial[j];
}
