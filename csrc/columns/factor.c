/* Squared error has one Hessian, I + 2C X'SX for the sample weights S, whatever y is. With fewer
 * rows than features the dual's is factored instead. For a free intercept X is centred before it is
 * squared, so that a large mean is harmless.
 *
 * A step is solved for in w or in alpha, and the other follows it. Were alpha the response to fresh
 * margins, X' would magnify their rounding. So further steps take the gap down to the rounding of
 * w and alpha themselves. */
#include "group.h"
#include "linalg/algebra.h"
#include "linalg/normal.h"
#include "model/start.h"
#include "model/stationary.h"

static const char *const NAME = "shared-cholesky";

typedef struct {
    const Group *group;
    Normal normal; /* of X without a free intercept's feature */
    double *roots; /* of the sample weights, if it is by rows */
    double C;      /* the factor's */
} Hessian;

static void mean_task(const void *context, const Worker *worker, Range rows) {
    const Hessian *h = context;
    const Problem *p = h->group->problem;
    double shares[MOST_BLOCK_ROWS];
    Selection weighted;
    for (int64_t i = rows.begin; i < rows.end; i++)
        shares[i - rows.begin] = cost_of(p, i) / p->sizes.cost;
    select_rows(rows, shares, &weighted);
    add_rows(&h->normal.X, &weighted, worker->scratch);
}

static bool form_hessian(Hessian *h, Group *g, double spare_bytes) {
    const Problem *p = g->problem;
    const Rows X = p->has_free_intercept ? with_bias(p->X, 0) : p->X;
    bool by_rows = factors_rows(&X);
    double *mean = p->has_free_intercept ? reserve(&g->arena, X.n_features, sizeof *mean) : NULL;
    *h = (Hessian){g, reserve_normal(g->workers, &g->arena, X, mean, by_rows, spare_bytes),
                   .roots = by_rows ? reserve(&g->arena, X.n_rows, sizeof(double)) : NULL};
    if (g->arena.failure->error) return false;
    if (mean) set_vector(g->workers, mean, sum_vectors(g->workers, 1, mean_task, h), X.n_features);
    for (int64_t i = 0; by_rows && i < X.n_rows; i++) h->roots[i] = sqrt(cost_of(p, i) / p->C);
    if (by_rows)
        sum_over_features(&h->normal);
    else
        sum_over_rows(&h->normal, p->sample_weight, 0);
    return !g->arena.failure->error;
}

typedef struct {
    const Square *factor;
    double *const *vectors;
    int count;
} Division;

static void divide_task(const void *context, const Worker *worker) {
    const Division *job = context;
    Range own = part_of(job->count, worker->rank, count_workers(worker->workers));
    solve_each_with_factor(job->factor, job->vectors + own.begin, length_of(own));
}

/* A vector for each column. Neighbours with the same C share a factor. */
static void divide_by_hessian(Hessian *h, double *const vectors[]) {
    const Group *g = h->group;
    for (int first = 0, end = 0; first < g->count; first = end) {
        double C = g->columns[first].solve->problem->C;
        while (end < g->count && g->columns[end].solve->problem->C == C) end++;
        if (h->C != C) factor_normal(&h->normal, 2 * (h->C = C), h->roots, (Ridge){1, 1});
        on_workers(g->workers, divide_task,
                   &(Division){&h->normal.factor, vectors + first, end - first});
    }
}

/* Takes the step that is in the column's w-bar, and keeps the margins' mean where it was. */
static void step_weights(const Hessian *h, const Column *column) {
    const Problem *p = column->solve->problem;
    const int64_t last = p->X.n_features;
    double *step = column->w_bar;
    if (p->has_free_intercept)
        step[last] = -p->X.vector->dot(h->normal.mean, step, last) / p->X.bias;
    p->X.vector->add(1, step, column->solve->iterate.w, p->n_weights);
    spend_epochs(column->solve, 1);
}

/* Makes these duals add up to 0 by a move of a free intercept's margins, which it returns. */
static double level(const Problem *problem, double *alpha) {
    const Problem p = *problem;
    double sum = 0;
    if (!p.has_free_intercept) return 0;
    for (int64_t i = 0; i < p.n_rows; i++) sum += alpha[i];
    double share = sum / p.sizes.cost;
    for (int64_t i = 0; i < p.n_rows; i++) alpha[i] -= cost_of(&p, i) * share;
    return share / 2;
}

static void level_intercept(const Solve *s, double *alpha) {
    const Problem *p = s->problem;
    if (p->has_free_intercept) s->iterate.w[p->X.n_features] += level(p, alpha) / p->X.bias;
}

static void level_task(const void *group, const Worker *worker) {
    const Group *g = group;
    for (int k = worker->rank; k < g->count; k += count_workers(g->workers))
        level_intercept(g->columns[k].solve, g->columns[k].solve->iterate.alpha);
}

/* Moves alpha as the margins move by z. */
static void follow_task(const Group *g, int k, const Worker *worker, Range rows, double *z) {
    (void)worker;
    const Solve *s = g->columns[k].solve;
    for (int64_t i = rows.begin; i < rows.end; i++)
        s->iterate.alpha[i] -= 2 * cost_of(s->problem, i) * z[i - rows.begin];
}

