#include "passes.h"

#include "class_passes.h"
#include "linalg/algebra.h"
#include "linalg/panels.h"

Newton new_newton(const Solve *s, Arena *arena, const PrimalTuning *tuning) {
    const Problem *p = s->problem;
    return (Newton){.solve = s,
                    .tuning = tuning,
                    .stride = 1,
                    .smoothing = 1,
                    .margins = reserve(arena, n_duals(p), sizeof(double)),
                    .old_margins = reserve(arena, n_duals(p), sizeof(double)),
                    .work = p->loss.multiclass
                                ? reserve(arena, count_workers(s->workers) * class_work_length(p),
                                          sizeof(double))
                                : NULL,
                    .gradient = reserve(arena, p->n_weights, sizeof(double)),
                    .direction = reserve(arena, p->n_weights, sizeof(double)),
                    .origin = reserve(arena, p->n_weights, sizeof(double))};
}

static void margins_task(const void *context, const Worker *worker, Range rows) {
    (void)worker;
    const Newton *newton = context;
    const Solve *s = newton->solve;
    const Problem *p = s->problem;
    double *z = newton->margins + rows.begin * p->n_outputs;
    if (p->loss.multiclass)
        multiply_panel(&p->X, rows, s->iterate.w, p->n_outputs, z);
    else
        find_margins(p, rows, s->iterate.w, z);
}

void compute_margins(const Newton *newton) {
    over_sample(newton->solve->workers, newton->stride, margins_task, newton);
    spend_epochs(newton->solve, 1 / (double)newton->stride / 2);
}

/* Describes the rows, and finds their alpha and curvature at the margins z. */
static void respond_at(const Newton *newton, Range rows, const double *z, Block *block,
                       double *alpha, double *curvatures) {
    const double *centres = newton->centres ? newton->centres + rows.begin : NULL;
    describe_rows(newton->solve->problem, rows, block);
    respond(block, z, centres, newton->smoothing, alpha);
    find_curvatures(block, alpha, newton->smoothing, curvatures);
}

static void evaluate_task(const void *context, const Worker *worker, Range rows) {
    const Newton *newton = context;
    const Problem *p = newton->solve->problem;
    const double *z = newton->margins + rows.begin;
    double *alpha = newton->solve->iterate.alpha + rows.begin, curvatures[MOST_BLOCK_ROWS];
    Block block;
    margins_task(newton, worker, rows);
    if (p->loss.multiclass) {
        evaluate_classes(newton, worker, rows, worker->sums);
        return;
    }
    respond_at(newton, rows, z, &block, alpha, curvatures);
    add_implied_weights(p, rows, alpha, worker->scratch);

    int curved = 0;
    for (int k = 0; k < block.count; k++) curved += curvatures[k] > 0;
    Evaluation *totals = worker->sums;
    add_row_sums(&block, z, alpha, (double)newton->stride, &totals->rows);
    totals->n_curved += curved;
}

void evaluate(Newton *newton) {
    const Solve *s = newton->solve;
    const Problem *p = s->problem;
    double stride = (double)newton->stride;
    const double *w_bar = sum_vectors(s->workers, newton->stride, evaluate_task, newton);
    Evaluation totals;
    take_sums(s->workers, &totals);
    spend_epochs(s, 1 / stride);
    RowSums rows = totals.rows;
    newton->certificate = certificate_of(s, rows, s->iterate.w, w_bar);
    newton->mismatch = is_softmax(p) ? 0 : rows.losses + rows.conjugates + rows.product;
    newton->n_curved = totals.n_curved;
    combine(s->workers, newton->gradient, s->problem->penalty.l2, s->iterate.w, -stride, w_bar);
    for (int64_t j = n_penalised(p); j < p->n_weights; j++)
        newton->gradient[j] = last_slope(p) - stride * w_bar[j];
}

typedef struct {
    const Newton *newton;
    double t;
    const double *vector;
} Job;

static void derivatives_task(const void *context, const Worker *worker, Range rows) {
    const Job job = *(const Job *)context;
    if (job.newton->solve->problem->loss.multiclass) {
        add_class_derivatives(job.newton, worker, rows, job.t);
        return;
    }
    const double *from = job.newton->old_margins + rows.begin,
                 *to = job.newton->margins + rows.begin;
    double move[MOST_BLOCK_ROWS], z[MOST_BLOCK_ROWS];
    double alpha[MOST_BLOCK_ROWS], curvatures[MOST_BLOCK_ROWS];
    int64_t k = 0;
    do { /* a block is never empty */
        move[k] = to[k] - from[k];
        z[k] = from[k] + job.t * move[k];
    } while (++k < length_of(rows));
    Block block;
    respond_at(job.newton, rows, z, &block, alpha, curvatures);
    for (k = 0; k < block.count; k++) curvatures[k] *= move[k];
    Derivatives *sums = worker->sums;
    sums->first -= best_vector_code()->dot(alpha, move, block.count);
    sums->second += best_vector_code()->dot(curvatures, move, block.count);
}

Derivatives loss_derivatives(const Newton *newton, double t) {
    Workers *workers = newton->solve->workers;
    Derivatives sums;
    over_sample(workers, newton->stride, derivatives_task, &(Job){.newton = newton, .t = t});
    take_sums(workers, &sums);
    return (Derivatives){(double)newton->stride * sums.first, (double)newton->stride * sums.second};
}

/* A row far on the wrong side of the logistic loss pulls hard and has next to no curvature. With
 * this much, it cannot send its own margin far past 0. */
INLINE double wary_curvature(double alpha, double z) { return z < 0 ? alpha / (2 - z) : 0; }

void select_curved_rows(const Newton *newton, Range rows, int64_t stride, Selection *curved) {
    const double *alpha = newton->solve->iterate.alpha + rows.begin;
    const double *z = newton->margins + rows.begin;
    Block block;
    double curvatures[MOST_BLOCK_ROWS];
    describe_rows(newton->solve->problem, rows, &block);
    find_curvatures(&block, alpha, newton->smoothing, curvatures);
    for (int k = 0; newton->is_wary && k < block.count; k++)
        curvatures[k] = at_least(curvatures[k], wary_curvature(alpha[k], z[k]));
    for (int k = 0; k < block.count; k++) curvatures[k] *= (double)stride;
    select_rows(rows, curvatures, curved);
}

void select_curvatures(const Newton *newton, const Worker *worker, Range rows, Selection *curved) {
    if (newton->solve->problem->loss.multiclass)
        select_mean_curvatures(newton, worker, rows, curved);
    else
        select_curved_rows(newton, rows, newton->stride, curved);
}

static void hessian_task(const void *context, const Worker *worker, Range rows) {
    const Job *job = context;
    const Problem *p = job->newton->solve->problem;
    if (job->vector && p->loss.multiclass) {
        add_class_hessian(job->newton, worker, rows, job->vector);
        return;
    }
    Selection curved;
    select_curvatures(job->newton, worker, rows, &curved);
    if (job->vector)
        add_normal_product(&p->X, &curved, job->vector, worker->scratch);
    else
        add_normal_diagonal(&p->X, &curved, worker->scratch);
}

double *apply_hessian(const Newton *newton, const double *vector) {
    const Solve *s = newton->solve;
    spend_epochs(s, at_least(newton->n_curved / (double)s->problem->n_rows, LEAST_EPOCHS));
    bool multiclass = s->problem->loss.multiclass;
    double *result = sum_vectors(s->workers, newton->stride, hessian_task,
                                 &(Job){.newton = newton, .vector = vector});
    if (multiclass && !vector) spread_diagonal(s->problem, result);
    return result;
}
