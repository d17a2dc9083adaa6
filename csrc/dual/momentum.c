#include "momentum.h"

#include "linalg/algebra.h"
#include "linalg/products.h"
#include "model/classes.h"
#include "runtime/platform.h"

/* A push writes a row without reading the weights. */
static const double PUSH_EPOCHS = 0.5;

void consider_momentum(Momentum *momentum, Descent *descent, passcode_progress before) {
    const Solve *s = descent->solve;
    const MomentumTuning *tuning = momentum->tuning;
    const int64_t n = n_duals(s->problem);
    if (finished(s) || has_started(momentum) ||
        epochs_to_go(s, before, s->monitor->last.gap) <= tuning->least_epochs ||
        2 * sizeof(double) * (double)n > tuning->memory_share * available_bytes())
        return;
    momentum->pushes = reserve(&descent->arena, n, sizeof(double));
    if (!failed(s)) momentum->origins = reserve(&descent->arena, n, sizeof(double));
    if (failed(s)) return;
    set_vector(s->workers, momentum->pushes, NULL, n);
    set_vector(s->workers, momentum->origins, s->iterate.alpha, n);
    descent->active.order.group_rows = 1; /* it would magnify the bias of a partly fixed order */
}

typedef struct {
    const Momentum *momentum;
    Metric metric;
    double *w, *n_moved;
} Push;

/* A random order makes noise, which momentum keeps alive. Noise agrees with itself, so the usual
 * test, of the steps against the whole move, would never notice. This one is against the push. */
static void agreement_task(const void *context, const Worker *worker) {
    const Push *push = context;
    const Momentum m = *push->momentum;
    const Part part = m.active->parts[worker->rank];
    const double *alpha = m.active->solve->iterate.alpha;
    const int64_t K = m.active->solve->problem->n_outputs;
    double sum = 0;
    for (const uint32_t *i = part.rows; i < part.rows + part.n_rows; i++)
        for (int64_t k = *i * K; k < *i * K + K; k++)
            sum += push->metric.q[*i] * (alpha[k] - m.origins[k] - m.pushes[k]) * m.pushes[k];
    *(double *)worker->sums = sum;
}

bool ready_push(Momentum *momentum, const double *q) {
    const Solve *s = momentum->active->solve;
    double agreement, epochs = (1 + PUSH_EPOCHS) * next_sweep_epochs(momentum->active);
    if (!has_started(momentum) || out_of_budget(s, epochs)) return false;
    on_workers(s->workers, agreement_task, &(Push){momentum, .metric.q = q});
    take_sums(s->workers, &agreement);
    momentum->streak =
        agreement >= 0 ? momentum->streak + 1 : momentum->tuning->kept * momentum->streak;
    return true;
}

void end_push(const Momentum *momentum, double n_moved) {
    const Solve *s = momentum->active->solve;
    spend_epochs(s, PUSH_EPOCHS * n_moved / at_least(s->problem->n_movable, 1));
}

void push_duals(const Momentum *momentum, int64_t i, double *next) {
    const Solve *s = momentum->active->solve;
    const int64_t K = s->problem->n_outputs;
    const double *alpha = s->iterate.alpha + i * K, share = push_share(momentum);
    double *origins = momentum->origins + i * K, *pushes = momentum->pushes + i * K;
    for (int64_t k = 0; k < K; k++) next[k] = alpha[k] + share * (alpha[k] - origins[k]);
    tidy_duals(s->problem, i, next, 1, next);
    for (int64_t k = 0; k < K; k++) origins[k] = alpha[k], pushes[k] = next[k] - alpha[k];
}

/* It stops at a bound, and at the kink of a loss with a tube. */
INLINE double pushed_alpha(const Problem *p, int64_t i, double alpha, double push) {
    Interval domain = loss_domain(p->loss, cost_of(p, i));
    if (p->loss.epsilon > 0 && alpha * (alpha + push) <= 0) return 0;
    return clip(alpha + push, domain.lower, domain.upper);
}

INLINE void push_rows(Storage storage, Push push, const Part *part, Range span) {
    const Momentum m = *push.momentum;
    const Problem p = *m.active->solve->problem;
    double *alpha = m.active->solve->iterate.alpha, share = push_share(&m);
    Selection moved;
    moved.count = 0;
    for (const uint32_t *i = part->rows + span.begin; i < part->rows + span.end; i++) {
        double next = pushed_alpha(&p, *i, alpha[*i], share * (alpha[*i] - m.origins[*i]));
        m.origins[*i] = alpha[*i];
        m.pushes[*i] = next - alpha[*i];
        alpha[*i] = next;
        moved.rows[moved.count] = *i;
        moved.factors[moved.count] = sign_of(&p, *i) * m.pushes[*i];
        moved.count += m.pushes[*i] != 0;
    }
    for (int k = 0; k < moved.count; k++)
        write_row(storage, OWNED, push.metric, &p.X, selected_row(storage, &p.X, &moved, k, true),
                  moved.factors[k], push.w);
    *push.n_moved += moved.count;
}

static void update_pushed(const void *context, Part *part, Range span) {
    const Push *push = context;
    WITH_STORAGE(push->momentum->active->solve->problem->X.storage, push_rows, *push, part, span);
}

/* The leader writes to w, and each of the others to its scratch. */
static void push_task(const void *context, const Worker *worker) {
    Push own = *(const Push *)context;
    Part *part = &own.momentum->active->parts[worker->rank];
    own.n_moved = worker->sums;
    if (worker->rank > 0) clear(own.w = worker->scratch, extent_of(worker->workers).n_weights);
    update_span(worker, update_pushed, &own, part, (Range){0, part->n_rows});
}

void push_on(Momentum *momentum, Metric metric) {
    if (!ready_push(momentum, metric.q)) return;
    const Solve *s = momentum->active->solve;
    const Problem *p = s->problem;
    Push push = {momentum, metric, s->iterate.w, leader_of(s->workers)->sums};
    double n_moved, values = next_sweep_epochs(momentum->active) * p->X.n_values;
    if (values < momentum->tuning->values_per_weight * (double)p->n_weights)
        update_in_turns(momentum->active, update_pushed, &push);
    else {
        on_workers(s->workers, push_task, &push);
        add_others_scratch(s->workers, push.w, p->n_weights);
    }
    take_sums(s->workers, &n_moved);
    end_push(momentum, n_moved);
}