/* alpha must be the response to the margins, and w-bar be known. The steps take its place. */
static void step_weights_alone(Hessian *h, double *steps[]) {
    const Group *g = h->group;
    for (int k = 0; k < g->count; k++) {
        steps[k] = g->columns[k].w_bar;
        best_vector_code()->add(-1, g->columns[k].solve->iterate.w, steps[k], h->normal.sum.order);
    }
    divide_by_hessian(h, steps);
    for (int k = 0; k < g->count; k++) step_weights(h, &g->columns[k]);
}

static void step_by_features(Hessian *h) {
    double *steps[MOST_COLUMNS];
    step_weights_alone(h, steps);
    multiply_group(h->group, (const double *const *)steps, follow_task);
    on_workers(h->group->workers, level_task, h->group);
}

static void take_products(const Group *g, int k, const Worker *worker, Range rows, double *z) {
    (void)worker;
    copy(z, g->columns[k].products + rows.begin, length_of(rows));
}

/* w must be w-bar, and the products be known. They give way to alpha's step. */
static void step_by_rows(Hessian *h) {
    const Group *g = h->group;
    const int64_t n = g->problem->n_rows;
    double *steps[MOST_COLUMNS];
    for (int k = 0; k < g->count; k++) {
        const Solve *s = g->columns[k].solve;
        double *miss = steps[k] = g->columns[k].products;
        for (int64_t i = 0; i < n; i++)
            miss[i] =
                2 * cost_of(s->problem, i) * (s->problem->y[i] - miss[i]) - s->iterate.alpha[i];
        level_intercept(s, miss);
        for (int64_t i = 0; i < n; i++) miss[i] = h->roots[i] > 0 ? miss[i] / h->roots[i] : 0;
    }
    divide_by_hessian(h, steps);
    for (int k = 0; k < g->count; k++) {
        for (int64_t i = 0; i < n; i++) steps[k][i] *= h->roots[i];
        level(g->columns[k].solve->problem, steps[k]);
        best_vector_code()->add(1, steps[k], g->columns[k].solve->iterate.alpha, n);
    }
    sum_group(g, take_products);
    for (int k = 0; k < g->count; k++) step_weights(h, &g->columns[k]);
}

typedef struct {
    const Group *group;
    bool moves_intercept;
} Response;

static void respond_task(const void *context, const Worker *worker) {
    const Response *job = context;
    const Group *g = job->group;
    for (int k = worker->rank; k < g->count; k += count_workers(g->workers)) {
        const Solve *s = g->columns[k].solve;
        const Problem p = *s->problem;
        double *alpha = s->iterate.alpha, *products = g->columns[k].products;
        for (int64_t i = 0; i < p.n_rows; i++)
            alpha[i] = 2 * cost_of(&p, i) * (p.y[i] - products[i]);
        if (job->moves_intercept)
            level_intercept(s, alpha);
        else
            level(&p, alpha);
    }
}

static void take_alpha(const Group *g, int k, const Worker *worker, Range rows, double *z) {
    (void)worker;
    copy(z, g->columns[k].solve->iterate.alpha + rows.begin, length_of(rows));
}

/* The first step is all of w, so the certificate's own products serve alpha too. */
static void start_by_features(Hessian *h, Group *g) {
    double *steps[MOST_COLUMNS];
    on_workers(g->workers, respond_task, &(Response){g, true});
    sum_group(g, take_alpha);
    step_weights_alone(h, steps);
    find_products(g);
    on_workers(g->workers, respond_task, &(Response){g, false});
    certify_products(g);
}

/* Unless rounding is at fault for slow progress, the factor is, and another method may do better.
 */
static bool is_refining(const void *unused, const Group *g, const Column *column) {
    (void)unused, (void)g;
    const double noisy_steps = 6; /* more only stir the rounding errors */
    const Solve *s = column->solve;
    const Certificate c = column->certificate;
    const passcode_progress older = column->older;
    if (older.epochs == 0 || c.primal - c.dual < (older.primal - older.dual) / 2) return true;
    if (!is_noise(c) || epochs_spent(s) < noisy_steps) return is_noise(c);
    /* If the penalty may be lost in rounding, the methods for one problem can say more. */
    if (!has_faint_penalty(s->problem, c.primal)) end_as(s, PASSCODE_ROUNDING);
    return false;
}

void solve_by_factor(Group *g, double spare_bytes) {
    Hessian h;
    judge_group(g, NAME, (Reviewer){0});
    if (g->count == 0 || !form_hessian(&h, g, spare_bytes)) return;
    start_group_cold(g);
    for (bool is_first = true; g->count > 0; is_first = false) {
        if (is_first && !h.normal.by_rows)
            start_by_features(&h, g);
        else {
            (h.normal.by_rows ? step_by_rows : step_by_features)(&h);
            certify_group(g);
        }
        judge_group(g, NAME, (Reviewer){is_refining, NULL});
    }
}
