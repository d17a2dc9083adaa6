/* Coordinate descent with every liberty that pays: a proximal term, momentum, quick steps, extra
 * sweeps over the rows that are far from settled, and a choice of how threads share w. No theorem
 * covers it, so it watches its certificates, and says when it has gone astray. */
#include "estimate.h"
#include "linalg/algebra.h"
#include "momentum.h"
#include "raw.h"
#include "replicas.h"
#include "stripes.h"

typedef struct {
    Descent descent;
    const AcceleratedTuning *tuning;
    Scheme scheme;
    bool bold; /* if not, it takes no risks, for there is nothing safer to fall back on */
    Stripes *stripes;
    double *average; /* of the replicas' merges */
    Proximal proximal;
    RawColumns raw;
    Momentum momentum;
    Lag lag; /* after the last sweep */
    double skip_margin;
    bool dipped; /* the last stretch lowered the dual, but the lag or a push may be to blame */
    int n_dips;
} Accelerated;

/* CoCoA+ allows for all replicas moving as one, which they seldom do. */
static Aggregation bold_aggregation(const Solve *s, const ReplicaTuning *tuning) {
    double spread = count_workers(s->workers) * tuning->spread_share;
    return (Aggregation){at_least(tuning->sigma_share * spread, 1), 1, spread};
}

/* A proximal term on all weights holds the first steps back by itself. */
static double foresight_of(const Accelerated *a) {
    const Solve *s = a->descent.solve;
    bool is_cold = epochs_spent(s) == 0 && s->monitor->proof.is_cold;
    return is_cold && !covers_all(&a->proximal) ? a->tuning->foresight : 0;
}

static Tally sweep_listed_rows(Accelerated *a) {
    Descent *d = &a->descent;
    const Solve *s = d->solve;
    const ReplicaTuning *merging = &d->options.tuning->replicas;
    LocalProblem local = {
        d, NO_AGGREGATION, a->proximal.metric, true, a->skip_margin, s->iterate.w, foresight_of(a)};
    int rounds =
        a->scheme == REPLICAS ? count_rounds(s, next_sweep_epochs(&d->active), merging) : 0;
    begin_sweep(&d->active);
    if (a->scheme == RACING)
        update_side_by_side(&d->active, update_wild, &local);
    else if (a->scheme == STRIPES)
        update_stripes(&local, a->stripes);
    else if (rounds > 0) {
        local.aggregation = bold_aggregation(s, merging);
        update_replicas(&local, rounds, a->average);
    } else
        update_in_turns(&d->active, update_owned, &local);
    d->answer = rounds > 0 ? a->average : s->iterate.w;
    return end_sweep(&d->active);
}

static bool is_worth_a_deal(const Accelerated *a) {
    return next_sweep_epochs(&a->descent.active) > a->tuning->least_dealt;
}

/* At a corner of the loss or a large C, a few rows settle far more slowly than the rest, so they
 * get extra turns. On tall data with a corner and a proximal term on all weights, those turns would
 * go on pulling against an old centre. */
static bool revisits(const Accelerated *a) {
    const Problem *p = a->descent.solve->problem;
    bool pays = p->loss.smooth
                    ? p->difficulty >= a->tuning->least_stiffness * loss_convexity(p->loss, 1)
                    : !(p->is_tall && covers_all(&a->proximal));
    return pays && is_worth_a_deal(a);
}

static void revisit_unsettled_rows(Accelerated *a, double whole_sweep) {
    const Solve *s = a->descent.solve;
    const double end = epochs_spent(s) + a->tuning->revisit_share * whole_sweep;
    for (int k = 0; k < a->tuning->most_revisits && epochs_spent(s) < end; k++)
        if (!can_sweep(&a->descent.active) || sweep_listed_rows(a).n_moved == 0) break;
    a->lag = measure_lag(&a->proximal);
}

static void sweep(Descent *d) {
    Accelerated *a = (Accelerated *)d;
    double epochs = next_sweep_epochs(&d->active);
    if (!revisits(a)) a->skip_margin = 0;
    bool skips = a->skip_margin > 0;
    /* At its full pace, momentum would set the centre swinging. */
    double pace = 1 - push_share(&a->momentum);
    step_raw_columns(&a->raw, pace);
    recentre(&a->proximal, pace);
    push_on(&a->momentum, a->proximal.metric);
    Tally tally = sweep_listed_rows(a);
    a->lag = measure_lag(&a->proximal);
    if (d->options.shrinking) {
        /* Lagging weights keep moving, and would soon unsettle rows shrunk on a finer margin. */
        tighten_shrinking(&d->active, tally, a->lag.motion);
        a->skip_margin = a->tuning->skip_factor * typical_violation(tally);
    }
    if (skips) revisit_unsettled_rows(a, epochs);
    /* This brings back the skipped rows, and puts neighbours together again. */
    if (skips || is_worth_a_deal(a)) deal_rows(&d->active);
}

