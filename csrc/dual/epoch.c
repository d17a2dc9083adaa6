#include "epoch.h"

#include "certificate.h"
#include "damping.h"
#include "replicas.h"
#include "safeguard.h"
#include "stripes.h"
#include "sweep.h"

/* A row is shrunk when its slack exceeds this many typical violations of the last sweep. */
static const double REST_FACTOR = 2;

/* A row within this many typical violations dozes: it sits out the short sweeps that follow. */
static const double DOZE_FACTOR = 0.5;
enum { MOST_REVISITS = 6 };

/* In epochs, the least sweep that is worth a new deal, which looks at all rows. */
static const double LEAST_DEALT = 1.0 / 32;

Plan plan_for(passcode_method method, int n_workers, bool safeguard) {
    Plan plan = {.scheme = SHARED, .curvature = 1, .keep = 1, .spread = 1};
    switch (method) {
    case PASSCODE_LOCK: plan.policy = LOCKED; break;
    case PASSCODE_WILD: plan.policy = WILD; break;
    case PASSCODE_ATOMIC:
        plan.policy = ATOMIC;
        plan.safeguard = safeguard && n_workers > 1;
        break;
    case PASSCODE_COCOA:
        plan.scheme = REPLICAS;
        plan.keep = 1.0 / n_workers;
        break;
    case PASSCODE_COCOA_PLUS:
        plan.scheme = REPLICAS;
        plan.curvature = plan.spread = n_workers;
        break;
    default: plan.scheme = ALONE;
    }
    return plan;
}

static void collect_task(Solver *s, Worker *worker, Range slice, void *context) {
    (void)worker;
    Weights from = *(Weights *)context;
    for (int64_t j = slice.begin; j < slice.end; j++)
        s->w[j] = from.owned ? weight_at(OWNED, from, j) : weight_at(WILD, from, j);
}

void collect_weights(Solver *s, Weights from) {
    if (from.owned != s->w) over_weights(s, collect_task, &from);
}

void imply_weights(Solver *s) { collect_weights(s, owned(compute_w_bar(s))); }

static void publish_task(Solver *s, Worker *worker, Range slice, void *unused) {
    (void)worker, (void)unused;
    for (int64_t j = slice.begin; j < slice.end; j++) atomic_init(&s->shared[j], s->w[j]);
    for (int64_t j = slice.begin; s->locks && j < slice.end; j++) atomic_init(&s->locks[j], false);
}

void publish_weights(Solver *s) {
    s->averaged = false;
    if (s->plan.scheme == SHARED) over_weights(s, publish_task, NULL);
}

bool adopt_plan(Solver *s, Plan plan) {
    bool shares = plan.scheme == SHARED, locks = shares && plan.policy == LOCKED;
    if (shares && !s->shared) s->shared = reserve(s, s->width, sizeof *s->shared);
    if (locks) s->locks = reserve(s, s->width, sizeof *s->locks);
    if (plan.scheme == REPLICAS && plan.adaptive && !s->average)
        s->average = reserve(s, s->width, sizeof *s->average);
    if (plan.scheme == STRIPES && !s->stripes) cut_stripes(s);
    int64_t share = largest_deal(s);
    if (s->lab && s->lab->order_length > share) share = s->lab->order_length;
    for (Worker *worker = s->workers; worker < s->workers + s->n_workers; worker++) {
        if (!worker->rows) worker->rows = reserve(s, share, sizeof *worker->rows);
        if (plan.safeguard) worker->undo = reserve(s, share, sizeof *worker->undo);
        if (locks) worker->held = reserve(s, s->widest_row + 1, sizeof *worker->held);
    }
    if (s->error) return false;
    s->plan = plan;
    s->doze_margin = 0;
    stop_damping(s);
    if (plan.damps) start_damping(s);
    publish_weights(s);
    deal_rows(s, true);
    return !s->error;
}

