#include "auto.h"
#include "model/start.h"
#include "model/stationary.h"

/* A way to descend. */
typedef struct {
    Scheme sharing;
    bool bold; /* if not, there is no proximal term or momentum, and a race is safeguarded Atomic */
} Plan;

typedef struct {
    const Solve *solve;
    const passcode_settings *settings;
    const Tuning *tuning;
    Plan plan;
    Descent *descent;
    double newton_cost; /* it gets one turn, after which this is infinite */
    double rescue_cost; /* likewise, of the interior-point method; NaN until it is asked for */
} Auto;

/* The quickest as a rule, but nothing keeps it from making the dual worse. Racing comes last: it
 * has no proximal term, and cores that do not share a cache pass the weights back and forth very
 * slowly. Every step writes the bias's weight, so threads must not race on that. */
static Plan bold_plan(const Solve *s, bool deterministic, const Tuning *all) {
    const DualTuning *tuning = &all->dual;
    if (s->problem->loss.multiclass) return (Plan){STRIPES, false};
    bool may_race = !deterministic && s->problem->X.bias == 0 &&
                    count_workers(s->workers) >= all->choice.least_racers;
    Scheme scheme = count_workers(s->workers) == 1 ? ONE_THREAD
                    : suits_replicas(s, tuning)    ? REPLICAS
                    : suits_stripes(s, tuning)     ? STRIPES
                    : may_race                     ? RACING
                                                   : ONE_THREAD;
    return (Plan){scheme, .bold = true};
}

/* Stripes overshoot where rows are alike, which is no fault of the other liberties. */
static Plan safer_plan(Plan plan) {
    return (Plan){plan.sharing == RACING ? RACING : ONE_THREAD, .bold = plan.sharing == STRIPES};
}

/* In passes over the rows in order. A step on a short row is mostly waiting. */
static double epoch_cost(const Problem *p, const ChoiceTuning *tuning) {
    return 1 + tuning->step_wait / (mean_row_length(p) + tuning->row_overhead);
}

/* Where rows outnumber features, descent's epochs grow in step with the condition number. */
double expected_epochs(const Solve *s, const ChoiceTuning *tuning) {
    const Problem *p = s->problem;
    double steepness = p->loss.smooth ? 1 / loss_convexity(p->loss, 1) : tuning->cornered_steepness;
    if (p->loss.one_class) steepness /= cold_miss(p); /* its margins have no unit of their own */
    double condition = p->is_tall ? steepness * p->difficulty : 0;
    double lowered =
        at_least(at_most(condition, tuning->least_condition), condition / tuning->proximal_gain);
    return digits_wanted(s) * (tuning->epochs_per_digit + lowered);
}

static void start_descent(Auto *a, const double *centre) {
    DescentOptions options = {&a->tuning->dual, a->settings->shrinking, .safeguard = true};
    Plan plan = a->plan;
    a->descent =
        a->solve->problem->loss.multiclass ? start_blocks(a->solve, options)
        : plan.sharing == RACING && !plan.bold
            ? start_named(a->solve, PASSCODE_ATOMIC, options)
            : start_accelerated(a->solve, (Acceleration){plan.sharing, plan.bold, centre}, options);
}

static void leave_descent(Auto *a) {
    stop_descent(a->descent);
    a->descent = NULL;
}

/* Goes on from the present alpha or the best so far, whichever has the greater dual, with the best
 * weights for a centre. `dual` is the present one's, or NaN if it is unknown. */
static void start_over(Auto *a, double dual) {
    const Solve *s = a->solve;
    const double *best = s->monitor->best.w;
    if (failed(s)) return;
    restore_best_alpha(s, dual);
    start_from_alpha(s, NULL);
    for (int64_t j = n_penalised(s->problem); best && j < s->problem->n_weights; j++)
        s->iterate.w[j] = best[j];
    start_descent(a, best);
    if (a->descent) conclude(a->descent, certify_descent(a->descent, NULL));
}

