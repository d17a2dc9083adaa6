#include "cg.h"

#include <float.h>

#include "algebra.h"

Cg reserve_cg(Workers *workers, Arena *arena, double *x, Ridge ridge, int64_t n_last) {
    int64_t length = extent_of(workers).n_weights;
    return (Cg){.workers = workers,
                .x = x,
                .ridge = ridge,
                .last = {larger(length - n_last, 0), length},
                .scales = reserve(arena, length, sizeof(double)),
                .residual = reserve(arena, length, sizeof(double)),
                .search = reserve(arena, length, sizeof(double))};
}

typedef struct {
    Cg cg;
    const double *diagonal, *g;
} Start;

/* x stays 0 where there is no curvature. */
INLINE double scale_for(double diagonal) { return diagonal >= DBL_MIN ? 1 / diagonal : 0; }

static void start_task(const void *context, const Worker *worker, Range slice) {
    (void)worker;
    const Start start = *(const Start *)context;
    for (int64_t j = slice.begin; j < slice.end; j++) {
        start.cg.scales[j] = scale_for(start.cg.ridge.usual + start.diagonal[j]);
        start.cg.residual[j] = -start.g[j];
        start.cg.x[j] = start.cg.search[j] = 0;
    }
}

void restart_cg(Cg *cg, const double *diagonal, const double *g) {
    over_weights(cg->workers, start_task, &(Start){*cg, diagonal, g});
    for (int64_t j = cg->last.begin; j < cg->last.end; j++)
        cg->scales[j] = scale_for(cg->ridge.last + diagonal[j]);
    cg->size = INFINITY;
}

static void scale_task(const void *context, const Worker *worker, Range slice) {
    const Cg *cg = context;
    double *scaled = leader_of(worker->workers)->scratch;
    for (int64_t j = slice.begin; j < slice.end; j++) scaled[j] = cg->scales[j] * cg->residual[j];
}

const double *next_search(Cg *cg) {
    double *scaled = leader_of(cg->workers)->scratch;
    double old_size = cg->size;
    over_weights(cg->workers, scale_task, cg);
    for (int64_t K = length_of(cg->last), k = 0; cg->heavy && k < K; k++)
        divide_heavy(cg->heavy, cg->residual + k, K, scaled + k);
    cg->size = dot(cg->workers, scaled, cg->residual);
    combine(cg->workers, cg->search, 1, scaled, cg->size / old_size, cg->search);
    return cg->search;
}

double step_cg(Cg *cg, double *product) {
    for (int64_t j = cg->last.begin; j < cg->last.end; j++)
        product[j] -= (cg->ridge.usual - cg->ridge.last) * cg->search[j];
    combine(cg->workers, product, 1, product, cg->ridge.usual, cg->search);
    double length = cg->size / dot(cg->workers, cg->search, product), gain = length * cg->size;
    if (!(gain > 0)) return gain;
    combine(cg->workers, cg->x, 1, cg->x, length, cg->search);
    combine(cg->workers, cg->residual, 1, cg->residual, -length, product);
    return gain;
}