Weights current_answer(Solver *s) {
    if (s->plan.scheme == SHARED) return (Weights){.shared = s->shared};
    return owned(s->averaged ? s->average : s->w);
}

static void shared_task(Solver *s, Worker *worker, void *unused) {
    (void)unused;
    sweep(s, &s->plan, worker, worker, (Range){0, worker->n_rows}, current_answer(s));
}

/* Plain steps, whatever the plan's were. The owners take short turns: one after another, the order
 * would hardly change between sweeps. */
static void sweep_alone(Solver *s) {
    Plan serial = plan_for(PASSCODE_SERIAL, 1, false);
    serial.adaptive = s->plan.adaptive;
    int64_t turns = s->n_workers == 1 ? 1 : smaller(s->workers->n_rows / 32 + 1, 256);
    for (int64_t turn = 0; turn < turns; turn++)
        for (Worker *owner = s->workers; owner < s->workers + s->n_workers; owner++)
            sweep(s, &serial, s->workers, owner, part_of(owner->n_rows, turn, turns), owned(s->w));
    publish_weights(s);
}

/* Returns the typical violation of the rows that moved, which is infinite for an undone sweep. */
static double sweep_listed_rows(Solver *s) {
    double epochs = next_sweep_epochs(s);
    int rounds = s->plan.scheme != REPLICAS ? 0 : s->plan.adaptive ? count_rounds(s, epochs) : 1;
    bool shared = s->plan.scheme == SHARED && !serial_sweep_is_due(s);
    shuffle_rows(s);
    if (shared)
        on_threads(s, shared_task, NULL);
    else if (s->plan.scheme == STRIPES)
        sweep_stripes(s);
    else if (rounds > 0)
        sweep_replicas(s, rounds);
    else
        sweep_alone(s);
    s->epochs += epochs;
    for (int t = 0; t < s->n_workers; t++) s->workers[t].n_rows = s->workers[t].n_kept;

    double moved = take_sum(s, N_MOVED), violations = take_sum(s, SQUARED_VIOLATIONS);
    double steps = take_sum(s, SQUARED_STEPS), credit = take_sum(s, CREDIT);
    s->squared_steps += steps;
    if (shared && s->plan.safeguard && !keep_or_undo_sweep(s, credit, steps)) return INFINITY;
    return sqrt(violations / at_least(moved, 1));
}

/* At a corner of the loss a few rows settle far more slowly than the rest, so they get extra turns.
 * Where all weights are damped, those turns would go on pulling against old centres. */
static bool revisits(const Solver *s) {
    return s->plan.adaptive && !s->loss.smooth && !s->plan.safeguard && !damps_all(s) &&
           next_sweep_epochs(s) > LEAST_DEALT;
}

static void revisit_restless_rows(Solver *s, double whole_sweep) {
    double least = at_least(whole_sweep / 50, LEAST_EPOCHS);
    for (int k = 0; k < MOST_REVISITS && next_sweep_epochs(s) > least; k++)
        if (!s->error && !out_of_budget(s, next_sweep_epochs(s))) sweep_listed_rows(s);
}

void run_sweep(Solver *s) {
    double epochs = next_sweep_epochs(s);
    if (!revisits(s)) s->doze_margin = 0;
    bool dozes = s->doze_margin > 0;
    recentre(s);
    double violation = sweep_listed_rows(s);
    if (s->settings.shrinking) {
        /* Damped weights keep moving, and would soon wake rows shrunk on a finer margin. */
        s->rest_margin = at_least(REST_FACTOR * violation, measure_lag(s).motion);
        s->doze_margin = DOZE_FACTOR * violation;
    }
    if (dozes) revisit_restless_rows(s, epochs);
    /* This wakes the dozing rows, and brings neighbours back together. */
    if (dozes || (s->plan.adaptive && next_sweep_epochs(s) > LEAST_DEALT)) deal_rows(s, false);
}
