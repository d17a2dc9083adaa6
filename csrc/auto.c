#include "auto.h"

#include "dual/damping.h"
#include "dual/descent.h"
#include "dual/epoch.h"
#include "dual/replicas.h"
#include "dual/stripes.h"
#include "newton/newton.h"

static const double LEAST_VALUES_PER_THREAD = 1e5;

int useful_threads(const Solver *s) {
    return (int)clip(s->n_values / LEAST_VALUES_PER_THREAD, 1, PASSCODE_MAX_THREADS);
}

static Plan adaptive_plan(const Solver *s, passcode_method method) {
    Plan plan = plan_for(method, s->n_workers, true);
    plan.adaptive = true;
    return plan;
}

/* CoCoA+ allows for all replicas moving as one. Two thirds of that keeps their sum stable. */
static Plan replicas_plan(const Solver *s) {
    Plan plan = adaptive_plan(s, PASSCODE_COCOA_PLUS);
    plan.spread *= 0.65;
    plan.curvature = at_least(0.7 * plan.spread, 1);
    return plan;
}

/* The quickest as a rule, but nothing keeps it from making the dual worse. Shared weights come
 * last, because cores that do not share a cache pass them back and forth very slowly. */
static Plan sharing_plan(const Solver *s) {
    Plan plan = adaptive_plan(s, PASSCODE_SERIAL);
    if (s->n_workers == 1) return plan;
    if (count_rounds(s, 1) > 0) return replicas_plan(s);
    if (suits_stripes(s))
        plan.scheme = STRIPES;
    else if (!s->settings.deterministic)
        plan = adaptive_plan(s, PASSCODE_WILD);
    return plan;
}

static Plan bold_plan(const Solver *s) {
    Plan plan = sharing_plan(s);
    plan.damps = plan.scheme != SHARED;
    return plan;
}

static Plan safe_plan(const Solver *s) {
    return adaptive_plan(s, s->plan.scheme == SHARED ? PASSCODE_ATOMIC : PASSCODE_SERIAL);
}

static bool is_bold(const Solver *s) {
    return is_damped(s) || (s->plan.scheme != ALONE && !s->plan.safeguard);
}

/* In passes over the rows in order. A step on a short row is mostly waiting. */
static double epoch_cost(const Solver *s) { return 1 + 20 / (s->n_values / (double)s->n + 8); }

/* Where rows outnumber features, descent's epochs grow in step with the condition number.
 * Damping takes that down some fortyfold, though not below a few. */
static double expected_epochs(const Solver *s) {
    double steepness = s->loss.logistic ? 0.25 : s->loss.smooth ? 2 : 0.5;
    double condition = is_tall(s) ? steepness * s->difficulty : 0;
    return digits_wanted(s) * (1.5 + at_least(at_most(condition, 3), condition / 40));
}

static void forget_task(Solver *s, Worker *worker, Range rows, void *unused) {
    (void)worker, (void)unused;
    for (int64_t i = rows.begin; i < rows.end; i++)
        if (is_movable(s, i)) s->alpha[i] = 0;
}

/* Goes on from alpha alone: the present one, the best so far or zero, whichever has the most dual.
 * `dual` is the present one's, or NaN if it is unknown. */
static Certificate start_over(Solver *s, const Best *best, Plan plan, double dual) {
    if (best->alpha && !(dual >= best->dual)) {
        copy(s->alpha, best->alpha, s->n);
        dual = best->dual;
    }
    if (!(dual >= 0)) over_rows(s, forget_task, NULL);
    imply_weights(s);
    s->rest_margin = INFINITY;
    return adopt_plan(s, plan) ? certify(s, current_answer(s)) : (Certificate){0};
}

/* What descent or a warm start has gained is kept, in case Newton ends on something worse. After
 * descent it is certified anew, because a repair or a loosening may have moved w. */