/* A sweep raises the dual of the proximal problem, which is the true dual plus a term in the lag,
 * and a push may overshoot. So the true one may dip a few times. After the first, either bound has
 * to be better than at the start. */
static void review_stretch(Accelerated *a, Certificate c) {
    const Monitor *monitor = a->descent.solve->monitor;
    bool is_excused =
        is_proximal(&a->proximal) || (has_started(&a->momentum) && a->scheme != STRIPES);
    bool worse = a->bold && is_setback(monitor->last, c);
    bool has_gained = c.dual > monitor->first.dual || c.primal < monitor->first.primal;
    a->dipped = worse && is_excused && a->n_dips < a->tuning->most_dips &&
                (has_gained || (a->n_dips == 0 && is_finite(c)));
    a->descent.astray = worse && !a->dipped;
}

static Certificate run_stretch(Descent *d) {
    Accelerated *a = (Accelerated *)d;
    const ProximalTuning *tuning = a->proximal.tuning;
    Forecast forecast = new_forecast(&d->active, &d->options.tuning->estimate);
    for (double old_lag = INFINITY; can_sweep(&d->active);) {
        sweep(d);
        double lag = a->lag.excess;
        if (certificate_is_due(&forecast, d->answer, lag)) break;
        if (isnan(forecast.excess)) continue;
        bool lingers = lag > tuning->lingering_share * forecast.excess &&
                       lag > tuning->lingering_ratio * old_lag;
        if (lingers && is_proximal(&a->proximal)) relax_proximal(&a->proximal);
        old_lag = lingers ? INFINITY : lag;
    }
    repair_if_lagging(&a->raw, a->lag, &d->options.tuning->repair);
    Certificate c = certify_descent(d, NULL);
    review_stretch(a, c);
    return c;
}

static void conclude_and_mend(Descent *d, Certificate c) {
    Accelerated *a = (Accelerated *)d;
    const Solve *s = d->solve;
    const passcode_progress before = s->monitor->last;
    conclude_descent(d, c);
    if (finished(s)) return;
    follow_repair(&a->raw);
    if (a->dipped) {
        a->n_dips++;
        a->momentum.streak = 0;
        if (is_proximal(&a->proximal)) relax_proximal(&a->proximal);
    }
    if (a->bold) consider_momentum(&a->momentum, d, before);
    double lost = c.drift * c.drift / 2, allowed = tolerance(s) * c.primal;
    if (a->scheme == RACING && lost > a->tuning->most_lost_share * allowed)
        set_weights(s->workers, s->iterate.w, c.w_bar);
}

static const char *name_of(const Accelerated *a) {
    static const char *const names[][2] = {
        [ONE_THREAD] = {"descent", "proximal-descent"},
        [REPLICAS] = {"descent-replicas", "proximal-descent-replicas"},
        [STRIPES] = {"descent-stripes", "proximal-descent-stripes"},
        [RACING] = {"descent-wild"}};
    return names[a->scheme][is_proximal(&a->proximal)];
}

void stop_merging(Descent *d) {
    Accelerated *a = (Accelerated *)d;
    end_stage(d->solve, d->name);
    a->scheme = ONE_THREAD;
    d->name = name_of(a);
}

/* Neighbouring rows share cache lines and pages, so a few short ones are visited together. Replicas
 * need about half the epochs if the partition keeps changing. */
static Order quick_order(const Problem *problem, const DualTuning *tuning) {
    int64_t group = count_of(tuning->accelerated.group_rows);
    return (Order){.run_rows = 2 * group,
                   .group_rows = has_long_rows(problem, &tuning->order) ? 1 : group,
                   .least_grouped = count_of(tuning->accelerated.least_grouped_rows),
                   .repartitions = true};
}

Descent *start_accelerated(const Solve *s, Acceleration plan, DescentOptions options) {
    static const DescentCode code = {sweep, run_stretch, conclude_and_mend};
    const DualTuning *tuning = options.tuning;
    Accelerated *a =
        new_descent(s, sizeof *a, &code, "descent", quick_order(s->problem, tuning), options);
    if (!a) return NULL;
    Descent *d = &a->descent;
    a->tuning = &tuning->accelerated;
    a->scheme = plan.scheme;
    a->bold = plan.bold;
    a->momentum = (Momentum){&d->active, .tuning = &tuning->momentum};
    a->proximal = no_proximal(s, &tuning->proximal);
    if (a->scheme == REPLICAS)
        a->average = reserve(&d->arena, s->problem->n_weights, sizeof(double));
    if (a->scheme == STRIPES) a->stripes = cut_stripes(s, &d->arena, &tuning->stripes);
    if (plan.bold && a->scheme != RACING && !failed(s)) start_proximal(&a->proximal, &d->arena);
    if (!failed(s)) hold_free_intercept(&a->proximal, &d->arena);
    a->raw = find_raw_columns(&a->proximal, &d->arena);
    if (plan.centre && covers_all(&a->proximal)) centre_on(&a->proximal, plan.centre);
    d->name = name_of(a);
    return started(d);
}
