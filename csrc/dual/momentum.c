#include "momentum.h"

#include "linalg/algebra.h"
#include "linalg/products.h"

/* A push writes a row without reading the weights. */
static const double PUSH_EPOCHS = 0.5;

void start_momentum(Momentum *momentum, Arena *arena) {
    const Solve *s = momentum->active->solve;
    const int64_t n = s->problem->n_rows;
    momentum->pushes = reserve(arena, n, sizeof(double));
    if (!failed(s)) momentum->origins = reserve(arena, n, sizeof(double));
    if (failed(s)) return;
    set_vector(s->workers, momentum->pushes, NULL, n);
    set_vector(s->workers, momentum->origins, s->iterate.alpha, n);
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
    double sum = 0;
    for (const uint32_t *i = part.rows; i < part.rows + part.n_rows; i++) {
        double step = alpha[*i] - m.origins[*i] - m.pushes[*i];
        sum += push->metric.q[*i] * step * m.pushes[*i];
    }
    *(double *)worker->sums = sum;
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
    const Solve *s = momentum->active->solve;
    const Problem *p = s->problem;
    const MomentumTuning *tuning = momentum->tuning;
    const double epochs = next_sweep_epochs(momentum->active);
    if (out_of_budget(s, (1 + PUSH_EPOCHS) * epochs)) return;
    Push push = {momentum, metric, s->iterate.w, leader_of(s->workers)->sums};
    double agreement, n_moved;
    on_workers(s->workers, agreement_task, &push);
    take_sums(s->workers, &agreement);
    momentum->streak = agreement >= 0 ? momentum->streak + 1 : tuning->kept * momentum->streak;
    if (epochs * p->X.n_values < tuning->values_per_weight * (double)p->n_weights)
        update_in_turns(momentum->active, update_pushed, &push);
    else {
        on_workers(s->workers, push_task, &push);
        add_others_scratch(s->workers, push.w, p->n_weights);
    }
    take_sums(s->workers, &n_moved);
    spend_epochs(s, PUSH_EPOCHS * n_moved / at_least(p->n_movable, 1));
}