static void try_newton(Solver *s, Best *best, Plan fallback) {
    collect_weights(s, current_answer(s));
    if (s->epochs > 0)
        keep_if_better(s, best, certify(s, owned(s->w)));
    else if (s->settings.warm_start)
        keep_if_better(s, best, (Certificate){s->first.primal, s->first.dual, 0});
    solve_by_newton(s, best);
    if (!s->finished) conclude_descent(s, start_over(s, best, fallback, NAN));
}

/* The last certificate has left w-bar in the leader's scratch. */
static void repair_lost_writes(Solver *s) {
    double drift = s->result->drift, allowed = s->settings.tol * s->result->progress.primal;
    if (s->plan.scheme != SHARED || drift * drift / 2 <= allowed / 4) return;
    collect_weights(s, owned(s->workers[0].scratch));
    publish_weights(s);
}

/* Concludes a stretch of descent. If that made things worse, it goes on more cautiously. */
static void conclude_or_recover(Solver *s, const Best *best, Certificate c) {
    passcode_progress before = s->result->progress;
    bool worse = is_bold(s) && !(c.dual >= before.dual) && !(gap_of(c) < before.gap);
    /* The lag makes the dual dip, which is no harm while either bound is better than at the start.
     * After five loosenings, of whatever cause, there is no lag left to blame. */
    bool dipped = worse && is_damped(s) && s->damping.loosenings < 5 &&
                  (c.dual > s->first.dual || c.primal < s->first.primal);
    if (worse && !dipped) {
        s->result->safeguarded++;
        c = start_over(s, best, safe_plan(s), c.dual);
    }
    conclude_descent(s, c);
    if (dipped && !s->finished) loosen_ties(s);
}

static void run_methods(Solver *s, Best *best) {
    double newton = newton_cost(s); /* it gets one turn, after which this is infinite */
    if (newton < at_most(epoch_cost(s) * expected_epochs(s), s->settings.max_epochs / 2)) {
        try_newton(s, best, bold_plan(s));
        newton = INFINITY;
    } else if (adopt_plan(s, bold_plan(s)) && damps_all(s) && s->hint)
        centre_on(s, s->hint);

    passcode_progress reviewed = s->result->progress;
    while (!s->finished) {
        conclude_or_recover(s, best, descend(s));
        if (s->finished) return;
        repair_lost_writes(s);
        /* The gap falls by fits and starts, so its rate is taken over a long stretch. */
        if (s->epochs < reviewed.epochs + clip(reviewed.epochs, 8, 64)) continue;
        double needed = epochs_to_go(s, reviewed, s->result->progress.gap);
        double left = s->settings.max_epochs - s->epochs;
        /* On wide data descent often speeds up, once the rows that matter have been found. */
        bool slow = is_tall(s) ? newton < epoch_cost(s) * needed / 1.5
                               : s->epochs >= 32 && needed > left / 2;
        if (slow && newton < left) {
            try_newton(s, best, s->plan);
            newton = INFINITY;
        } else if (s->plan.scheme == REPLICAS && needed > left)
            s->plan.scheme = ALONE; /* replicas can need more epochs than one thread does */
        reviewed = s->result->progress;
    }
}

/* A short damped solve can leave an alpha that is worse than zero, and the next would magnify it.
 */
static void drop_harmful_start(Solver *s) {
    if (!s->settings.warm_start || s->first.dual >= 0) return;
    s->settings.warm_start = false;
    s->hint = NULL;
    over_rows(s, forget_task, NULL);
    imply_weights(s);
    judge(s, certify_given(s, owned(s->w), s->w), 1);
}

void solve_automatically(Solver *s) {
    drop_harmful_start(s);
    if (s->finished) return;
    Best best = nothing_kept();
    run_methods(s, &best);
    bool as_asked =
        s->result->status == PASSCODE_CONVERGED || s->result->status == PASSCODE_STOPPED;
    if (!s->error && !as_asked) fall_back_on_best(s, &best);
}
