#include "monitor.h"

#include "class_intercepts.h"
#include "intercept.h"
#include "linalg/algebra.h"
#include "one_class.h"
#include "runtime/platform.h"
#include "sharp.h"

/* As passcode.h promises. */
static const double POLL_SECONDS = 0.1;

/* A gap that has grown by this factor is not coming back. */
static const double EXPLOSION = 1e30;

Monitor new_monitor(const passcode_settings *settings, Endings endings, Arena *arena) {
    double now = clock_seconds();
    return (Monitor){.settings = settings,
                     .endings = endings,
                     .arena = arena,
                     .began = now,
                     .next_poll = now + POLL_SECONDS,
                     .best = NO_BEST,
                     .record = {INFINITY, -INFINITY, 0}};
}

static bool call_back(const Monitor *monitor, const passcode_progress *progress) {
    const passcode_settings *settings = monitor->settings;
    if (!settings->callback || monitor->stop_asked) return false;
    pin_leader(monitor->workers, false);
    bool stop = settings->callback(&(passcode_event){settings->user, progress});
    pin_leader(monitor->workers, true);
    return stop;
}

static void poll_if_due(void *context) {
    Monitor *monitor = context;
    if (!monitor->settings->callback || clock_seconds() <= monitor->next_poll) return;
    if (call_back(monitor, NULL))
        fail(monitor->arena->failure, PASSCODE_INTERRUPTED, "interrupted");
    monitor->next_poll = clock_seconds() + POLL_SECONDS;
}

Lookout lookout_of(Monitor *monitor) { return (Lookout){poll_if_due, monitor}; }
void watch_workers(Monitor *monitor, Workers *workers) { monitor->workers = workers; }

void spend_epochs(const Solve *s, double epochs) { s->monitor->epochs += epochs; }
void count_safeguard(const Solve *s) { s->monitor->safeguarded++; }

void renew_patience(const Solve *s) {
    s->monitor->record = (Record){INFINITY, -INFINITY, epochs_spent(s)};
}

static Record record_after(const Solve *s, Certificate c) {
    Record old = s->monitor->record;
    bool improves = c.primal < old.primal || c.dual > old.dual;
    return (Record){fmin(old.primal, c.primal), fmax(old.dual, c.dual),
                    improves ? epochs_spent(s) : old.epochs};
}

bool has_stalled(const Solve *s, Certificate c) {
    const double least_epochs = 10, least_share = 0.25;
    double idle = epochs_spent(s) - record_after(s, c).epochs;
    return is_noise(c) && idle >= at_least(least_share * epochs_spent(s), least_epochs);
}

void end_stage(const Solve *s, const char *method) {
    Monitor *monitor = s->monitor;
    passcode_stage stage = {method, monitor->epochs,
                            monitor->finished ? monitor->reported.seconds
                                              : clock_seconds() - monitor->began};
    for (int k = 0; k < monitor->n_stages; k++) {
        stage.epochs -= monitor->trace[k].epochs;
        stage.seconds -= monitor->trace[k].seconds;
    }
    if (monitor->n_stages < PASSCODE_MAX_STAGES) monitor->trace[monitor->n_stages++] = stage;
    renew_patience(s);
}

double deadline_of(const Solve *s) {
    double allowed = s->monitor->settings->max_seconds;
    return allowed > 0 ? s->monitor->began + allowed : INFINITY;
}

static bool out_of_time(const Solve *s) {
    return deadline_of(s) < INFINITY && clock_seconds() >= deadline_of(s);
}

bool out_of_budget(const Solve *s, double epochs) {
    return epochs_spent(s) + epochs > s->monitor->settings->max_epochs || out_of_time(s);
}

double digits_wanted(const Solve *s) { return -log10(clip(tolerance(s), 1e-15, 0.01)); }

double epochs_to_go(const Solve *s, passcode_progress before, double gap) {
    double rate = log10(before.gap / gap) / (epochs_spent(s) - before.epochs);
    return rate > 0 ? (log10(gap) + digits_wanted(s)) / rate : INFINITY;
}

/* primal - dual = F + drift^2 / 2, where F is the gap of the problem that lost writes define.
 * Further epochs only lower F, so they go on while that could still bring the gap within tol. */
static bool has_solved_perturbed_problem(const Solve *s, Certificate c) {
    const double last_share = 0.01;
    double allowed = tolerance(s) * c.primal, lost = c.drift * c.drift / 2;
    return c.primal - c.dual - lost <= (lost > allowed ? allowed : last_share * allowed);
}

static bool has_diverged(const Monitor *monitor, Certificate c) {
    double most = EXPLOSION * (monitor->first.primal + fabs(monitor->first.dual));
    return !is_finite(c) || (monitor->endings.growth && c.primal - c.dual > most);
}

static void report(const Solve *s, Certificate c) {
    const Problem *p = s->problem;
    c = amend(p, c);
    if (c.floor > c.high)
        fail(s->failure, PASSCODE_INTERNAL_ERROR,
             "internal error: a dual of at least %.17g with a primal of at most %.17g", c.floor,
             c.high);
    if (failed(s)) return;
    Monitor *monitor = s->monitor;
    /* Where the optimum is not negative, rounding need not take the dual below zero. */
    double dual = p->loss.one_class ? c.floor : fmax(c.floor, fmin(0, c.dual));
    monitor->proof = c;
    monitor->reported = (passcode_progress){monitor->epochs, clock_seconds() - monitor->began,
                                            c.primal, dual, c.gap};
    scale_intercepts(p, s->iterate.w, p->X.bias); /* the callback may save the weights */
    monitor->stop_asked |= call_back(monitor, &monitor->reported);
    scale_intercepts(p, s->iterate.w, 1 / p->X.bias);
}

