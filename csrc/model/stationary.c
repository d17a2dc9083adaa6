#include "stationary.h"

#include "linalg/algebra.h"
#include "start.h"

/* The share of itself by which a probability may change. Separable data comes down to 1. */
static const double MOST_CHANGE = 0.5;

/* Decrements, as shares of the objective. Along a separating direction each step divides the
 * decrement by about e. So it does for a while if a far outlier holds the weights back. */
static const double NEARLY_FLAT = 1e-4, FLAT = 1e-10;

/* In a row. A second calm step shows that no row which the first took off a loss's curved part was
 * holding the weights back. */
enum { CALM_STEPS = 2, DRIFTING_STEPS = 20, FLAT_STEPS = 3, IDLE_STEPS = 10 };

double loss_size(const Problem *p, double primal) {
    return at_least(primal, 0x1p-20 * p->cold_loss);
}

double small_decrement(const Solve *s, double primal) {
    return at_least(tolerance(s), ROUNDED) * loss_size(s->problem, primal);
}

bool is_all_but_fitted(const Problem *p, double primal) { return primal < 1e-3 * p->cold_loss; }

/* How much longer the correction would be without damping. One that is all rounding has next to no
 * curvature. */
static double stretch_of(Correction c) {
    return c.curvature > 0 ? clip(c.decrement / c.curvature, 1, 1e9) : 1;
}

static void weigh(const Solve *s, Evidence *e, double primal, Correction c) {
    double decrement = stretch_of(c) * fabs(c.decrement), size = loss_size(s->problem, primal);
    bool improves = e->least == 0 || primal < e->least;
    e->is_small = decrement <= small_decrement(s, primal);
    e->is_restless = c.is_unbounded || !(stretch_of(c) * c.change < MOST_CHANGE);
    e->calm = c.is_exact && e->is_small && !e->is_restless ? e->calm + 1 : 0;
    e->drifting = e->is_restless && decrement <= NEARLY_FLAT * size ? e->drifting + 1 : 0;
    e->flat = e->is_restless && decrement <= FLAT * size ? e->flat + 1 : 0;
    e->idle = improves ? 0 : e->idle + 1;
    if (improves) e->least = primal;
}

/* Where it is known that there is none, steps go on only while they gain much and cost little. A
 * drift that damping has begun to hide would soon look calm. */
static bool lacks_minimiser(const Solve *s, Evidence e, double primal, Correction c) {
    const double most_epochs = 100, most_stretch = 2;
    if (c.separates && is_all_but_fitted(s->problem, primal)) return true;
    if (c.is_unbounded && (e.is_small || epochs_spent(s) >= most_epochs)) return true;
    return e.flat >= FLAT_STEPS || e.drifting >= DRIFTING_STEPS ||
           (e.drifting > 1 && stretch_of(c) > most_stretch);
}

void judge_step(const Solve *s, Evidence *evidence, Certificate c, Correction correction,
                double next_epochs) {
    weigh(s, evidence, c.primal, correction);
    judge(s, c, next_epochs);
    if (evidence->calm >= CALM_STEPS)
        end_as(s, PASSCODE_STATIONARY);
    else if (lacks_minimiser(s, *evidence, c.primal, correction))
        end_as(s, PASSCODE_SEPARABLE);
    else if (evidence->idle >= IDLE_STEPS)
        end_as(s, PASSCODE_ROUNDING);
}

bool has_faint_penalty(const Problem *p, double primal) {
    return p->loss.smooth && !(UNIT * p->sizes.norms < 1) && !is_all_but_fitted(p, primal);
}

/* One huge column does not make the penalty faint for the others. */
static bool has_light_column(const Solve *s) {
    const double faint = 1e8;
    const double *squares = column_squares(s, 1);
    for (int64_t j = 0; j < s->problem->X.n_features; j++)
        if (0 < squares[j] && squares[j] < faint) return true;
    return false;
}

/* It has its own units, and so its own monitor. The callback is still polled for the outer one. */
static passcode_status solve_unpenalised_twin(const Solve *s, Arena *arena, Method *method,
                                              const void *context) {
    Problem problem = without_penalty(s);
    passcode_settings settings = *s->monitor->settings;
    settings.callback = NULL;
    Monitor monitor = new_monitor(&settings, s->monitor->endings, arena);
    monitor.began = s->monitor->began;
    monitor.epochs = epochs_spent(s);
    Solve twin = *s;
    twin.problem = &problem, twin.monitor = &monitor;
    if (!failed(s)) method(&twin, context);
    spend_epochs(s, monitor.epochs - epochs_spent(s));
    if (monitor.n_stages > 0) end_stage(s, monitor.trace[0].method);
    return monitor.status;
}

/* P(w) - P* is at most the penalty, plus C times what the loss could still fall. */
void try_without_penalty(const Solve *s, Method *method, const void *context) {
    const Monitor *monitor = s->monitor;
    bool had_ended = monitor->finished;
    if (failed(s) || (had_ended && monitor->status != PASSCODE_ROUNDING)) return;
    if (!has_faint_penalty(s->problem, monitor->best.high) || has_light_column(s)) return;
    Arena arena = empty_arena(s->failure);
    passcode_status status = solve_unpenalised_twin(s, &arena, method, context);
    release(arena);
    clear_alpha(s);
    Certificate c = certify(s, s->iterate.w, NULL, NULL);
    judge(s, c, 1);
    double penalty = dot_of_first(s->workers, c.w, c.w, n_penalised(s->problem)) / 2;
    bool is_lost = penalty <= at_least(tolerance(s), ROUNDED) * c.primal &&
                   !is_all_but_fitted(s->problem, c.primal);
    /* On wide data, descent may yet find the long weights that a separable problem has. */
    if (status == PASSCODE_SEPARABLE ? is_lost || s->problem->is_tall
                                     : is_lost && status == PASSCODE_STATIONARY)
        end_as(s, status);
    else if (had_ended)
        end_as(s, PASSCODE_ROUNDING);
}