static void newton_without_penalty(const Solve *s, const void *tuning) {
    solve_without_penalty(s, NULL, tuning);
}

/* What a method may cost if no other will do. A factor takes time, but few epochs. */
static double most_passes(const Auto *a) {
    return a->tuning->choice.rescue_ratio * a->settings->max_epochs;
}

/* It takes a look at the free memory and at X, which a quick solve need not pay for. */
static double rescue_cost(Auto *a) {
    if (!isnan(a->rescue_cost)) return a->rescue_cost;
    double cost = interior_cost(a->solve, &a->tuning->primal);
    return a->rescue_cost = cost <= most_passes(a) ? cost : INFINITY;
}

/* The epochs that other methods get from this one on, before a method that is sure but dear is
 * worth its price. */
static double patience(Auto *a, double since) {
    double most = a->tuning->choice.rescue_share * a->settings->max_epochs - since;
    return rescue_cost(a) < INFINITY ? at_most(rescue_cost(a), most) : INFINITY;
}

static void try_interior_point(Auto *a) {
    leave_descent(a);
    bool ran = solve_by_interior_point(a->solve, &a->tuning->primal);
    a->rescue_cost = INFINITY;
    /* It is the surest method, so no other would remove what rounding can explain. */
    if (ran && !finished(a->solve) && is_noise(a->solve->monitor->proof))
        end_as(a->solve, PASSCODE_ROUNDING);
    if (!finished(a->solve)) start_over(a, NAN);
}

/* Whether the loss's curvature at the rows stays much the same from step to step. */
static bool is_steady(const Problem *p, const ChoiceTuning *tuning) {
    const Loss loss = p->loss;
    if (!loss.smooth) return false;
    if (loss.multiclass) return p->is_tall;
    if (loss.epsilon > 0 || loss_slack(loss, 0, 2, 1, 1) > 0) /* rows can rest */
        return p->n_movable > tuning->steady_ratio * (double)p->n_weights;
    return p->is_tall || !loss.classifies;
}

/* So large that descent on K classes, which does not level them, would hardly move. */
static bool has_raw_columns(const Auto *a) {
    return light_share(a->solve, &a->tuning->dual) * a->tuning->choice.class_raw_ratio < 1;
}

/* Conjugate gradients start anew whenever the curvature changes, and momentum does not. So descent
 * often has the first turn, and at a corner of the loss a long one. Raw columns are the exception,
 * unless the loss has corners that descent's steps can reach. */
static bool is_newtons_turn(const Auto *a) {
    const Solve *s = a->solve;
    const Problem *p = s->problem;
    const ChoiceTuning *tuning = &a->tuning->choice;
    if (is_narrow(s, &a->tuning->primal)) return true;
    double grace =
        p->loss.smooth ? tuning->cg_grace_epochs : tuning->rescue_share * a->settings->max_epochs;
    if (is_steady(p, tuning) || epochs_spent(s) >= grace) return true;
    if (p->loss.multiclass) return has_raw_columns(a);
    double share = light_share(s, &a->tuning->dual);
    bool reaches = a->plan.bold && !p->loss.smooth &&
                   share * p->difficulty > tuning->least_reach * cold_miss(p);
    return share * tuning->raw_ratio < 1 && !reaches;
}

static void try_newton(Auto *a) {
    const Solve *s = a->solve;
    leave_descent(a);
    if (!failed(s)) recall_w(&s->monitor->best, s, s->monitor->proof.high);
    solve_by_newton(s, is_narrow(s, &a->tuning->primal) ? INFINITY : patience(a, epochs_spent(s)),
                    &a->tuning->primal);
    try_without_penalty(s, newton_without_penalty, &a->tuning->primal);
    a->newton_cost = INFINITY;
    if (!finished(s)) start_over(a, NAN);
}

/* One stretch. If it makes things worse, descent goes on more cautiously. So it does if a bold plan
 * stalls, since the proximal term and the merging of replicas magnify rounding. */
