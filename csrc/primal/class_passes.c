#include "class_passes.h"

#include "linalg/panels.h"
#include "model/classes.h"

/* One worker's. */
typedef struct {
    double *panel, *row, *step;
} Work;

int64_t class_work_length(const Problem *p) {
    const int64_t line = CACHE_LINE / sizeof(double);
    return ((PANEL_BLOCK + 1 + STEP_VECTORS) * p->n_outputs / line + 1) * line;
}

static Work work_of(const Newton *newton, const Worker *worker) {
    const Problem *p = newton->solve->problem;
    double *panel = newton->work + worker->rank * class_work_length(p);
    return (Work){panel, panel + PANEL_BLOCK * p->n_outputs,
                  panel + (PANEL_BLOCK + 1) * p->n_outputs};
}

/* alpha may be z. Returns the losses of softmax, which come with it. */
static double respond_to(const Newton *newton, Work work, Range rows, const double *z,
                         double *alpha) {
    const Problem *p = newton->solve->problem;
    const int64_t K = p->n_outputs;
    if (p->loss.smooth) return class_losses(p, rows, z, alpha);
    for (int64_t i = rows.begin; i < rows.end; i++, z += K, alpha += K) {
        double C = cost_of(p, i);
        clear(work.row, K);
        if (C > 0)
            step_classes(p, i, newton->centres + i * K, z, newton->smoothing / C, work.row,
                         work.step);
        copy(alpha, work.row, K);
    }
    return 0;
}

void evaluate_classes(const Newton *newton, const Worker *worker, Range rows, Evaluation *sums) {
    const Problem *p = newton->solve->problem;
    const int64_t K = p->n_outputs;
    const double stride = (double)newton->stride;
    Work work = work_of(newton, worker);
    for (Range panel = {0}; next_panel(rows, &panel);) {
        const double *z = newton->margins + panel.begin * K;
        double *alpha = newton->solve->iterate.alpha + panel.begin * K;
        double losses = respond_to(newton, work, panel, z, alpha);
        add_to_panel(&p->X, panel, alpha, K, worker->scratch);
        for (int64_t r = 0; r < length_of(panel); r++)
            sums->n_curved += alpha[r * K + label_of(p, panel.begin + r)] > 0;
        if (p->loss.smooth) {
            sums->rows = (RowSums){.losses = sums->rows.losses + stride * losses};
            continue;
        }
        copy(work.panel, z, length_of(panel) * K);
        add_class_sums(p, panel, work.panel, alpha, stride, &sums->rows);
    }
}

/* Multiplies u by the Hessian of row i's loss, and returns its product with what it was. */
static double bend(const Newton *newton, int64_t i, const double *alpha, double *h, double *u) {
    const Problem *p = newton->solve->problem;
    const int64_t K = p->n_outputs;
    double sum = class_curvatures(p, i, alpha, newton->smoothing, h), own = u[label_of(p, i)];
    if (sum == 0) return clear(u, K), 0;
    for (int64_t k = 0; k < K; k++) u[k] -= own; /* or a label that is far ahead would cancel */
    double mean = p->X.vector->dot(h, u, K) / sum;
    for (int64_t k = 0; k < K; k++) u[k] -= mean, h[k] *= u[k];
    double product = p->X.vector->dot(h, u, K);
    copy(u, h, K);
    return product;
}

void add_class_derivatives(const Newton *newton, const Worker *worker, Range rows, double t) {
    const Problem *p = newton->solve->problem;
    const int64_t K = p->n_outputs;
    Work work = work_of(newton, worker);
    Derivatives *sums = worker->sums;
    for (Range panel = {0}; next_panel(rows, &panel);) {
        const double *from = newton->old_margins + panel.begin * K,
                     *to = newton->margins + panel.begin * K;
        for (int64_t k = 0; k < length_of(panel) * K; k++)
            work.panel[k] = from[k] + t * (to[k] - from[k]);
        respond_to(newton, work, panel, work.panel, work.panel);
        for (int64_t r = 0; r < length_of(panel); r++) {
            double *move = work.step, *alpha = work.panel + r * K;
            for (int64_t k = 0; k < K; k++) move[k] = to[r * K + k] - from[r * K + k];
            sums->first -= p->X.vector->dot(alpha, move, K);
            sums->second += bend(newton, panel.begin + r, alpha, work.row, move);
        }
    }
}

void add_class_hessian(const Newton *newton, const Worker *worker, Range rows,
                       const double *vector) {
    const Problem *p = newton->solve->problem;
    const int64_t K = p->n_outputs;
    Work work = work_of(newton, worker);
    for (Range panel = {0}; next_panel(rows, &panel);) {
        multiply_panel(&p->X, panel, vector, K, work.panel);
        for (int64_t k = 0; newton->stride > 1 && k < length_of(panel) * K; k++)
            work.panel[k] *= (double)newton->stride;
        for (int64_t i = panel.begin; i < panel.end; i++)
            bend(newton, i, newton->solve->iterate.alpha + i * K, work.row,
                 work.panel + (i - panel.begin) * K);
        add_to_panel(&p->X, panel, work.panel, K, worker->scratch);
    }
}

void select_mean_curvatures(const Newton *newton, const Worker *worker, Range rows,
                            Selection *curved) {
    const Problem *p = newton->solve->problem;
    const int64_t K = p->n_outputs;
    double *h = work_of(newton, worker).row, means[MOST_BLOCK_ROWS];
    for (int64_t i = rows.begin; i < rows.end; i++) {
        double sum = class_curvatures(p, i, newton->solve->iterate.alpha + i * K, newton->smoothing,
                                      h),
               trace = 0;
        for (int64_t k = 0; sum > 0 && k < K; k++) trace += h[k] * at_least(1 - h[k] / sum, 0);
        means[i - rows.begin] = (double)newton->stride * trace / (double)(K - 1);
    }
    select_rows(rows, means, curved);
}

void spread_diagonal(const Problem *p, double *diagonal) {
    for (int64_t j = p->n_weights / p->n_outputs - 1; j >= 0; j--)
        for (int64_t k = p->n_outputs - 1; k >= 0; k--)
            diagonal[j * p->n_outputs + k] = diagonal[j];
}
