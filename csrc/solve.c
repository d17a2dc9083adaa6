/* The entry points: set a solve up, run its method, take it down. */
#include "auto.h"
#include "dual/asyscd.h"
#include "dual/descent.h"
#include "dual/epoch.h"
#include "experiment.h"
#include "inputs.h"

/* Work between looks at the clock, and the grain at which rows are shared out. */
static const double BLOCK_VALUES = 32768;

static bool races(passcode_method method) {
    return method == PASSCODE_LOCK || method == PASSCODE_ATOMIC || method == PASSCODE_WILD ||
           method == PASSCODE_ASYSCD;
}

static int count_workers(const Solver *s) {
    passcode_method method = s->settings.method;
    int most = method == PASSCODE_SERIAL ? 1
               : method == PASSCODE_AUTO ? useful_threads(s)
                                         : PASSCODE_MAX_THREADS;
    if (most == 1) return 1;
    return (int)smaller(most,
                        s->settings.n_threads ? s->settings.n_threads : passcode_available_cpus());
}

static bool start_workers(Solver *s) {
    int count = s->result->n_threads = s->n_workers = count_workers(s);
    if (s->settings.deterministic && count > 1 && races(s->settings.method))
        return fail(s, PASSCODE_BAD_SETTINGS,
                    "this method races on %d threads and cannot be deterministic: use auto, "
                    "cocoa+ or one thread",
                    count);
    s->block_rows = (int64_t)clip(BLOCK_VALUES * (double)s->n / s->n_values, 1, MOST_BLOCK_ROWS);
    s->q = reserve(s, s->n, sizeof *s->q);
    s->resting = reserve(s, s->n, sizeof *s->resting);
    s->workers = reserve(s, count, sizeof *s->workers);
    /* A lone thread on shared weights has no other use for w until the end. */
    bool w_is_spare = count == 1 && plan_for(s->settings.method, 1, false).scheme == SHARED;
    for (int t = 0; t < count && !s->error; t++)
        s->workers[t] =
            (Worker){.rank = t,
                     .random = random_stream(s->settings.seed, (uint64_t)t + 1),
                     .scratch = w_is_spare ? s->w : reserve(s, s->width, sizeof(double))};
    if (s->error) return false;
    passcode_error error = team_start(&s->team, count, s->settings.pin_threads);
    return !error || fail(s, error, "the system cannot start %d threads", count);
}

static void zero_task(Solver *s, Worker *worker, Range slice, void *unused) {
    (void)worker, (void)unused;
    memset(s->w + slice.begin, 0, (size_t)(slice.end - slice.begin) * sizeof(double));
}

/* Sets w to the weights that the starting alpha implies. */
static void start_weights(Solver *s) {
    if (!s->settings.warm_start) {
        over_weights(s, zero_task, NULL);
        return;
    }
    imply_weights(s);
}

static Certificate certify_warm_start(Solver *s) {
    if (s->workers[0].scratch != s->w) return certify_given(s, owned(s->w), s->w);
    Certificate certificate = certify(s, current_answer(s));
    collect_weights(s, current_answer(s));
    return certificate;
}

static void run(Solver *s, int64_t n_stored) {
    double loss, conjugate;
    if (!accept_rows(s, n_stored, &loss, &conjugate)) return;
    start_weights(s);
    passcode_method method = s->settings.method;
    if (method == PASSCODE_ASYSCD && !s->lab) {
        solve_by_asyscd(s);
        return;
    }
    Plan plan = plan_for(method, s->n_workers, s->settings.safeguard);
    if (s->lab) {
        run_experiment(s, plan);
        return;
    }
    if (method != PASSCODE_AUTO && !adopt_plan(s, plan)) return;
    judge(s, s->settings.warm_start ? certify_warm_start(s) : (Certificate){loss, 0 - conjugate, 0},
          1);
    if (method == PASSCODE_AUTO && !s->finished) solve_automatically(s);
    while (!s->finished) conclude_descent(s, descend(s));
}

passcode_error passcode_run(const passcode_problem *problem, const passcode_settings *settings,
                            passcode_lab *lab, const double *hint, double *w, double *alpha,
                            passcode_result *result) {
    if (!result) return PASSCODE_BAD_SETTINGS;
    *result = (passcode_result){0};
    Solver solver = {.w = w,
                     .alpha = alpha,
                     .hint = hint,
                     .lab = lab,
                     .result = result,
                     .rest_margin = INFINITY,
                     .began = clock_seconds()};
    if (accept_arguments(&solver, problem, settings) && start_workers(&solver))
        run(&solver, problem->X.n_values);
    team_stop(solver.team);
    release_all(&solver);
    return solver.error;
}

passcode_error passcode_solve(const passcode_problem *problem, const passcode_settings *settings,
                              double *w, double *alpha, passcode_result *result) {
    return passcode_run(problem, settings, NULL, NULL, w, alpha, result);
}

const char *passcode_version(void) { return "0.1.0"; }