static void descend_or_recover(Auto *a) {
    Certificate c = advance(a->descent);
    if (!is_astray(a->descent) && !(a->plan.bold && has_stalled(a->solve, c))) {
        conclude(a->descent, c);
        return;
    }
    count_safeguard(a->solve);
    leave_descent(a);
    a->plan = safer_plan(a->plan);
    start_over(a, c.dual);
}

/* Changes method if, at its rate since then, descent is too slow. */
static void review(Auto *a, passcode_progress before) {
    const Solve *s = a->solve;
    const ChoiceTuning *tuning = &a->tuning->choice;
    double needed = epochs_to_go(s, before, s->monitor->last.gap);
    double left = a->settings->max_epochs - epochs_spent(s);
    /* On wide data descent often speeds up, once the rows that matter have been found. */
    bool had_grace = epochs_spent(s) >= tuning->wide_grace_epochs ||
                     (is_steady(s->problem, tuning) && !is_noise(s->monitor->proof));
    bool slow =
        s->problem->is_tall
            ? a->newton_cost < epoch_cost(s->problem, tuning) * needed / tuning->newton_margin
            : had_grace && needed > at_most(tuning->wide_budget_share * left,
                                            tuning->wide_margin * a->newton_cost);
    bool can_rescue = at_most(left, epochs_spent(s)) >= a->tuning->primal.interior.usual_steps;
    if (can_rescue && epochs_spent(s) >= patience(a, 0) &&
        needed > at_most(rescue_cost(a) / epoch_cost(s->problem, tuning), left))
        try_interior_point(a);
    else if (slow && left >= tuning->least_review &&
             a->newton_cost < (needed > left ? most_passes(a) : left) && is_newtons_turn(a))
        try_newton(a);
    else if (a->plan.sharing == REPLICAS && needed > left) {
        stop_merging(a->descent); /* replicas can need more epochs than one thread does */
        a->plan.sharing = ONE_THREAD;
    }
}

static bool starts_with_newton(const Auto *a) {
    const Solve *s = a->solve;
    const ChoiceTuning *tuning = &a->tuning->choice;
    if (!(a->newton_cost < tuning->first_budget_share * a->settings->max_epochs)) return false;
    if (a->newton_cost < epoch_cost(s->problem, tuning) * expected_epochs(s, tuning))
        return is_newtons_turn(a);
    return is_softmax(s->problem) && has_raw_columns(a);
}

static void run_methods(Auto *a, const double *w0) {
    const Solve *s = a->solve;
    const ChoiceTuning *tuning = &a->tuning->choice;
    if (starts_with_newton(a))
        try_newton(a);
    else
        start_descent(a, w0);

    for (passcode_progress reviewed = s->monitor->last; !finished(s);) {
        descend_or_recover(a);
        /* The gap falls by fits and starts, so its rate is taken over a long stretch. */
        double stretch = clip(reviewed.epochs, tuning->least_review, tuning->most_review);
        if (finished(s) || epochs_spent(s) < reviewed.epochs + stretch) continue;
        review(a, reviewed);
        reviewed = s->monitor->last;
    }
    leave_descent(a);
}

void solve_automatically(const Solve *s, const passcode_settings *settings, Certificate first,
                         const double *w0, const Tuning *tuning) {
    judge(s, first, 1);
    if (finished(s)) return;
    if (selects(s->problem->penalty)) {
        solve_by_working_sets(s, &tuning->working);
        return;
    }
    if (s->problem->penalty.l2 == 0) {
        solve_without_penalty(s, w0, &tuning->primal);
        return;
    }
    /* A short proximal solve can leave an alpha that is worse than zero, and the next would
     * magnify it. */
    bool harmful = settings->warm_start && !(first.dual >= 0) && !s->problem->loss.one_class;
    if (harmful) judge(s, start_cold(s), 1);
    if (finished(s)) return;
    Auto a = {s,      settings,
              tuning, bold_plan(s, settings->deterministic, tuning),
              NULL,   newton_cost(s, &tuning->primal),
              NAN};
    run_methods(&a, settings->warm_start && !harmful ? w0 : NULL);
}
