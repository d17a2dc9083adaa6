/* The calls that solve. Those that passcode.h lacks are for the Python binding alone. */
#include "auto/auto.h"
#include "call.h"
#include "linalg/algebra.h"
#include "linalg/normal.h"
#include "model/start.h"

static void solve_as_named(const Solve *s, const Call *call, Certificate first) {
    const passcode_settings *settings = &call->settings;
    DescentOptions options = {&call->tuning.dual, settings->shrinking, settings->safeguard, NULL};
    Descent *descent = start_named(s, settings->method, options);
    judge(s, first, 1);
    while (!finished(s)) conclude(descent, advance(descent));
    stop_descent(descent);
}

static void fit(const Call *call, void *unused) {
    (void)unused;
    const Solve *s = &call->solve;
    Certificate first = call->settings.warm_start ? start_warm(s, call->task.w0) : call->cold;
    if (call->settings.method == PASSCODE_AUTO)
        solve_automatically(s, &call->settings, first, call->task.w0, &call->tuning);
    else
        solve_as_named(s, call, first);
    settle_answer(s);
}

PASSCODE_API passcode_error passcode_fit_with(const passcode_task *task,
                                              const passcode_settings *settings,
                                              passcode_answer *answer, const Extras *extras) {
    return run_call(task, settings, answer, extras, (Driver){fit, NULL});
}

passcode_error passcode_fit(const passcode_task *task, const passcode_settings *settings,
                            passcode_answer *answer) {
    return passcode_fit_with(task, settings, answer, NULL);
}

/* From where its group left it. */
static void fit_alone(Call call, double *w0) {
    const Solve *s = &call.solve;
    const Problem *p = s->problem;
    if (epochs_spent(s) > 0) {
        set_weights(s->workers, w0, s->iterate.w);
        if (p->has_free_intercept) w0[p->X.n_features] *= p->X.bias;
        restore_best_alpha(s, NAN);
        call.task.w0 = w0;
        call.settings.warm_start = true;
    }
    fit(&call, NULL);
}

static void fit_columns(const Call *calls, void *context) {
    const int count = *(const int *)context;
    const Solve *solves[MOST_COLUMNS] = {0};
    const double *starts[MOST_COLUMNS] = {0};
    for (int k = 0; k < count; k++) solves[k] = &calls[k].solve, starts[k] = calls[k].task.w0;
    solve_together(solves, count, &calls->task, &calls->settings, starts, &calls->tuning);
    Arena arena = empty_arena(calls->solve.failure);
    double *w0 = reserve(&arena, calls->solve.problem->n_weights, sizeof *w0);
    for (int k = 0; k < count; k++)
        if (finished(solves[k]))
            settle_answer(solves[k]);
        else
            fit_alone(calls[k], w0);
    release(arena);
}

passcode_error passcode_fit_columns(const passcode_task tasks[], const passcode_settings *settings,
                                    passcode_answer answers[], const Extras *extras,
                                    const int *count) {
    int own = *count;
    return run_calls(own, tasks, settings, answers, extras, (Driver){fit_columns, &own});
}

/* How many of `count` tasks like this one, which has been admitted, each call should take, if the
 * settings' threads make calls side by side. */
PASSCODE_API int passcode_group_size(const passcode_task *task, const passcode_settings *settings,
                                     const Extras *extras, int64_t count) {
    Tuning tuning = tuning_from(extras->tuning);
    return choose_group(task, settings, count, &tuning.groups);
}

static void fit_locally(const Call *call, void *unused) {
    (void)unused;
    set_weights(call->solve.workers, call->solve.iterate.w, call->task.w0);
    solve_locally(&call->solve, &call->tuning);
}

/* See solve_locally. It starts from exactly the task's w0. */
PASSCODE_API passcode_error passcode_fit_locally(const passcode_task *task,
                                                 const passcode_settings *settings,
                                                 passcode_answer *answer, const Extras *extras) {
    return run_call(task, settings, answer, extras, (Driver){fit_locally, NULL});
}

static void form_hessian(const Call *call, void *context) {
    const Solve *s = &call->solve;
    const Problem *p = s->problem;
    Arena arena = empty_arena(s->failure);
    Normal normal = reserve_normal(s->workers, &arena, p->X, NULL, false, INFINITY);
    if (!failed(s))
        sum_over_rows(&normal, call->task.sample_weight,
                      call->tuning.primal.interior.tiled_share * (double)p->n_weights);
    double *H = context;
    for (int64_t i = 0, d = p->n_weights; i < d && !failed(s); i++)
        for (int64_t j = i; j < d; j++)
            H[i * d + j] = H[j * d + i] = normal.sum.entries[i * normal.sum.pitch + j];
    release(arena);
}

/* Sets the square matrix to X'DX, where D is the task's sample_weight: one machine's share of a
 * distributed Newton step. */
PASSCODE_API passcode_error passcode_gram(const passcode_task *task,
                                          const passcode_settings *settings,
                                          passcode_answer *answer, const Extras *extras,
                                          double *square) {
    return run_call(task, settings, answer, extras, (Driver){form_hessian, square});
}

PASSCODE_API bool passcode_is_tall(double movable_rows, double weights) {
    Tuning tuning = tuning_from(NULL);
    return is_tall(movable_rows, weights, &tuning.model);
}

const char *passcode_version(void) { return "0.1.0"; }
