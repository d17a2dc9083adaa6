#include "heavy.h"

/* Sizes are ranked by their exponent and the first bits of their fraction. */
enum { RANK_SHIFT = 50, RANKS = 1 << (63 - RANK_SHIFT) };

static int rank_of(double size) {
    uint64_t bits;
    memcpy(&bits, &size, sizeof bits);
    return (int)(bits >> RANK_SHIFT) % RANKS;
}

static Square square_of(const Heavy *heavy, int k) {
    return square_at(heavy->squares, heavy->count, k);
}

Heavy *choose_heavy(Workers *workers, Arena *arena, const Rows *X, const double *sizes, int count) {
    Heavy *heavy = reserve(arena, 1, sizeof *heavy);
    int16_t *places = reserve(arena, X->n_features, sizeof *places);
    int64_t *ranked = reserve(arena, RANKS, sizeof *ranked);
    if (arena->failure->error) return NULL;
    memset(ranked, 0, RANKS * sizeof *ranked);
    for (int64_t j = 0; j < X->n_features; j++) ranked[rank_of(sizes[j])]++;
    int least = RANKS;
    for (int64_t room = smaller(count, MOST_HEAVY) - 1; least > 1 && ranked[least - 1] <= room;)
        room -= ranked[--least];
    *heavy = (Heavy){.places = places};
    for (int64_t j = 0; j < X->n_features; j++) {
        places[j] = rank_of(sizes[j]) >= least ? (int16_t)heavy->count : -1;
        if (places[j] >= 0) heavy->columns[heavy->count++] = j;
    }
    if (X->bias != 0) heavy->columns[heavy->count++] = X->n_features;
    heavy->squares = reserve(arena, count_workers(workers), (size_t)square_bytes(heavy->count));
    return heavy->squares ? heavy : NULL;
}

/* The spare row adds up a row's entries first, for they may be in any order, or repeat. */
INLINE void add_products_of(Storage storage, const Heavy *heavy, Square G, const Rows *X,
                            const Selection *D) {
    double *values = spare_row(&G);
    for (int k = 0; k < D->count; k++) {
        Row row = selected_row(storage, X, D, k, D->scattered);
        int places[MOST_HEAVY], length = 0;
        bool is_listed[MOST_HEAVY];
        if (!X->ascending) memset(is_listed, 0, (size_t)heavy->count);
        for (int64_t l = 0; l < row.length; l++) {
            int place = heavy->places[column_at(storage, row, l)];
            if (place < 0) continue;
            values[place] += value_at(storage, row, l);
            if (X->ascending || !is_listed[place]) places[length++] = place;
            is_listed[place] = true;
        }
        if (X->bias != 0) values[places[length++] = heavy->count - 1] = X->bias;
        for (int a = 0; a < length; a++) {
            double scale = D->factors[k] * values[places[a]];
            double *line = G.entries + places[a] * G.pitch;
            for (int b = X->ascending ? a : 0; b < length; b++)
                line[places[b]] += scale * values[places[b]];
        }
        for (int a = 0; a < length; a++) values[places[a]] = 0;
    }
}

typedef struct {
    const Heavy *heavy;
    const Rows *X;
    RowSelector *selector;
    const void *context;
} Factoring;

static void heavy_task(const void *context, const Worker *worker) {
    const Factoring *job = context;
    Square G = square_of(job->heavy, worker->rank);
    clear_square(&G);
    for (Range rows = {0}; next_block(worker, count_workers(worker->workers), 1, &rows);) {
        Selection D;
        job->selector(job->context, worker, rows, &D);
        WITH_STORAGE(job->X->storage, add_products_of, job->heavy, G, job->X, &D);
    }
}

void factor_heavy(const Heavy *heavy, Workers *workers, const Rows *X, RowSelector *selector,
                  const void *context, Ridge ridge) {
    Square G = square_of(heavy, 0);
    on_workers(workers, heavy_task, &(Factoring){heavy, X, selector, context});
    add_up_squares(workers, heavy->squares, heavy->count, count_workers(workers));
    cholesky(&G, ridge, whole_crew(workers));
}

void divide_heavy(const Heavy *heavy, const double *x, int64_t stride, double *quotient) {
    const Square U = square_of(heavy, 0);
    double part[MOST_HEAVY];
    for (int k = 0; k < heavy->count; k++) part[k] = x[heavy->columns[k] * stride];
    solve_with_factor(&U, part);
    for (int k = 0; k < heavy->count; k++) quotient[heavy->columns[k] * stride] = part[k];
}
