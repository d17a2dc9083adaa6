#include "passes.h"

#include "algebra.h"

enum { PRODUCT = N_CERTIFICATE_SUMS, N_CURVED };

static void margins_task(Solver *s, Worker *worker, Range rows, void *newton) {
    (void)worker;
    find_margins(s, rows, owned(s->w), ((Newton *)newton)->margins + rows.begin);
}

void compute_margins(Newton *newton) {
    over_sample(newton->solver, newton->stride, margins_task, newton);
    newton->solver->epochs += 0.5 / (double)newton->stride;
}

/* Fills in the block's alpha and curvature for its margins. */
static void respond(const Newton *newton, Range rows, Block *block) {
    const Solver *s = newton->solver;
    describe_rows(s, rows, block);
    if (newton->centres) copy(block->alpha, newton->centres + rows.begin, block->count);
    s->X.vector->respond(s->loss, newton->rounding, block);
}

static void evaluate_task(Solver *s, Worker *worker, Range rows, void *context) {
    Newton *newton = context;
    const VectorCode *vector = s->X.vector;
    Block block;
    margins_task(s, worker, rows, newton);
    copy(block.z, newton->margins + rows.begin, rows.end - rows.begin);
    respond(newton, rows, &block);
    copy(s->alpha + rows.begin, block.alpha, block.count);
    add_implied_weights(s, worker, rows);

    double loss = vector->total_loss(s->loss, &block);
    double product = vector->dot(block.alpha, block.z, block.count);
    int curved = 0;
    for (int k = 0; k < block.count; k++) curved += block.curvature[k] > 0;
    worker->sums[SUM_OF_LOSSES] += loss;
    /* An exact response meets Fenchel's inequality, which saves two logarithms a row. */
    worker->sums[SUM_OF_CONJUGATES] +=
        s->loss.logistic ? -loss - product : vector->total_conjugate(s->loss, &block);
    worker->sums[PRODUCT] += product;
    worker->sums[N_CURVED] += curved;
}

void evaluate(Newton *newton) {
    Solver *s = newton->solver;
    double stride = (double)newton->stride;
    clear_scratch(s);
    over_sample(s, newton->stride, evaluate_task, newton);
    s->epochs += 1 / stride;
    Sums sums = sum_up(s, owned(s->w), add_up_scratch(s));
    sums.losses *= stride;
    newton->certificate = certificate_of(sums);
    newton->mismatch = sums.losses + stride * (sums.conjugates + take_sum(s, PRODUCT));
    newton->n_curved = take_sum(s, N_CURVED);
    combine(s, newton->gradient, 1, s->w, -stride, s->workers[0].scratch);
}

typedef struct {
    Newton *newton;
    double t, *vector;
} Job;

enum { FIRST, SECOND };

static void derivatives_task(Solver *s, Worker *worker, Range rows, void *context) {
    const Job *job = context;
    const double *from = job->newton->old_margins + rows.begin;
    const double *to = job->newton->margins + rows.begin;
    Block block;
    double move[MOST_BLOCK_ROWS], t = job->t;
    for (int64_t k = 0; k < rows.end - rows.begin; k++) {
        move[k] = to[k] - from[k];
        block.z[k] = from[k] + t * move[k];
    }
    respond(job->newton, rows, &block);
    for (int k = 0; k < block.count; k++) block.curvature[k] *= move[k];
    worker->sums[FIRST] -= s->X.vector->dot(block.alpha, move, block.count);
    worker->sums[SECOND] += s->X.vector->dot(block.curvature, move, block.count);
}

Derivatives loss_derivatives(Newton *newton, double t) {
    Solver *s = newton->solver;
    over_sample(s, newton->stride, derivatives_task, &(Job){.newton = newton, .t = t});
    return (Derivatives){(double)newton->stride * take_sum(s, FIRST),
                         (double)newton->stride * take_sum(s, SECOND)};
}

INLINE void add_curvature(Storage storage, const Solver *s, Range rows, const Job *job,
                          double *sum) {
    const Rows X = s->X;
    Curved curved = curved_rows(job->newton, rows, job->newton->stride);
    for (int k = 0; k < curved.count; k++) {
        if (k + 4 < curved.count && 2 * curved.count < rows.end - rows.begin)
            prefetch_row(storage, &X, row_at(storage, &X, curved.rows[k + 4]));
        Row row = row_at(storage, &X, curved.rows[k]);
        if (job->vector) {
            double margin = row_dot(storage, OWNED, &X, row, owned(job->vector));
            row_add(storage, OWNED, &X, row, curved.weights[k] * margin, owned(sum));
        } else
            row_add_squares(storage, &X, row, curved.weights[k], sum);
    }
}

static void curvature_task(Solver *s, Worker *worker, Range rows, void *job) {
    WITH_STORAGE(s->X.storage, add_curvature, s, rows, job, worker->scratch);
}

double *apply_curvature(Newton *newton, double *vector) {
    Solver *s = newton->solver;
    clear_scratch(s);
    over_sample(s, newton->stride, curvature_task, &(Job){.newton = newton, .vector = vector});
    s->epochs += at_least(newton->n_curved / (double)s->n, LEAST_EPOCHS);
    return add_up_scratch(s);
}

Curved curved_rows(const Newton *newton, Range rows, int64_t stride) {
    const Solver *s = newton->solver;
    Curved curved;
    int count = 0;
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double curvature = loss_curvature(s->loss, s->alpha[i], cost_of(s, i), newton->rounding);
        curved.rows[count] = i;
        curved.weights[count] = (double)stride * curvature;
        count += curvature > 0;
    }
    curved.count = count;
    return curved;
}
