#include "centring.h"

#include "linalg/algebra.h"
#include "linalg/products.h"
#include "model/classes.h"

static void mean_task(const void *context, const Worker *worker, Range rows) {
    const Problem *p = ((const Centring *)context)->solve->problem;
    double costs[MOST_BLOCK_ROWS];
    Selection weighted;
    for (int64_t i = rows.begin; i < rows.end; i++)
        costs[i - rows.begin] = cost_of(p, i) / p->sizes.cost;
    select_rows(rows, costs, &weighted);
    add_rows(&p->X, &weighted, worker->scratch);
}

static void products_task(const void *context, const Worker *worker, Range rows) {
    const Centring *c = context;
    const Problem *p = c->solve->problem;
    const Rows X = with_bias(p->X, 0);
    multiply_rows(&X, rows, c->mean, c->products + rows.begin, NULL, NULL);
    for (int64_t i = rows.begin; i < rows.end; i++)
        *(double *)worker->sums += cost_of(p, i) * centred_norm(c, i);
}

/* The more rows a class has, the sooner its intercept settles, and the more their steps shake it.
 */
static void set_ease(Centring *c, double mean_norm, const BlockTuning *tuning) {
    const Problem *p = c->solve->problem;
    double mean_cost = p->sizes.cost / p->n_movable;
    double curvature = mean_norm + (p->loss.smooth ? 1 : tuning->corner_softness) / mean_cost;
    clear(c->ease, p->n_outputs);
    for (int64_t i = 0; i < p->n_rows; i++) c->ease[label_of(p, i)] += cost_of(p, i) / mean_cost;
    for (int64_t k = 0; k < p->n_outputs; k++) {
        c->ease[k] = curvature * at_most(tuning->ease_rows / c->ease[k], tuning->most_ease);
        c->most_ease = at_least(c->most_ease, c->ease[k]);
    }
}

Centring start_centring(const Solve *s, Arena *arena, const BlockTuning *tuning) {
    const Problem *p = s->problem;
    const int64_t d = p->X.n_features, K = p->n_outputs;
    Centring c = {.solve = s,
                  .mean = reserve(arena, d, sizeof(double)),
                  .products = reserve(arena, p->n_rows, sizeof(double)),
                  .ease = reserve(arena, K, sizeof(double)),
                  .changes = reserve(arena, K, sizeof(double)),
                  .balance = reserve(arena, K, sizeof(double))};
    if (failed(s)) return c;
    /* Any row will do for the mean, so a sample's is scaled by its bias feature. */
    int64_t stride = count_of((double)p->n_rows / tuning->mean_rows);
    const double *sum = sum_short_vectors(s->workers, d + 1, stride, mean_task, &c);
    for (int64_t j = 0; j < d; j++) c.mean[j] = sum[d] > 0 ? sum[j] / sum[d] * p->X.bias : 0;
    c.squared_mean = p->X.vector->dot(c.mean, c.mean, d);
    double norms;
    over_rows(s->workers, products_task, &c);
    take_sums(s->workers, &norms);
    set_ease(&c, norms / p->sizes.cost, tuning);
    clear(c.changes, K);
    clear(c.balance, K);
    return c;
}

double centred_norm(const Centring *c, int64_t i) {
    const Problem *p = c->solve->problem;
    double q = p->q[i] - p->X.bias * p->X.bias - 2 * c->products[i] + c->squared_mean;
    return at_least(q, 0x1p-44 * p->q[i]) + c->most_ease; /* the rest may all be rounding */
}

static double *intercepts_of(const Centring *c) {
    return c->solve->iterate.w + n_penalised(c->solve->problem);
}

void complete_margins(const Centring *c, int64_t i, double *z) {
    const Problem *p = c->solve->problem;
    p->X.vector->add(-c->products[i], c->changes, z, p->n_outputs);
}

void note_change(const Centring *c, int64_t i, const double *change) {
    const Problem *p = c->solve->problem;
    double *restrict intercepts = intercepts_of(c), *restrict changes = c->changes;
    double shift = c->products[i] - c->squared_mean, unit = 1 / p->X.bias;
    for (int64_t k = 0; k < p->n_outputs; k++) {
        intercepts[k] += unit * (c->ease[k] - shift) * change[k];
        changes[k] += change[k];
    }
}

typedef struct {
    const Centring *centring;
    double share, *w;
} Completion;

static void missing_task(const void *context, const Worker *worker, Range features) {
    (void)worker;
    const Completion *job = context;
    const Centring *c = job->centring;
    const Problem *p = c->solve->problem;
    for (int64_t j = features.begin; j < features.end; j++)
        if (c->mean[j] != 0)
            p->X.vector->add(-job->share * c->mean[j], c->changes, job->w + j * p->n_outputs,
                             p->n_outputs);
}

void add_missing_part(const Centring *c, double share, double *w) {
    over_slices(c->solve->workers, c->solve->problem->X.n_features, missing_task,
                &(Completion){c, share, w});
}

void move_intercepts(const Centring *c, double pace) {
    const Problem *p = c->solve->problem;
    for (int64_t k = 0; k < p->n_outputs; k++)
        intercepts_of(c)[k] += pace * c->ease[k] * c->balance[k] / p->X.bias;
}

void complete_weights(const Centring *c) {
    const Problem *p = c->solve->problem;
    add_missing_part(c, 1, c->solve->iterate.w);
    p->X.vector->add(1, c->changes, c->balance, p->n_outputs);
    clear(c->changes, p->n_outputs);
}