/* Whether only the allowance for rounding keeps these weights from being the best so far. */
static bool may_be_best(const Monitor *monitor, Certificate c) {
    const double notable = 1e-4;
    double margin = notable * fabs(c.primal);
    return c.high > c.primal + margin && c.primal + margin < monitor->best.high;
}

void judge(const Solve *s, Certificate c, double next_epochs) {
    if (failed(s)) return;
    Monitor *monitor = s->monitor;
    double tol = tolerance(s), epochs = monitor->epochs;
    report(s, hides(c, tol) || may_be_best(monitor, c) ? polish(s, c, tol) : c);
    monitor->last =
        (passcode_progress){epochs, monitor->reported.seconds, c.primal, c.dual, apparent_gap(c)};
    if (epochs == 0) monitor->first = monitor->last;
    bool converged = monitor->proof.gap <= tol;
    if (!converged) keep_if_better(&monitor->best, s, monitor->arena, monitor->proof);
    monitor->record = record_after(s, c);
    monitor->finished = true;
    if (converged)
        monitor->status = PASSCODE_CONVERGED;
    else if (has_diverged(monitor, c))
        monitor->status = PASSCODE_DIVERGED;
    else if (monitor->endings.perturbed && !is_noise(c) && has_solved_perturbed_problem(s, c))
        monitor->status = PASSCODE_PERTURBED;
    else if (monitor->stop_asked)
        monitor->status = PASSCODE_STOPPED;
    else if (has_stalled(s, c))
        monitor->status = PASSCODE_ROUNDING;
    else if (out_of_budget(s, next_epochs))
        monitor->status = out_of_time(s) ? PASSCODE_MAX_SECONDS : PASSCODE_MAX_EPOCHS;
    else
        monitor->finished = false;
}

void end_as(const Solve *s, passcode_status status) {
    Monitor *monitor = s->monitor;
    if (monitor->finished && monitor->status == PASSCODE_CONVERGED) return;
    monitor->finished = true;
    monitor->status = status;
}

bool report_uncertified(const Solve *s, double paused) {
    Monitor *monitor = s->monitor;
    monitor->reported =
        (passcode_progress){monitor->epochs, paused - monitor->began, NAN, NAN, NAN};
    bool stop = failed(s) || call_back(monitor, &monitor->reported);
    monitor->began += clock_seconds() - paused;
    return stop;
}

void restore_best_alpha(const Solve *s, double dual) { recall_alpha(&s->monitor->best, s, dual); }

/* Whether the sharp stage or a nudge could do much for a final answer. */
static bool needs_polish(Certificate c, double tol) {
    const double blurred = 0.99; /* the allowance for rounding is over 1% of the gap */
    return !c.is_sharp && c.gap > tol &&
           (hides(c, fmax(tol, blurred * at_most(c.gap, 1))) || is_noise(c));
}

static void fall_back_on_best(const Solve *s) {
    Monitor *monitor = s->monitor;
    bool recalled = recall_w(&monitor->best, s, monitor->proof.high);
    recalled |= recall_alpha(&monitor->best, s, monitor->last.dual);
    Certificate c = recalled ? certify(s, s->iterate.w, NULL, NULL) : monitor->proof;
    c.w = s->iterate.w;
    bool polishes = needs_polish(c, tolerance(s));
    if (!recalled && !polishes) return;
    double before = monitor->reported.seconds;
    report(s, polishes ? polish(s, c, tolerance(s)) : c);
    if (monitor->n_stages > 0)
        monitor->trace[monitor->n_stages - 1].seconds += monitor->reported.seconds - before;
    if (monitor->proof.gap <= tolerance(s)) monitor->status = PASSCODE_CONVERGED;
}

/* Wild's own w is the one that its theorem is about. Without a penalty the weights may be so long
 * that their primal's bound says little, and no step raises the primal. */
static bool is_as_asked(const Solve *s) {
    passcode_status status = s->monitor->status;
    return status == PASSCODE_CONVERGED || status == PASSCODE_PERTURBED ||
           status == PASSCODE_STATIONARY || status == PASSCODE_SEPARABLE ||
           (is_absent(s->problem->penalty) && status != PASSCODE_DIVERGED);
}

static void theta_task(const void *solve, const Worker *worker, Range rows) {
    (void)worker;
    const Solve *s = solve;
    double *alpha = s->iterate.alpha + rows.begin * s->problem->n_outputs;
    scale_alpha(s->problem, rows, alpha, s->monitor->proof.theta, alpha);
}

void settle_answer(const Solve *s) {
    const Monitor *monitor = s->monitor;
    if (!failed(s) && !is_as_asked(s)) fall_back_on_best(s);
    if (failed(s)) return;
    const Problem *p = s->problem;
    double *w = s->iterate.w, nudge = monitor->proof.nudge;
    if (nudge != 0) combine(s->workers, w, 1 + nudge, w, 0, w);
    scale_intercepts(p, w, p->X.bias);
    if (p->loss.multiclass && p->has_free_intercept)
        centre_intercepts(w + n_penalised(p), p->n_outputs);
    if (p->loss.one_class) w[p->X.n_features] += monitor->proof.rise;
    set_vector(s->workers, s->iterate.alpha, s->certified_alpha, n_duals(p));
    if (monitor->proof.theta != 1) over_rows(s->workers, theta_task, s);
}
